// The report: the same view, at whatever time the slider gives.

const view = new View((id) => view.choose(id));
const { state } = view;
const slider = byId("time");
const reels = new Map();
const reelOf = (kind) => reels.get(`${kind} `)?.records ?? [];
const recordAt = (records, timeS) => records[indexAt(records, timeS)];
const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
let steps = [];
let playback = 0; // The animation frame that is awaited, while it plays.

async function load() {
  const packed = new Blob([fromBase64(byId("texts").textContent)]).stream();
  const lines = (await new Response(packed.pipeThrough(new DecompressionStream("deflate-raw"))).text()).split("\n");
  const jpegs = byId("jpegs").textContent.split(",");
  lines.slice(0, -1).forEach((line, index) => {
    const [timeS, [kind, name, facts]] = JSON.parse(line);
    const key = `${kind} ${name}`;
    if (!reels.has(key)) reels.set(key, { kind, name, records: [] });
    if (facts) reels.get(key).records.push({ timeS, facts, jpeg: jpegs[index] });
  });
  for (const card of document.querySelectorAll("figure[data-track]")) state.portraits.set(+card.dataset.track, card.firstElementChild.src);

  const situations = reelOf("situation");
  const pictures = [...reels.values()].filter(({ kind }) => kind === "camera").flatMap(({ records }) => records);
  state.hasRadar = reelOf("radar").length > 0;
  steps = (state.hasRadar || !pictures.length ? situations : pictures).map(({ timeS }) => ({ timeS })).sort((a, b) => a.timeS - b.timeS);
  const ends = [...reels.values()].flatMap(({ records }) => [records[0], records.at(-1)]).filter(Boolean).map(({ timeS }) => timeS);
  Object.assign(slider, { min: Math.min(...ends, steps[0]?.timeS ?? 0), max: Math.max(...ends, 0) });
  // In a long trial the pictures have been thinned, and one is not stale until the next is due.
  const gapOf = ({ records }) => (records.length > 1 ? (records.at(-1).timeS - records[0].timeS) / (records.length - 1) : 0);
  state.slackS = 2 * Math.max(0, ...[...reels.values()].map(gapOf));
  state.situationAt = (timeS) => recordAt(situations, timeS)?.facts;
  listEvents(situations);
  // It opens where there is most to see: at the latest of the moments with most tracks or boxes.
  const richness = ({ facts }) => (facts.boxes ?? facts.tracks.id).length + 1000 * (facts.alerts?.filter((each) => each.track_id).length ?? 0);
  const richest = (state.hasRadar || !pictures.length ? situations : pictures).reduce((best, each) => (best && richness(best) > richness(each) ? best : each), null);
  seek(richest?.timeS ?? 0);
}

// The start of each track and alert, for the menu; and each alert's span, as marks above the slider.
function listEvents(situations) {
  const [tracks, alerts] = [new Map(), []];
  let inForce = new Map();
  for (const { timeS, facts } of situations) {
    facts.tracks.id.forEach((id, row) => {
      if (!tracks.has(id)) tracks.set(id, { timeS, id });
      tracks.get(id).text = `${id} ${facts.tracks.ais[row]?.name || formatClass(facts.tracks.class[row])}`;
    });
    inForce = new Map(
      facts.alerts.map(({ key, level, text, track_id: id }) => {
        const event = inForce.get(key + level) ?? alerts[alerts.push({ timeS, id, level, text: `${level}: ${text}` }) - 1];
        return [key + level, Object.assign(event, { endS: timeS })];
      }),
    );
  }
  const jump = ({ timeS, id }) => (play(false), seek(timeS), view.choose(id));
  const events = [];
  [alerts, tracks.values()].forEach((group, index) => {
    for (const event of group) {
      const option = new Option(`${formatDuration(event.timeS - slider.min)}  ${event.text.slice(0, 90)}`, events.push(event) - 1);
      byId("jump").children[index + 1].append(option);
    }
  });
  byId("jump").onchange = ({ target }) => (target.value && jump(events[target.value]), (target.value = ""));
  for (const element of document.querySelectorAll("[data-track]")) {
    const event = tracks.get(+element.dataset.track);
    element.onclick = () => event && (scrollTo(0, 0), jump(event));
  }
  const pen = freshPen(byId("marks"), 2000, 6);
  const placeOf = (timeS) => (2000 * (timeS - slider.min)) / (slider.max - slider.min);
  for (const level of ["warning", "alarm"]) {
    pen.fillStyle = colours[level];
    for (const { timeS, endS } of alerts.filter((each) => each.level === level)) pen.fillRect(placeOf(timeS), 0, placeOf(endS) - placeOf(timeS) + 4, 6);
  }
}

function seek(timeS) {
  state.timeS = Math.min(Math.max(timeS, +slider.min), +slider.max);
  slider.value = state.timeS;
  setText(byId("elapsed"), `${formatDuration(state.timeS - slider.min)} / ${formatDuration(slider.max - slider.min)}`);
  for (const reel of reels.values()) {
    const record = recordAt(reel.records, state.timeS + 1e-6);
    if (reel.kind === "video" || reel.kind === "camera") showPicture(Object.assign(reel, { wanted: record }));
    else state[reel.kind] = record?.facts;
  }
  view.redraw();
}

// One picture of a reel is decoded at a time, and then the one that is wanted by then.
async function showPicture(reel) {
  if (reel.isBusy) return;
  reel.isBusy = true;
  while (reel.shown !== reel.wanted) {
    const record = reel.wanted;
    const shot = record && { facts: record.facts, picture: await createImageBitmap(asJpeg(fromBase64(record.jpeg))) };
    reel.shot?.picture.close();
    Object.assign(reel, { shown: record, shot });
    if (reel.kind === "video") state.video = shot;
    else if (shot) state.cameras.set(reel.name, shot);
    else state.cameras.delete(reel.name);
    view.redraw();
  }
  reel.isBusy = false;
}

function step(way) {
  play(false);
  const index = indexAt(steps, state.timeS + way * 1e-4);
  seek(steps[index + (way > 0)]?.timeS ?? way * Infinity);
}

function play(isOn) {
  setText(byId("play"), isOn ? "Pause" : "Play");
  cancelAnimationFrame(playback);
  playback = 0;
  if (!isOn) return;
  if (state.timeS >= slider.max) seek(-Infinity);
  let before = performance.now();
  const advance = () => {
    const now = performance.now();
    seek(state.timeS + ((now - before) / 1000) * byId("pace").value);
    before = now;
    if (state.timeS < slider.max) playback = requestAnimationFrame(advance);
    else play(false);
  };
  playback = requestAnimationFrame(advance);
}

slider.oninput = () => seek(+slider.value);
byId("play").onclick = () => play(!playback);
byId("back").onclick = () => step(-1);
byId("forward").onclick = () => step(1);
addEventListener("keydown", (event) => {
  const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.target.tagName === "SELECT" || event.altKey || event.metaKey) return;
  if (way) step(way);
  else if (event.key === " " && event.target.tagName !== "BUTTON") play(!playback);
  else return;
  event.preventDefault();
});
load();
