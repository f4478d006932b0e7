"""The echoes of land and rain, as powers over the sea's along some lines of sight."""

import cv2
import numpy as np

from seadet_ros.nmea.ais import KNOT_MPS
from seadet_ros.sim.routes import towards
from seadet_ros.sim.scenario import Scenario

_MAP_CELLS = 3000
_FEATURE_M = 25.0
"""The size of a building or a clump of trees, each of which has its own strength."""
_PENETRATION_M = 40.0
"""The depth of land that weakens the echo power of whatever lies behind it by a factor of e."""


class Terrain:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self._rain = scenario.rain
        outlines = [np.reshape(shore.outline_m, (-1, 2)) for shore in scenario.land]
        corners = np.concatenate([np.zeros((1, 2)), *outlines])
        self._corner = corners.min(axis=0)
        self._cell_m = max(np.ptp(corners, axis=0).max() / _MAP_CELLS, 2.0)
        size = (np.ptp(corners, axis=0) / self._cell_m).astype(int) + 2
        self._land = np.zeros(size[::-1], np.float32)
        for shore, outline in zip(scenario.land, outlines, strict=True):
            cells = ((outline - self._corner) / self._cell_m).round().astype(np.int32)
            cv2.fillPoly(self._land, [cells], 10 ** (shore.echo_db / 10))
        features = rng.lognormal(0, 1.5, (size[::-1] * self._cell_m / _FEATURE_M).astype(int) + 2)
        self._land *= cv2.resize(features.astype(np.float32), size.tolist())

    def echoes(
        self, antenna: np.ndarray, azimuths_rad: np.ndarray, ranges_m: np.ndarray, time_s: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each is (azimuths, ranges): land, rain, and the share of power that gets past nearer land."""
        x, y = (
            antenna[axis] + np.outer(part(azimuths_rad), ranges_m)
            for axis, part in enumerate((np.cos, np.sin))
        )
        at = (
            ((each - corner) / self._cell_m).astype(np.float32)
            for each, corner in zip((x, y), self._corner, strict=True)
        )
        land, rain = cv2.remap(self._land, *at, cv2.INTER_NEAREST), np.zeros(x.shape)
        crossed_m = (land > 0).cumsum(axis=1) * (ranges_m[1] - ranges_m[0])
        passing = np.exp(-crossed_m / _PENETRATION_M)
        for shower in self._rain:
            east, north, _ = (shower.east_m, shower.north_m, 0) + time_s * towards(
                shower.course_deg, shower.speed_kn * KNOT_MPS
            )
            share = ((x - east) ** 2 + (y - north) ** 2) / shower.radius_m**2
            rain += 10 ** (shower.echo_db / 10) * np.exp(-np.minimum(3 * share**2, 30))
        return land * passing, rain * passing, passing
