// The view that the live page and the report share. Each fills in `state`, and calls `redraw`.

class View {
  constructor(onPick, onAcknowledge) {
    this.state = {
      timeS: 0,
      situation: null,
      situationAt: () => null, // The situation at an earlier time, for trails.
      health: null,
      radar: null,
      video: null,
      cameras: new Map(),
      portraits: new Map(),
    };
    Object.assign(this, { onPick, onAcknowledge, chosenId: null, warning: "", tracks: [] });
    this.redraw = this.redraw.bind(this);
    this.plan = new Plan(byId("plan"), this.redraw, onPick);
    this.cameras = new Cameras(byId("cameras"), byId("enlarged"), this.redraw);
    this.wireTools();
    this.setNight(matchMedia("(prefers-color-scheme: dark)").matches);
    new ResizeObserver(this.redraw).observe(byId("stage"));
  }

  wireTools() {
    const { plan } = this;
    const actions = {
      "zoom-in": () => plan.stepRange(-1),
      "zoom-out": () => plan.stepRange(1),
      orientation: () => (plan.isHeadUp = !plan.isHeadUp),
      vectors: () => (plan.chosenMinutes = VECTOR_MINUTES.find((each) => each > plan.vectorMinutes) ?? VECTOR_MINUTES[0]),
      centre: () => (plan.offset = [0, 0]),
      night: () => this.setNight(!this.isNight),
    };
    for (const [id, act] of Object.entries(actions)) byId(id).onclick = () => (act(), this.redraw());
    for (const list of [byId("track-list"), byId("alerts")]) {
      list.onpointerdown = () => (list.isHeld = true);
      for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(() => (list.isHeld = false)));
    }
  }

  setNight(isNight) {
    this.isNight = isNight;
    document.documentElement.classList.toggle("night", isNight);
    byId("night").ariaPressed = isNight;
    setText(byId("night"), isNight ? "Day" : "Night");
    readColours();
  }

  // Marks a track, and brings it into the plan and the list.
  choose(id) {
    this.chosenId = id;
    this.draw();
    const track = this.tracks.find((each) => each.id === id);
    if (track) this.plan.bringIntoView(track);
    const [list, row] = [byId("track-list"), byId("track-list").querySelector(".chosen")];
    const below = row ? row.getBoundingClientRect().top - list.getBoundingClientRect().top : 0;
    if (below < 0 || below > list.clientHeight - 50) list.scrollTop += below;
    this.redraw();
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    const { state, plan, cameras } = this;
    const { situation } = state;
    const tracks = (this.tracks = situation ? tracksOf(situation) : []);
    const blind = situation?.health.blind ? "BLIND: the sensors cannot show whether the water is clear" : "";
    byId("banner").hidden = !(this.warning || blind);
    setText(byId("banner"), this.warning || blind);
    showOwnShip(situation);
    showAlerts(situation?.alerts ?? [], (id) => this.choose(id), this.onAcknowledge);
    showTracks(state, tracks, this.chosenId, this.onPick);
    showPod(situation, tracks);
    showHealth(state);

    const hasRanges = situation?.health.sensors.some(({ kind, state }) => ["radar", "ais"].includes(kind) && state !== "never heard");
    if (!cameras.isChosen) cameras.enlarged = hasRanges || state.hasRadar ? null : state.cameras.keys().next().value;
    cameras.draw(state, tracks);
    const searchedM = state.video?.facts.farthest_m ?? state.radar?.searched?.farthest_m;
    plan.suggestRange(searchedM ? (state.video ? 0.7 : 1) * searchedM : (hasRanges ? 3 : 0.25) * MILE_M);
    this.showTools();
    const tools = byId("stage").querySelector(".tools");
    plan.draw(state, tracks, this.chosenId, [{ left: 0, top: 0, width: tools.offsetWidth + 14, height: tools.offsetHeight + 14 }]);
    setText(byId("orientation"), plan.showsNorthUp || !situation ? "North up" : "Head up");
    this.onDrawn?.();
  }

  showTools() {
    const { plan, state } = this;
    const miles = (metres) => `${+(metres / MILE_M).toPrecision(3)} NM`;
    const rings = Object.assign(document.createElement("small"), { textContent: `rings ${miles(plan.ringM)}` });
    byId("range").replaceChildren(miles(plan.rangeM), rings);
    setText(byId("vectors"), `Vectors ${plan.vectorMinutes} min`);
    byId("centre").hidden = !plan.offset.some(Boolean);
    let text = "";
    if (plan.cursor && state.situation?.own_ship) {
      const [dx, dy] = plan.toWorld(...plan.cursor).map((at, axis) => at - plan.origin[axis]);
      text = `Cursor ${formatBearing(Math.atan2(dy, dx), state.situation)} ${formatDistance(Math.hypot(dx, dy))}`;
    }
    setText(byId("cursor"), text);
  }
}

// The index of the last of `records`, which are in order of `timeS`, that is no later than a time.
function indexAt(records, timeS) {
  let [low, high] = [-1, records.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (records[middle].timeS <= timeS) low = middle;
    else high = middle - 1;
  }
  return low;
}

const asJpeg = (bytes) => new Blob([bytes], { type: "image/jpeg" });
