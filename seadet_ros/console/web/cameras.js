// Each camera's latest picture, with its boxes. A click enlarges one, and another puts it back.

const PICTURE_OLD_S = 2;
const BOX_COLOURS = { track: "#ffe14d", alone: "#ffffff", alert: "#ff5a5a" };

class Cameras {
  constructor(list, stage, onChange) {
    Object.assign(this, { list, stage, onChange, tiles: new Map(), enlarged: null });
  }

  draw(state, tracks) {
    const tracksById = new Map(tracks.map((track) => [track.id, track]));
    this.stage.hidden = !state.cameras.has(this.enlarged);
    for (const [name, tile] of this.tiles) tile.hidden = !state.cameras.has(name);
    for (const [name, shot] of state.cameras) {
      const tile = this.tiles.get(name) ?? this.addTile(name);
      const home = name === this.enlarged ? this.stage : this.list;
      if (tile.parentNode !== home) home.append(tile);
      const ageS = (state.situation?.stamp_s ?? 0) - shot.facts.stamp_s;
      tile.classList.toggle("old", ageS > 2 * PICTURE_OLD_S + (state.slackS ?? 0));
      setText(tile.lastChild, name + (ageS > PICTURE_OLD_S ? ` · ${Math.round(ageS)} s old` : ""));
      this.drawShot(tile.firstChild, shot, tracksById);
    }
  }

  addTile(name) {
    const tile = fromTemplate("camera-tile");
    tile.onclick = () => {
      this.enlarged = this.enlarged === name ? null : name;
      this.isChosen = true;
      this.onChange();
    };
    this.tiles.set(name, tile);
    return tile;
  }

  drawShot(canvas, { facts, picture }, tracks) {
    const bounds = { width: canvas.clientWidth, height: canvas.clientHeight };
    const pen = freshPen(canvas);
    const scale = Math.min(bounds.width / facts.size[0], bounds.height / facts.size[1]);
    const [width, height] = facts.size.map((px) => px * scale);
    const [left, top] = [(bounds.width - width) / 2, (bounds.height - height) / 2];
    pen.drawImage(picture, left, top, width, height);

    const boxes = facts.boxes.map(([x1, y1, x2, y2, name, score, trackId], id) => {
      const track = tracks.get(trackId);
      const box = { left: left + x1 * scale - 2, top: top + y1 * scale - 2, width: (x2 - x1) * scale + 4, height: (y2 - y1) * scale + 4 };
      const texts = track ? [`${track.id} ${track.ais?.name || formatClass(name)}`, `${track.id}`] : [`${formatClass(name)} ${Math.round(100 * score)}%`];
      const colour = BOX_COLOURS[track?.level ? "alert" : track ? "track" : "alone"];
      return { ...box, id, x: box.left + box.width / 2, y: box.top + 10, texts, colour };
    });
    for (const box of boxes) {
      for (const [strokeStyle, lineWidth] of [["#0008", 3.5], [box.colour, 1.5]]) {
        Object.assign(pen, { strokeStyle, lineWidth });
        pen.strokeRect(box.left, box.top, box.width, box.height);
      }
    }
    for (const label of placeLabels(boxes, boxes, bounds, (text) => pen.measureText(text).width)) {
      pen.fillStyle = "#000b";
      pen.fillRect(label.left, label.top, label.width, label.height);
      pen.fillStyle = boxes[label.id].colour;
      pen.fillText(label.text, label.left + 2, label.top + label.height / 2);
    }
  }
}
