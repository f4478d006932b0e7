// Target symbols, after those of IMO's navigation displays. Each is drawn about the canvas's origin.

const SYMBOL_PX = 9;
const BEACONS = ["sart", "man_overboard", "epirb"];
const MARKS = ["buoy", "virtual_aid"];

function polygon(pen, points) {
  points.forEach(([x, y], index) => (index ? pen.lineTo(x, y) : pen.moveTo(x, y)));
  pen.closePath();
}

function circle(pen, x, y, radius) {
  pen.moveTo(x + radius, y);
  pen.arc(x, y, radius, 0, TURN_RAD);
}

// Radar gives a circle, AIS a triangle that points along `angle`, and both the one inside the other.
// A mark is a diamond, and a distress beacon a crossed circle. A track that no sensor has now is dashed.
function drawSymbol(pen, track, angle) {
  const onRadar = track.sources.some((source) => source !== "ais" && source !== "camera");
  pen.save();
  pen.setLineDash(!track.sources.length || track.class === "virtual_aid" ? [3, 2] : []);
  pen.beginPath();
  if (BEACONS.includes(track.class)) {
    circle(pen, 0, 0, 8);
    polygon(pen, [[-6, -6], [6, 6]]);
    polygon(pen, [[-6, 6], [6, -6]]);
  } else if (MARKS.includes(track.class)) {
    polygon(pen, [[0, -8], [8, 0], [0, 8], [-8, 0]]);
    circle(pen, 0, 0, 0.7);
  } else if (track.ais) {
    if (onRadar) circle(pen, 0, 0, SYMBOL_PX);
    pen.rotate(angle);
    polygon(pen, [[SYMBOL_PX, 0], [-6, 5], [-6, -5]]);
  } else if (track.ranged) {
    circle(pen, 0, 0, 6.5);
  } else {
    pen.rect(-5, -5, 10, 10);
  }
  pen.stroke();
  pen.restore();
}

// The corners of a square: the track that the operator has chosen.
function drawSelection(pen, half = 14) {
  pen.beginPath();
  for (const [x, y] of [[1, 1], [1, -1], [-1, 1], [-1, -1]]) {
    pen.moveTo(x * half, y * half * 0.45);
    pen.lineTo(x * half, y * half);
    pen.lineTo(x * half * 0.45, y * half);
  }
  pen.stroke();
}

function drawHull(pen, length, width) {
  const [x, y] = [length / 2, width / 2];
  pen.beginPath();
  polygon(pen, [[x, 0], [0.55 * x, y], [-x, y], [-x, -y], [0.55 * x, -y]]);
}

const colours = {};

function readColours() {
  const style = getComputedStyle(document.documentElement);
  for (const name of "water ring video land plot target ais own view alarm warning faint".split(" ")) {
    colours[name] = style.getPropertyValue(`--${name}`).trim();
  }
}

const colourOf = (track) => colours[track.level ?? (track.ais ? "ais" : "target")];

// Clears a canvas, sized to the screen's own pixels, and returns a pen that draws in CSS pixels.
function freshPen(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  const ratio = window.devicePixelRatio;
  canvas.width = Math.round(width * ratio);
  canvas.height = Math.round(height * ratio);
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  pen.font = "600 12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.lineJoin = "round";
  return pen;
}
