"""The simulated scanning radar: amplitude video of spiky sea and fluctuating targets."""

from collections.abc import Sequence

import cv2
import numpy as np

from seadet_ros.navigation.transforms import wrap
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.recordings.mounting import RADAR, RADAR_FRAME
from seadet_ros.sim.scenario import Radar
from seadet_ros.sim.vessels import Floating, OwnBoat

SECTOR_S, SPOKES, SECTORS = 0.1, 60, 25
_STEP_RAD = -2 * np.pi / (SPOKES * SECTORS)


class SimulatedScanner:
    """It turns clockwise with the boat, at 24 rpm. The sea and each echo's strength are new each turn."""

    def __init__(
        self,
        radar: Radar,
        sea_state: float,
        boat: OwnBoat,
        targets: Sequence[Floating],
        rng: np.random.Generator,
    ) -> None:
        self._radar, self._boat, self._targets = radar, boat, targets
        self._rng, self._shape = np.random.default_rng(rng.integers(2**32)), 20 * 0.55**sea_state
        self._ranges_m = radar.first_range_m + radar.cell_m * np.arange(radar.cells)
        self._turn, self._texture = -1, np.zeros(0)
        self._fades = self._errors_rad = np.zeros(0)

    def block(self, stamp_ns: int, start_s: float) -> Sector:
        radar, (turn, part) = self._radar, divmod(round(start_s / SECTOR_S), SECTORS)
        if turn != self._turn:
            self._next_turn(turn)
        spokes = part * SPOKES + np.arange(SPOKES)
        sea = (self._ranges_m[0] / self._ranges_m) ** 1.5
        floor = sea**2 * self._texture[spokes] + (self._ranges_m[0] / radar.noise_range_m) ** 3
        noise = self._rng.standard_normal((2, *floor.shape), np.float32) * np.sqrt(floor / 2)

        times_s = start_s + np.arange(SPOKES) * SECTOR_S / SPOKES
        first, last = (self._boat.pose(time_s) for time_s in times_s[[0, -1]])
        yaws_rad = first.yaw_rad + np.linspace(0, wrap(last.yaw_rad - first.yaw_rad), SPOKES)
        antenna = self._boat.path(times_s, RADAR.position)
        for target, fade, error_rad in zip(
            self._targets, self._fades, self._errors_rad, strict=True
        ):
            x, y, _ = (target.path(times_s) - antenna).T
            off_rad = wrap(np.arctan2(y, x) + error_rad - yaws_rad - spokes * _STEP_RAD)
            if np.abs(off_rad).min() < 2 * np.radians(radar.beam_deg):
                range_m, first_m = np.hypot(x, y), target.target.range_m
                gain = (
                    10 ** (target.target.echo_db / 20) * fade * (self._ranges_m[0] / first_m) ** 1.5
                )
                gain *= (first_m / range_m) ** 2 * 0.5 ** (
                    4 * (np.degrees(off_rad) / radar.beam_deg) ** 2
                )
                depth_m = np.hypot(radar.cell_m, target.target.size_m / 2)
                off_cell = (range_m[:, None] - self._ranges_m) / depth_m
                noise[0] += gain[:, None] * np.exp(-np.minimum(1.4 * off_cell**2, 30))
        # Near echoes are turned down, as a receiver's sensitivity time control does.
        video = np.hypot(*noise) / np.sqrt(sea**2 + (self._ranges_m[0] / radar.noise_range_m) ** 3)
        if radar.levels:
            video = np.floor(((video - 1.8) / 5 * radar.levels).clip(0, radar.levels - 1)) / (
                radar.levels - 1
            )
        arrival_ns = stamp_ns + round(SECTOR_S * 1e9)
        first_m, last_m = self._ranges_m[[0, -1]]
        return Sector(
            arrival_ns,
            RADAR_FRAME,
            spokes[0] * _STEP_RAD,
            _STEP_RAD,
            first_m,
            last_m,
            video.astype("f4"),
        )

    def _next_turn(self, turn: int) -> None:
        """The sea's power is gamma distributed, and alike over a beam and two cells."""
        radar, rng, count = self._radar, self._rng, len(self._targets)
        patches = rng.gamma(
            self._shape, 1 / self._shape, (round(360 / radar.beam_deg), radar.cells // 2 + 1)
        )
        self._texture = cv2.resize(patches.astype("f4"), (radar.cells, SPOKES * SECTORS))
        self._turn, self._fades = turn, np.sqrt(rng.gamma(2, 0.5, count))
        self._errors_rad = np.radians(rng.normal(0, radar.bearing_noise_deg, count))
