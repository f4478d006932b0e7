// Figures as a mariner reads them. What is unknown is a dash.
"use strict";

const MILE_M = 1852;
const KNOT_MPS = MILE_M / 3600;
const TURN_RAD = 2 * Math.PI;
const UNKNOWN = "–";

const padded = (number, width) => String(number).padStart(width, "0");

function formatDistance(metres) {
  if (metres == null) return UNKNOWN;
  if (metres < 0.2 * MILE_M) return `${Math.round(metres)} m`;
  return `${(metres / MILE_M).toFixed(metres < 10 * MILE_M ? 2 : 1)} NM`;
}

function formatSpeed(mps) {
  return mps == null ? UNKNOWN : `${(mps / KNOT_MPS).toFixed(1)} kn`;
}

function formatDegrees(degrees) {
  return `${padded(((Math.round(degrees) % 360) + 360) % 360, 3)}°`;
}

// A direction in the fixed frame: true, or relative to the bow while north is unknown.
function formatBearing(yawRad, situation) {
  const degrees = (radians) => (radians * 360) / TURN_RAD;
  if (situation.x_axis_deg != null) return formatDegrees(situation.x_axis_deg - degrees(yawRad));
  const own = situation.own_ship;
  return own ? `${formatDegrees(degrees(own.yaw_rad - yawRad))}R` : UNKNOWN;
}

function formatDuration(seconds) {
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  const start = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${padded(minutes % 60, 2)}`;
  return `${start}:${padded(whole % 60, 2)}`;
}

function formatPosition(latitude, longitude) {
  const part = (degrees, width, letters) => {
    const thousandths = Math.round(Math.abs(degrees) * 60000);
    const minutes = padded(((thousandths % 60000) / 1000).toFixed(3), 6);
    return `${padded(Math.floor(thousandths / 60000), width)}°${minutes}′${letters[+(degrees < 0)]}`;
  };
  return latitude == null ? UNKNOWN : `${part(latitude, 2, "NS")} ${part(longitude, 3, "EW")}`;
}

// A simulation, and a recording with no date, start at a made-up time. They have no time of day.
function formatClock(stampS) {
  const sinceS = stampS - document.body.dataset.madeUpStartS;
  return stampS > 1e9 && !(sinceS >= 0 && sinceS < 86400) ? new Date(stampS * 1000).toISOString().slice(11, 19) : UNKNOWN;
}

const formatClass = (name) => name.replaceAll("_", " ");
