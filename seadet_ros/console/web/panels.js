// Own ship's figures, alerts, tracks, the pod and health. Whatever came from outside is set as text.

const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id).content.firstChild.cloneNode(true);
const CLOSE_S = 600;
const SENSOR_NAMES = { navigation: "Navigation", radar: "Radar", camera: "Camera", pod: "Pod", ais: "AIS" };

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// One row for each entry. A row lasts as long as its key, so that a click on it is not lost.
function fillList(list, entries, keyOf, make, fill) {
  const rows = new Map([...list.children].map((row) => [row.key, row]));
  const wanted = entries.map((entry) => {
    const row = rows.get(keyOf(entry)) ?? Object.assign(make(entry), { key: keyOf(entry) });
    rows.delete(row.key);
    fill(row, entry);
    return row;
  });
  for (const row of rows.values()) row.remove();
  wanted.forEach((row, index) => {
    const there = list.children[index];
    // While a finger is on the list, rows keep their places.
    if (there !== row && !(list.isHeld && row.parentNode)) list.insertBefore(row, list.isHeld ? null : (there ?? null));
  });
}

// The situation's tracks, the most dangerous first: those with an alert by how soon they come,
// and then the others by how near they will be within ten minutes.
function tracksOf(situation) {
  const { tracks: columns, own_ship: own, alerts } = situation;
  const tracks = columns.id.map((_, row) => {
    const track = Object.fromEntries(Object.entries(columns).map(([key, column]) => [key, column[row]]));
    const alert = alerts.find((each) => each.track_id === track.id);
    const [dx, dy] = own ? [track.x_m - own.x_m, track.y_m - own.y_m] : [NaN, NaN];
    const rangeM = own && track.ranged ? Math.hypot(dx, dy) : null;
    const closingMps = own ? Math.hypot(track.vx_mps - own.vx_mps, track.vy_mps - own.vy_mps) : 0;
    const isClosing = track.tcpa_s > 0 && closingMps > AT_REST_MPS / 2;
    const share = isClosing ? Math.min(CLOSE_S / track.tcpa_s, 1) : 0;
    const nearestM = rangeM == null ? Infinity : Math.sqrt(track.cpa_m ** 2 * (1 - (1 - share) ** 2) + (rangeM * (1 - share)) ** 2);
    const rank = alert ? (alert.level === "alarm" ? 0 : 2) : BEACONS.includes(track.class) ? 1 : 3;
    const name = track.ais?.name || (track.class === "unknown" ? "" : formatClass(track.class));
    return {
      ...track,
      rangeM, isClosing, rank,
      urgency: alert?.kind === "collision" && isClosing ? track.tcpa_s - 1e6 : nearestM,
      bearingRad: Math.atan2(dy, dx),
      speed: track.vx_mps == null ? null : Math.hypot(track.vx_mps, track.vy_mps),
      title: `${track.id} ${name}`.trim(),
      level: alert?.level,
      acknowledged: alert?.acknowledged,
    };
  });
  return tracks.sort((a, b) => a.rank - b.rank || a.urgency - b.urgency || a.id - b.id);
}

function showOwnShip(situation) {
  const own = situation?.own_ship;
  const hasNorth = own?.heading_deg != null;
  setText(byId("heading"), hasNorth ? formatDegrees(own.heading_deg) : UNKNOWN);
  setText(byId("course"), hasNorth && own.speed_mps > AT_REST_MPS ? formatDegrees(own.course_deg) : UNKNOWN);
  setText(byId("speed"), formatSpeed(own?.speed_mps));
  setText(byId("position"), formatPosition(own?.latitude, own?.longitude));
  setText(byId("clock"), formatClock(situation?.stamp_s));
}

function showAlerts(alerts, onPick, onAcknowledge) {
  const make = ({ key, track_id }) => {
    const row = fromTemplate("alert-row");
    row.firstChild.onclick = () => track_id && onPick(track_id);
    row.querySelector(".acknowledge")?.addEventListener("click", () => onAcknowledge(key));
    return row;
  };
  fillList(byId("alerts"), alerts, (alert) => alert.key, make, (row, { level, text, acknowledged }) => {
    row.className = level + (acknowledged ? " acknowledged" : "");
    setText(row.firstChild, `${level.toUpperCase()}: ${text}`);
  });
}

function showTracks(state, tracks, chosenId, onPick) {
  const { situation, portraits } = state;
  const make = ({ id }) => Object.assign(fromTemplate("track-row"), { onclick: () => onPick(id) });
  fillList(byId("track-list"), tracks, (track) => track.id, make, (row, track) => {
    const [portrait, title, cpa, motion, details, tcpa] = row.firstChild.children;
    const isChosen = track.id === chosenId;
    row.className = `${track.level ?? ""} ${isChosen ? "chosen" : ""}`;
    showPortrait(portrait, track, portraits.get(track.id));
    const bearing = situation.own_ship ? formatBearing(track.bearingRad, situation) : UNKNOWN;
    const course = track.speed > AT_REST_MPS ? ` on ${formatBearing(Math.atan2(track.vy_mps, track.vx_mps), situation)}` : "";
    const about = [
      track.ais?.name || track.class === "unknown" ? formatClass(track.class) : "",
      track.sources.map((source) => (source === "ais" ? "AIS" : source)).join(" + ") || "coasting",
      track.ais?.not_on_radar && "not on radar",
      isChosen && track.ais && `MMSI ${track.ais.mmsi}`,
      isChosen && track.length_m && `${track.length_m} m long`,
      isChosen && track.ranged && `±${track.error_m} m`,
    ];
    setText(title, track.title);
    setText(motion, track.ranged ? `${bearing} ${formatDistance(track.rangeM)} · ${formatSpeed(track.speed)}${course}` : `${bearing}, range unknown`);
    setText(details, about.filter(Boolean).join(" · "));
    setText(cpa, track.isClosing || track.cpa_m == null ? `CPA ${formatDistance(track.cpa_m)}` : "");
    setText(tcpa, track.isClosing ? (track.tcpa_s < 3600 ? `in ${formatDuration(track.tcpa_s)}` : "in over 1 h") : track.cpa_m == null ? "" : "not closing");
  });
  setText(byId("track-count"), !situation || situation.health.blind ? "unknown" : `${tracks.length}, most dangerous first`);
}

// Its best picture, or else its symbol.
function showPortrait(frame, track, url) {
  const look = url ?? [track.class, track.sources, track.ranged, colourOf(track)].join();
  if (frame.look === look) return;
  frame.look = look;
  if (url) return frame.replaceChildren(Object.assign(new Image(), { src: url, alt: "" }));
  const canvas = document.createElement("canvas");
  const pen = Object.assign(freshPen(canvas, 72, 48), { strokeStyle: colourOf(track), lineWidth: 1.5 });
  pen.translate(36, 24);
  drawSymbol(pen, track, -TURN_RAD / 4);
  frame.replaceChildren(canvas);
}

function showPod(situation, tracks) {
  const pod = situation?.pod;
  const watched = tracks.find((track) => track.id === pod.track_id);
  const hasPod = situation?.health.sensors.some(({ kind, state }) => ["pod", "camera"].includes(kind) && state !== "never heard");
  let text = "Pod: no target";
  if (!pod) text = "Pod: unknown";
  else if (!pod.enabled) text = "An operator has the pod";
  else if (!hasPod) text = `No pod is heard${watched ? `. It is cued to track ${watched.title}` : ""}`;
  else if (watched) text = `Pod ${pod.selected_id === watched.id ? "held on" : "on"} track ${watched.title}`;
  setText(byId("pod-state"), text);
  byId("pod").className = pod && !pod.enabled ? "taken" : "";
}

function showHealth({ situation, health }) {
  const sensors = situation?.health.sensors ?? [];
  const listItem = () => document.createElement("li");
  fillList(byId("sensors"), sensors, (each) => each.kind + each.frame_id, listItem, (row, { kind, frame_id, state, age_s }) => {
    const isOneOfSeveral = sensors.filter((other) => other.kind === kind).length > 1;
    const isLate = age_s != null && (state === "failed" || age_s > 30);
    const words = state === "never heard" ? " none" : isLate ? `: silent ${formatDuration(age_s)}` : state === "failed" ? ": failed" : "";
    row.className = state;
    setText(row, SENSOR_NAMES[kind] + (isOneOfSeveral ? ` ${frame_id}` : "") + words);
  });
  const levelOf = (text) => text.match(/^(ERROR|WARNING):/)?.[1].toLowerCase() ?? "note";
  const findings = ["error", "warning", "note"].flatMap((level) => (health ?? []).filter((text) => levelOf(text) === level));
  fillList(byId("findings"), findings, (text) => text, listItem, (row, text) => {
    row.className = levelOf(text);
    setText(row, text);
  });
}
