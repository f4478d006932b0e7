"""One snapshot of own ship, tracks, pod, alerts and health, for a program with no other topic."""

import json
from dataclasses import dataclass
from functools import cached_property
from math import degrees
from typing import Any, NamedTuple

import numpy as np

from seadet_ros.cueing.watchdog import SensorState
from seadet_ros.findings import Finding
from seadet_ros.navigation.geodesy import Georeference
from seadet_ros.tracking.alerts import LEVELS, Alerts
from seadet_ros.tracking.reports import SMALLEST_M, Tracks

VERSION = 1
_ZONE_KEYS = ("from_deg", "to_deg", "inner_m", "outer_m")

Document = dict[str, Any]


class PodStatus(NamedTuple):
    enabled: bool
    track_id: int
    selected_id: int


@dataclass(frozen=True)
class Situation:
    found: Tracks
    alerts: Alerts
    findings: list[Finding]
    is_blind: bool
    pod: PodStatus
    earth: Georeference
    sensors: list[SensorState]
    guard_zones: list[tuple[float, ...]]

    def document(self) -> Document:
        """What is unknown is None. It is built once, however many want it."""
        return self._document

    @cached_property
    def _document(self) -> Document:
        found, earth = self.found, self.earth
        own_ship = view = None
        if found.boat and found.boat_velocity_mps is not None:
            boat = found.boat.position[:2]
            (own_ship,) = _rows(
                **self._motion(boat[None], found.boat_velocity_mps[None], [earth.locate(boat)]),
                heading_deg=_known([earth.bearing_deg(found.boat.rotation[:2, 0])]),
                yaw_rad=_known([found.boat.yaw_rad], 4),
            )
        if found.view:
            camera, field_rad = found.view
            x, y = camera.rotation[:2, 2]
            (view,) = _rows(
                bearing_deg=_known([earth.bearing_deg(np.array([x, y]))]),
                field_deg=_known([degrees(field_rad)]),
                yaw_rad=_known([np.arctan2(y, x)], 4),
            )
        return {
            "version": VERSION,
            "stamp_s": round(found.stamp_ns / 1e9, 3),
            "frame_id": found.frame_id,
            "x_axis_deg": _known([earth.bearing_deg(np.array([1.0, 0.0]))])[0],
            "own_ship": own_ship,
            "tracks": self._tracks(),
            "pod": {
                "enabled": self.pod.enabled,
                "track_id": self.pod.track_id or None,
                "selected_id": self.pod.selected_id or None,
                "view": view,
            },
            "guard_zones": [dict(zip(_ZONE_KEYS, zone, strict=True)) for zone in self.guard_zones],
            "alerts": [
                {
                    "key": alert.key,
                    "kind": alert.kind,
                    "level": LEVELS[alert.level],
                    "track_id": alert.track_id or None,
                    "text": alert.text,
                    "acknowledged": alert.acknowledged,
                }
                for alert in self.alerts.alerts
            ],
            "health": {
                "blind": self.is_blind,
                "sensors": [each._asdict() for each in self.sensors],
                "findings": [
                    {"level": each.level.name.lower(), "text": each.text} for each in self.findings
                ],
            },
        }

    def _tracks(self) -> list[Document]:
        tracks, boat = self.found.tracks, self.found.boat
        if not tracks:
            return []
        positions = np.array([track.position for track in tracks])[:, :2]
        velocities_mps = np.array([track.velocity_mps for track in tracks], float)
        velocities_mps[[not track.ranged for track in tracks]] = np.nan
        offsets = positions - (boat.position[:2] if boat else np.nan)
        spreads = np.array([track.covariance for track in tracks])
        hulls = np.array(
            [(track.length_m, track.width_m, track.yaw_rad) for track in tracks], float
        )
        hulls[hulls[:, 0] <= SMALLEST_M] = np.nan
        return _rows(
            id=[track.id for track in tracks],
            **{"class": [track.name for track in tracks]},
            sources=[track.sources.split("+") if track.sources else [] for track in tracks],
            **self._motion(positions, velocities_mps, [track.location_deg for track in tracks]),
            range_m=_known(np.hypot(*offsets.T)),
            bearing_deg=_known(self.earth.bearing_deg(offsets)),
            ranged=[track.ranged for track in tracks],
            error_m=_known(np.sqrt(spreads[:, 0, 0] + spreads[:, 1, 1])),
            cpa_m=_known([track.cpa_m for track in tracks]),
            tcpa_s=_known([track.tcpa_s for track in tracks]),
            length_m=_known(hulls[:, 0]),
            width_m=_known(hulls[:, 1]),
            yaw_rad=_known(hulls[:, 2]),
            ais=[track.ais and track.ais._asdict() for track in tracks],
        )

    def _motion(
        self,
        positions: np.ndarray,
        velocities_mps: np.ndarray,
        locations_deg: list[tuple[float, float] | None],
    ) -> dict[str, list[Any]]:
        latitudes, longitudes = np.transpose([each or (np.nan, np.nan) for each in locations_deg])
        return {
            "x_m": _known(positions[:, 0]),
            "y_m": _known(positions[:, 1]),
            "latitude": _known(latitudes, 7),
            "longitude": _known(longitudes, 7),
            "speed_mps": _known(np.hypot(*velocities_mps.T)),
            "course_deg": _known(self.earth.bearing_deg(velocities_mps)),
            "vx_mps": _known(velocities_mps[:, 0]),
            "vy_mps": _known(velocities_mps[:, 1]),
        }


class HeardSituation(NamedTuple):
    """As it comes on its topic. It is parsed only if it is wanted."""

    text: str

    def document(self) -> Document:
        return json.loads(self.text)


def _known(values: Any, digits: int = 2) -> list[float | None]:
    rounded = np.asarray(values, float).round(digits)
    return np.where(np.isfinite(rounded), rounded, np.array(None)).tolist()


def _rows(**columns: list[Any]) -> list[Document]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
