"""One snapshot of own ship, tracks, pod, alerts and health, for a program with no other topic."""

import json
from math import degrees, isfinite
from typing import Any, NamedTuple

import numpy as np

from seadet_ros.findings import Finding
from seadet_ros.navigation.geodesy import Georeference
from seadet_ros.tracking.alerts import LEVELS, Alerts
from seadet_ros.tracking.reports import SMALLEST_M, TrackReport, Tracks

VERSION = 1


class PodStatus(NamedTuple):
    enabled: bool
    track_id: int
    selected_id: int


class Situation(NamedTuple):
    found: Tracks
    alerts: Alerts
    findings: list[Finding]
    is_blind: bool
    pod: PodStatus
    earth: Georeference

    def as_json(self) -> str:
        """What is unknown is null."""
        return json.dumps(_rounded(self._document()), separators=(",", ":"))

    def _document(self) -> dict[str, Any]:
        found, earth = self.found, self.earth
        boat = found.boat.position[:2] if found.boat else np.full(2, np.nan)
        own_ship = view = None
        if found.boat and found.boat_velocity_mps is not None:
            own_ship = {
                **self._motion(boat, found.boat_velocity_mps, earth.locate(boat)),
                "heading_deg": earth.bearing_deg(found.boat.rotation[:2, 0]),
            }
        if found.view:
            camera, field_rad = found.view
            view = {
                "bearing_deg": earth.bearing_deg(camera.rotation[:2, 2]),
                "field_deg": degrees(field_rad),
            }
        return {
            "version": VERSION,
            "stamp_s": found.stamp_ns / 1e9,
            "frame_id": found.frame_id,
            "own_ship": own_ship,
            "tracks": [self._track(track, boat) for track in found.tracks],
            "pod": {
                "enabled": self.pod.enabled,
                "track_id": self.pod.track_id or None,
                "selected_id": self.pod.selected_id or None,
                "view": view,
            },
            "alerts": [
                {
                    "key": alert.key,
                    "kind": alert.kind,
                    "level": LEVELS[alert.level],
                    "track_id": alert.track_id or None,
                    "text": alert.text,
                }
                for alert in self.alerts.alerts
            ],
            "health": {
                "blind": self.is_blind,
                "findings": [
                    {"level": each.level.name.lower(), "text": each.text} for each in self.findings
                ],
            },
        }

    def _track(self, track: TrackReport, boat: np.ndarray) -> dict[str, Any]:
        offset, is_sized = track.position[:2] - boat, track.length_m > SMALLEST_M
        return {
            "id": track.id,
            "class": track.name,
            "sources": track.sources.split("+") if track.sources else [],
            **self._motion(
                track.position,
                track.velocity_mps * (1 if track.ranged else np.nan),
                track.location_deg,
            ),
            "range_m": np.hypot(*offset),
            "bearing_deg": self.earth.bearing_deg(offset),
            "ranged": track.ranged,
            "error_m": np.sqrt(track.covariance[0, 0] + track.covariance[1, 1]),
            "cpa_m": track.cpa_m,
            "tcpa_s": track.tcpa_s,
            "length_m": track.length_m if is_sized else None,
            "width_m": track.width_m if is_sized else None,
            "ais": track.ais and track.ais._asdict(),
        }

    def _motion(
        self,
        position: np.ndarray,
        velocity_mps: np.ndarray,
        location_deg: tuple[float, float] | None,
    ) -> dict[str, Any]:
        latitude, longitude = location_deg or (None, None)
        return {
            "x_m": position[0],
            "y_m": position[1],
            "latitude": latitude,
            "longitude": longitude,
            "speed_mps": np.hypot(*velocity_mps),
            "course_deg": self.earth.bearing_deg(velocity_mps),
        }


def _rounded(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _rounded(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    if isinstance(value, float):
        digits = 7 if key.endswith("itude") else 3 if key == "stamp_s" else 2
        return round(float(value), digits) if isfinite(value) else None
    return value
