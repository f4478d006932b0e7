"""What RViz draws: tracks, the boat, the pod's field of view and the radar's beam."""

import numpy as np

from seadet_ros.findings import Level
from seadet_ros.radar.coherent.encoder import Tiles
from seadet_ros.ros.messages.common import Fields, header, upright_at, xyz
from seadet_ros.tracking.alerts import LEVELS
from seadet_ros.tracking.classes import UNKNOWN
from seadet_ros.tracking.reports import TrackReport, Tracks

_ARROW, _CYLINDER, _LINE_STRIP, _TEXT = 0, 3, 4, 9
_DELETE_ALL = 3
_AMBER, _GREEN, _WHITE, _BLUE, _RED = (
    dict(zip("rgba", colour, strict=True))
    for colour in (
        (1.0, 0.7, 0, 1),
        (0.1, 0.9, 0.3, 1),
        (1, 1, 1, 1),
        (0.3, 0.7, 1, 0.8),
        (1, 0.15, 0.15, 1),
    )
)
_VECTOR_S, _MARKER_M, _VIEW_M = 30, 10.0, 600.0
_HULL_M = np.array([(15, 0, 0), (4, 5, 0), (-12, 5, 0), (-12, -5, 0), (4, -5, 0), (15, 0, 0)])
"""Larger than life, to show at a radar's scale."""


def write_markers(found: Tracks) -> list[Fields]:
    head = header(found.stamp_ns, found.frame_id)
    markers: list[Fields] = [{"header": head, "action": _DELETE_ALL}]
    for track in found.tracks:
        markers += _track_markers(head, track, found.alerted.get(track.id))
    if found.boat:
        markers.append(_outline(head, "boat", _WHITE, found.boat.apply(_HULL_M)))
    if found.boat and found.alerted.get(0):
        above = upright_at(found.boat.position + np.array([0, 0, 20]))
        warning = {
            "text": "SENSOR ALARM",
            "pose": above,
            "scale": {"z": 25.0},
            "lifetime": {"sec": 2},
        }
        markers.append({"header": head, "ns": "sensor", "type": _TEXT, "color": _RED, **warning})
    if found.view:
        camera, field_rad = found.view
        edges = np.array(
            [(0, 0, 0), (-np.tan(field_rad / 2), 0, 1), (np.tan(field_rad / 2), 0, 1), (0, 0, 0)]
        )
        markers.append(_outline(head, "view", _GREEN, camera.apply(_VIEW_M * edges)))
    return [{"markers": markers}]


def _track_markers(head: Fields, track: TrackReport, alert: Level | None) -> list[Fields]:
    colour = _AMBER if track.name == UNKNOWN else _GREEN
    style = {
        "header": head,
        "id": track.id,
        "color": _RED if alert else colour,
        "lifetime": {"sec": 2},
    }
    x, y, z = position = track.position.tolist()
    hull = {
        "pose": upright_at(position, track.yaw_rad),
        "scale": {"x": max(track.length_m, _MARKER_M), "y": max(track.width_m, _MARKER_M), "z": 2},
    }
    arrow = {
        "pose": upright_at(position),
        "scale": {"x": 1.5, "y": 4},
        "points": [{}, xyz(track.velocity_mps * _VECTOR_S)],
    }
    label = {"pose": upright_at((x, y, z + 20)), "scale": {"z": 15}, "text": _label(track, alert)}
    return [
        {**style, "ns": "position", "type": _CYLINDER, **hull},
        {**style, "ns": "velocity", "type": _ARROW, **arrow},
        {**style, "ns": "label", "type": _TEXT, **label},
    ]


def _label(track: TrackReport, alert: Level | None) -> str:
    text = f"{track.id} {(track.ais and track.ais.name) or track.name}"
    if not track.ranged:
        text += "?"
    if track.ais and track.ais.not_on_radar:
        text += " (not on radar)"
    if alert:
        text = f"{LEVELS[alert].upper()}: {text}"
    if track.tcpa_s > 0:
        text += f"\nCPA {track.cpa_m:.0f} m, {track.tcpa_s:.0f} s"
    return text


def write_beam_marker(tiles: Tiles) -> list[Fields]:
    beam = tiles.beam
    edges_rad = beam.bearing_rad + beam.width_rad * np.array([-0.5, -0.5, 0.5, 0.5, -0.5])
    ranges_m = np.array([beam.first_range_m, beam.last_range_m])[[0, 1, 1, 0, 0], None]
    points = ranges_m * np.c_[np.cos(edges_rad), np.sin(edges_rad), 0 * edges_rad]
    return [{"markers": [_outline(header(beam.stamp_ns, beam.frame_id), "beam", _BLUE, points)]}]


def _outline(head: Fields, name: str, colour: Fields, points: np.ndarray) -> Fields:
    return {
        "header": head,
        "ns": name,
        "type": _LINE_STRIP,
        "color": colour,
        "pose": upright_at([0, 0, 0]),
        "scale": {"x": 2.0},
        "points": [xyz(point) for point in points],
        "lifetime": {"sec": 3},
    }
