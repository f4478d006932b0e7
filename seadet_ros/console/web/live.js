// The live page: it hears the boat on a WebSocket, answers each message, and sends the operator's commands.

const STALE_MS = 1200;
const RECONNECT_MS = 4000;
const TRAIL_KEPT_S = 400;
const MOST_PORTRAITS = 500;

const view = new View(
  (id) => (command("select", `${id}`), view.choose(id)),
  (key) => command("acknowledge", key),
);
const { state } = view;
const trail = [];
state.situationAt = (timeS) => trail[indexAt(trail, timeS)]?.situation;
const link = { socket: null, boatTimeS: 0, heardAt: -Infinity, triedAt: 0, situationAt: -Infinity, refusedAt: -Infinity };

function connect() {
  if (link.socket) Object.assign(link.socket, { onmessage: null, onclose: null }).close();
  const address = new URL(`live${location.search}`, location.href);
  address.protocol = address.protocol.replace("http", "ws");
  const socket = Object.assign(new WebSocket(address), { binaryType: "arraybuffer", onclose: review });
  let pieces = [];
  Object.assign(link, { socket, triedAt: performance.now() });
  socket.onmessage = ({ data }) => {
    socket.send("ack");
    link.heardAt = performance.now();
    if (typeof data === "string") {
      const [boatTimeS, item] = JSON.parse(data);
      link.boatTimeS = boatTimeS;
      if (item) take(item);
    } else {
      const bytes = new Uint8Array(data);
      pieces.push(bytes.subarray(1));
      if (bytes[0]) takeWhole(new Blob(pieces)), (pieces = []);
    }
  };
}

async function takeWhole(blob) {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  const end = bytes.indexOf(10);
  take(JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), asJpeg(bytes.subarray(end + 1)));
}

async function take([kind, name, facts], jpeg) {
  if (kind === "situation") takeSituation(facts);
  else if (kind === "health" || kind === "radar") state[kind] = facts;
  else if (kind === "refusal") Object.assign(link, { refusal: facts, refusedAt: performance.now() });
  else if (kind === "portrait") takePortrait(+name, jpeg);
  else if (facts) {
    const shot = { facts, picture: await createImageBitmap(jpeg) };
    (kind === "video" ? state.video : state.cameras.get(name))?.picture.close();
    if (kind === "video") state.video = shot;
    else state.cameras.set(name, shot);
  }
  view.redraw();
}

function takeSituation(situation) {
  const timeS = situation.stamp_s;
  if (timeS < state.timeS) trail.length = 0;
  if (!(timeS - trail.at(-1)?.timeS < 1)) trail.push({ timeS, situation });
  while (timeS - trail[0].timeS > TRAIL_KEPT_S) trail.shift();
  // The mark follows the boat's own selection, which another operator may have changed.
  const selectedId = situation.pod.selected_id;
  if (selectedId !== (state.situation?.pod.selected_id ?? null)) view.chosenId = selectedId;
  Object.assign(state, { situation, timeS });
  link.situationAt = performance.now();
  review();
}

function takePortrait(id, jpeg) {
  const forget = (key) => (URL.revokeObjectURL(state.portraits.get(key)), state.portraits.delete(key));
  forget(id);
  state.portraits.set(id, URL.createObjectURL(jpeg));
  if (state.portraits.size > MOST_PORTRAITS) forget(state.portraits.keys().next().value);
}

function command(name, value) {
  if (!link.isStale) link.socket.send(JSON.stringify([link.boatTimeS, name, value]));
}

function review() {
  const now = performance.now();
  const isOpen = link.socket.readyState === WebSocket.OPEN;
  const isClosed = link.socket.readyState === WebSocket.CLOSED;
  const ageS = Math.round((now - link.situationAt) / 1000);
  const age = Number.isFinite(ageS) ? ` This picture is ${ageS} s old.` : "";
  let warning = "";
  if (!isOpen || now - link.heardAt > STALE_MS) warning = age ? `STALE: the link to the boat is lost. Reconnecting.${age}` : "Connecting to the boat…";
  else if (now - link.situationAt > 1.5 * STALE_MS) warning = age ? `STALE: the tracker is silent.${age}` : "Waiting for the tracker…";
  link.isStale = Boolean(warning);
  document.body.classList.toggle("stale", link.isStale);
  if (now - link.refusedAt < 5000) warning ||= `The command was not carried out: ${link.refusal}.`;
  if (warning !== view.warning) (view.warning = warning), view.redraw();
  if (now - Math.max(link.triedAt, link.heardAt) > (isClosed ? 1000 : RECONNECT_MS)) connect();
}

view.onDrawn = () => {
  const pod = state.situation?.pod;
  setText(byId("take"), pod?.enabled === false ? "Give it back" : "Take the pod");
  byId("release").hidden = !pod?.selected_id;
  for (const button of document.querySelectorAll(".command")) button.disabled = link.isStale;
};
byId("take").onclick = () => command("enable", !state.situation.pod.enabled);
byId("release").onclick = () => command("select", "");
connect();
review();
setInterval(review, 200);
