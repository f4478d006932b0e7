// The plan view. It works in the fixed frame, in metres, and turns that to north up or head up.

const RANGES_NM = [0.0625, 0.125, 0.25, 0.5, 0.75, 1.5, 3, 6, 12, 24, 48];
const VECTOR_MINUTES = [0.5, 1, 3, 6];
const AT_REST_MPS = 0.5;
const TRAIL_DOTS = 6;
const VIDEO_LASTS_S = 8;

class Plan {
  constructor(canvas, onChange, onPick) {
    Object.assign(this, { canvas, onChange, onPick });
    this.rangeM = 1.5 * MILE_M;
    this.isRangeChosen = this.isHeadUp = false;
    this.chosenMinutes = null;
    this.offset = [0, 0]; // From own ship to the middle of the view.
    this.origin = [0, 0];
    this.labels = [];
    this.targets = [];
    this.followPointers();
  }

  get vectorMinutes() {
    return this.chosenMinutes ?? VECTOR_MINUTES[[0.3, 2, 7].filter((nm) => this.rangeM > nm * MILE_M).length];
  }

  get ringM() {
    const steps = [0.0125, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16];
    return MILE_M * steps.find((nm) => nm * MILE_M * 5.01 >= this.rangeM);
  }

  // Until the operator chooses a range, it is the least that takes in so many metres.
  suggestRange(metres) {
    if (!this.isRangeChosen) this.rangeM = MILE_M * (RANGES_NM.find((nm) => nm * MILE_M >= metres) ?? 48);
  }

  stepRange(way) {
    const beyond = RANGES_NM.map((nm) => nm * MILE_M).filter((m) => way * (m - this.rangeM) > 1);
    if (beyond.length) this.zoom(beyond.at(way > 0 ? 0 : -1) / this.rangeM);
  }

  // The water under the screen point `about` stays there.
  zoom(factor, about = null) {
    const rangeM = Math.min(Math.max(this.rangeM * factor, RANGES_NM[0] * MILE_M), RANGES_NM.at(-1) * MILE_M);
    if (about) {
      const [x, y] = this.toWorld(...about);
      const share = 1 - rangeM / this.rangeM;
      this.offset = [x, y].map((at, axis) => this.offset[axis] + share * (at - this.origin[axis] - this.offset[axis]));
    }
    Object.assign(this, { rangeM, isRangeChosen: true });
    this.project();
    this.onChange();
  }

  bringIntoView(track) {
    const metres = Math.hypot(track.x_m - this.origin[0], track.y_m - this.origin[1]);
    if (this.isInView(this.toScreen(track.x_m, track.y_m))) return;
    Object.assign(this, { offset: [0, 0], isRangeChosen: false });
    this.suggestRange(metres);
    this.isRangeChosen = true;
  }

  project() {
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.scale = (Math.min(width, height) / 2 - 22) / this.rangeM;
    this.matrix = new DOMMatrix()
      .translate(width / 2, height / 2)
      .scale(this.scale, -this.scale)
      .rotate(90 - (this.upRad * 360) / TURN_RAD)
      .translate(-this.origin[0] - this.offset[0], -this.origin[1] - this.offset[1]);
    this.size = { width, height };
  }

  toScreen(x, y) {
    const { a, b, c, d, e, f } = this.matrix;
    return [a * x + c * y + e, b * x + d * y + f];
  }

  toWorld(x, y) {
    const point = this.matrix.inverse().transformPoint({ x, y });
    return [point.x, point.y];
  }

  angleOf(yawRad) {
    return this.upRad - yawRad - TURN_RAD / 4;
  }

  isInView([x, y], margin = 0) {
    return x > -margin && y > -margin && x < this.size.width + margin && y < this.size.height + margin;
  }

  draw(state, tracks, chosenId, covered) {
    const { situation, radar, video } = state;
    const own = situation?.own_ship;
    if (own) this.origin = [own.x_m, own.y_m];
    this.northRad = situation?.x_axis_deg == null ? null : (situation.x_axis_deg * TURN_RAD) / 360;
    this.showsNorthUp = !this.isHeadUp && this.northRad != null;
    this.upRad = this.showsNorthUp ? this.northRad : (own?.yaw_rad ?? this.upRad ?? TURN_RAD / 4);
    this.project();
    const pen = (this.pen = freshPen(this.canvas));
    this.targets = [];
    if (!situation) return;

    const isRadarAlive = situation.health.sensors.some(({ kind, state }) => kind === "radar" && state === "ok");
    const isRecent = (item) => item && situation.stamp_s - item.stamp_s < VIDEO_LASTS_S + (state.slackS ?? 0);
    if (isRadarAlive && isRecent(video?.facts)) this.drawVideo(video);
    else if (isRadarAlive && isRecent(radar?.searched) && !video) this.drawSearched(radar.searched);
    if (isRecent(radar)) this.drawPoints(radar.land, colours.land, 2.2);
    const ticks = this.drawRings(covered);
    if (own) this.drawAboutOwnShip(situation);
    if (isRecent(radar)) this.drawPoints(radar.plots, colours.plot, 1.5);
    this.drawTrails(state, tracks);
    for (const track of [...tracks].reverse()) this.drawTrack(track, own, track.id === chosenId);
    if (own) this.drawOwnShip(own);
    this.drawLabels(chosenId, [...covered, ...ticks]);
  }

  // Draws with the origin at a place on the water, and the x axis turned to `yawRad`.
  at(x, y, yawRad, paint) {
    this.pen.save();
    this.pen.translate(...this.toScreen(x, y));
    if (yawRad != null) this.pen.rotate(this.angleOf(yawRad));
    paint(this.pen);
    this.pen.restore();
  }

  line(from, to, colour, width = 1, dashes = []) {
    const pen = this.pen;
    Object.assign(pen, { strokeStyle: colour, lineWidth: width });
    pen.setLineDash(dashes);
    pen.beginPath();
    pen.moveTo(...from);
    pen.lineTo(...to);
    pen.stroke();
    pen.setLineDash([]);
  }

  sector(pen, fromRad, toRad, innerM, outerM) {
    pen.beginPath();
    pen.arc(0, 0, outerM * this.scale, fromRad, toRad);
    if (toRad - fromRad >= TURN_RAD) pen.moveTo(innerM * this.scale * Math.cos(toRad), innerM * this.scale * Math.sin(toRad));
    pen.arc(0, 0, innerM * this.scale, toRad, fromRad, true);
    pen.closePath();
  }

  drawVideo(video) {
    if (video.colour !== colours.video) Object.assign(video, { colour: colours.video, tinted: tint(video.picture, colours.video) });
    const { x_m, y_m, offset_rad, farthest_m } = video.facts;
    const radius = farthest_m * this.scale;
    this.at(x_m, y_m, offset_rad, (pen) => {
      pen.drawImage(video.tinted, -radius, -radius, 2 * radius, 2 * radius);
      // What the radar does not reach is shaded, so that it does not look like clear water.
      pen.beginPath();
      circle(pen, 0, 0, radius);
      circle(pen, 0, 0, radius + 2e4);
      Object.assign(pen, { fillStyle: colours.ring, globalAlpha: 0.22 });
      pen.fill("evenodd");
    });
  }

  drawSearched({ x_m, y_m, first_rad, width_rad, nearest_m, farthest_m }) {
    this.at(x_m, y_m, first_rad, (pen) => {
      this.sector(pen, -width_rad, 0, nearest_m, farthest_m);
      Object.assign(pen, { fillStyle: colours.video, globalAlpha: 0.3 });
      pen.fill();
    });
  }

  drawPoints(flat, colour, radius) {
    const pen = this.pen;
    pen.beginPath();
    for (let index = 0; index < flat.length; index += 2) {
      const point = this.toScreen(flat[index], flat[index + 1]);
      if (this.isInView(point)) circle(pen, ...point, radius);
    }
    pen.fillStyle = colour;
    pen.fill();
  }

  // Range rings, and a scale of bearings round the last. Returns the boxes of its figures.
  drawRings(covered) {
    const [pen, [x, y], edge] = [this.pen, this.toScreen(...this.origin), this.rangeM * this.scale];
    const farthest = Math.hypot(this.size.width, this.size.height) / 2 + Math.hypot(...this.offset) * this.scale;
    pen.beginPath();
    const step = this.ringM * this.scale;
    for (let radius = step; radius < Math.min(farthest, 40 * step); radius += step) circle(pen, x, y, radius);
    Object.assign(pen, { strokeStyle: colours.ring, lineWidth: 1, fillStyle: colours.faint, textAlign: "center" });
    pen.stroke();
    const [zeroRad, boxes] = [this.northRad ?? this.upRad, []];
    for (let degrees = 0; degrees < 360; degrees += 5) {
      const angle = this.angleOf(zeroRad - (degrees * TURN_RAD) / 360);
      const out = (px) => [x + (edge + px) * Math.cos(angle), y + (edge + px) * Math.sin(angle)];
      this.line(out(degrees % 10 ? -3 : -7), out(0), colours.faint);
      const [left, top] = out(12).map((at, axis) => at - [12, 7][axis]);
      const box = { left, top, width: 24, height: 14 };
      if (degrees % 30 || covered.some((other) => overlaps(box, other))) continue;
      pen.fillText(padded(degrees, 3), ...out(12));
      boxes.push(box);
    }
    pen.textAlign = "left";
    return boxes;
  }

  drawAboutOwnShip({ own_ship: own, pod, guard_zones: zones }) {
    const radians = (degrees) => (degrees * TURN_RAD) / 360;
    const shade = (pen, colour, alpha) => {
      Object.assign(pen, { fillStyle: colour, strokeStyle: colour, globalAlpha: alpha });
      pen.fill();
      pen.globalAlpha = 0.75;
      pen.stroke();
    };
    for (const { from_deg, to_deg, inner_m, outer_m } of zones) {
      const spanDeg = (((to_deg - from_deg) % 360) + 360) % 360 || 360;
      this.at(own.x_m, own.y_m, own.yaw_rad, (pen) => {
        pen.setLineDash([6, 4]);
        this.sector(pen, radians(from_deg), radians(from_deg) + radians(spanDeg), inner_m, outer_m);
        shade(pen, colours.warning, 0.09);
      });
    }
    if (pod.view) {
      const half = radians(pod.view.field_deg) / 2;
      this.at(own.x_m, own.y_m, pod.view.yaw_rad, (pen) => {
        this.sector(pen, -half, half, 0, this.rangeM);
        shade(pen, colours.view, 0.12);
      });
    }
  }

  // Past positions at equal intervals, as far back as a vector looks ahead.
  drawTrails(state, tracks) {
    const stepS = (60 * this.vectorMinutes) / TRAIL_DOTS;
    const moving = new Set(tracks.filter((track) => track.speed > AT_REST_MPS).map((track) => track.id));
    const [theirs, ours] = [[], []];
    for (let dot = 0; dot < TRAIL_DOTS; dot++) {
      const past = state.situationAt((Math.floor(state.timeS / stepS) - dot) * stepS);
      if (!past) break;
      const { id, x_m, y_m, ranged } = past.tracks;
      id.forEach((each, row) => moving.has(each) && ranged[row] && theirs.push(x_m[row], y_m[row]));
      if (past.own_ship) ours.push(past.own_ship.x_m, past.own_ship.y_m);
    }
    this.drawPoints(theirs, colours.faint, 1.8);
    this.drawPoints(ours, colours.own, 1.8);
  }

  vectorEnd({ x_m, y_m, vx_mps, vy_mps }) {
    const seconds = 60 * this.vectorMinutes;
    return this.toScreen(x_m + vx_mps * seconds, y_m + vy_mps * seconds);
  }

  drawTrack(track, own, isChosen) {
    const [colour, place] = [colourOf(track), this.toScreen(track.x_m, track.y_m)];
    const weight = track.level ? 2.6 : 1.5;
    if (track.speed > AT_REST_MPS) this.line(place, this.vectorEnd(track), colour, weight, [5, 3]);
    // With no range, it may be anywhere on this line.
    if (!track.ranged && own) this.line(this.toScreen(own.x_m, own.y_m), place, colour, 1, [2, 4]);
    if (!this.isInView(place, 2 * SYMBOL_PX)) return;
    this.targets.unshift({ track, x: place[0], y: place[1] });
    const yawRad = track.speed > AT_REST_MPS ? Math.atan2(track.vy_mps, track.vx_mps) : (track.yaw_rad ?? this.upRad);
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: 1 });
    if (track.ais && track.length_m * this.scale > 3 * SYMBOL_PX) {
      this.at(track.x_m, track.y_m, track.yaw_rad, (pen) => {
        drawHull(pen, track.length_m * this.scale, track.width_m * this.scale);
        pen.stroke();
      });
    }
    this.at(track.x_m, track.y_m, null, (pen) => {
      const isDimmed = track.level && !track.acknowledged && Date.now() % 1000 > 600;
      for (const [strokeStyle, lineWidth] of [[colours.water, weight + 2], [colour, weight]]) {
        Object.assign(pen, { strokeStyle, lineWidth, globalAlpha: isDimmed ? 0.35 : 1 });
        drawSymbol(pen, track, this.angleOf(yawRad));
      }
      Object.assign(pen, { strokeStyle: colours.view, lineWidth: 2, globalAlpha: 1 });
      if (isChosen) drawSelection(pen);
    });
  }

  drawOwnShip(own) {
    const place = this.toScreen(own.x_m, own.y_m);
    const ahead = [own.x_m + this.rangeM * Math.cos(own.yaw_rad), own.y_m + this.rangeM * Math.sin(own.yaw_rad)];
    this.line(place, this.toScreen(...ahead), colours.own, 0.7);
    if (own.speed_mps > AT_REST_MPS) this.line(place, this.vectorEnd(own), colours.own, 2.2, [5, 3]);
    this.at(own.x_m, own.y_m, own.yaw_rad, (pen) => {
      drawHull(pen, 22, 10);
      Object.assign(pen, { fillStyle: colours.own, strokeStyle: colours.water, lineWidth: 1.5 });
      pen.fill();
      pen.stroke();
    });
  }

  drawLabels(chosenId, covered) {
    const pen = this.pen;
    const square = (x, y) => ({ left: x - SYMBOL_PX, top: y - SYMBOL_PX, width: 2 * SYMBOL_PX, height: 2 * SYMBOL_PX });
    const symbols = [square(...this.toScreen(...this.origin)), ...this.targets.map(({ x, y }) => square(x, y))];
    const wishes = this.targets.map(({ track, x, y }) => ({ id: track.id, x, y, texts: [track.title.slice(0, 26), `${track.id}`] }));
    wishes.sort((a, b) => (b.id === chosenId) - (a.id === chosenId));
    this.labels = placeLabels(wishes, [...covered, ...symbols], this.size, (text) => pen.measureText(text).width, this.labels);
    const tracksById = new Map(this.targets.map(({ track }) => [track.id, track]));
    for (const { id, x, y, text, place, left, top, height } of this.labels) {
      const colour = colourOf(tracksById.get(id));
      if (place.gap > LABEL_PLACES[0].gap) {
        const out = (px) => [x + (place.x * px) / Math.hypot(place.x, place.y), y + (place.y * px) / Math.hypot(place.x, place.y)];
        this.line(out(SYMBOL_PX), out(place.gap + 2), colour, 0.7);
      }
      Object.assign(pen, { strokeStyle: colours.water, lineWidth: 3.5, fillStyle: colour });
      pen.strokeText(text, left + 2, top + height / 2);
      pen.fillText(text, left + 2, top + height / 2);
    }
  }

  trackAt(x, y) {
    const distance = (target) => Math.hypot(target.x - x, target.y - y);
    const [nearest] = this.targets.filter((target) => distance(target) < 22).sort((a, b) => distance(a) - distance(b));
    const label = this.labels.find((each) => overlaps(each, { left: x, top: y, width: 1, height: 1 }));
    return nearest && distance(nearest) <= SYMBOL_PX ? nearest.track.id : (label?.id ?? nearest?.track.id);
  }

  // One pointer pans, two pinch, and one that has hardly moved picks a track.
  followPointers() {
    const [canvas, pointers] = [this.canvas, new Map()];
    const placeOf = (event) => [event.offsetX, event.offsetY];
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    let isDragging = false;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, placeOf(event));
      isDragging = pointers.size > 1;
    };
    canvas.onpointermove = (event) => {
      const [before, now] = [pointers.get(event.pointerId), placeOf(event)];
      this.cursor = now;
      if (before && (isDragging ||= apart(before, now) > 6)) {
        const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
        pointers.set(event.pointerId, now);
        if (other) return this.zoom(apart(before, other) / Math.max(apart(now, other), 1), other);
        const [from, to] = [this.toWorld(...before), this.toWorld(...now)];
        this.offset = this.offset.map((metres, axis) => metres + from[axis] - to[axis]);
        this.project();
      }
      this.onChange();
    };
    canvas.onpointerup = (event) => {
      const id = pointers.delete(event.pointerId) && !isDragging && this.trackAt(...placeOf(event));
      if (id) this.onPick(id);
    };
    canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
    canvas.onpointerleave = () => ((this.cursor = null), this.onChange());
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(Math.max(-0.4, Math.min(0.4, event.deltaY / 400))), placeOf(event));
    };
  }
}

// A grey picture as one colour whose strength follows the grey. Half of any picture is sea or noise,
// so its median is taken as nothing, as a radar's gain control would.
function tint(picture, colour) {
  const canvas = Object.assign(document.createElement("canvas"), { width: picture.width, height: picture.height });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  pen.drawImage(picture, 0, 0);
  const image = pen.getImageData(0, 0, canvas.width, canvas.height);
  const greys = image.data;
  const sample = Uint8Array.from({ length: 4001 }, (_, n) => greys[4 * Math.floor((n * greys.length) / 16004)]).sort();
  const floor = Math.min(sample[2400], 128) + 16;
  for (let at = 0; at < greys.length; at += 4) greys[at + 3] = ((greys[at] - floor) * 270) / (255 - floor);
  pen.putImageData(image, 0, 0);
  Object.assign(pen, { globalCompositeOperation: "source-in", fillStyle: colour });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  return canvas;
}
