"""The simulated scanning radar: amplitude video of spiky sea, land, rain and fluctuating targets."""

from collections.abc import Sequence

import cv2
import numpy as np

from seadet_ros.navigation.transforms import wrap
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.recordings.mounting import RADAR, RADAR_FRAME
from seadet_ros.sim.scenario import Scenario
from seadet_ros.sim.terrain import Terrain
from seadet_ros.sim.vessels import Floating, OwnBoat

SECTOR_S, SPOKES, SECTORS = 0.1, 60, 25
_STEP_RAD = -2 * np.pi / (SPOKES * SECTORS)
_SIDE_LOBE = 0.012
"""The amplitude of the first, there and back: 19 dB down each way."""
_SCATTERER_M = 12.0
"""A hull has one echoing part in each such length."""


def beam_pattern(off_beams: np.ndarray) -> np.ndarray:
    """An echo's amplitude so many beam widths off the axis. It halves at the beam's edge.

    The stronger an echo, the further down these skirts it shows, so the wider it is painted.
    """
    lobes = _SIDE_LOBE * np.abs(np.cos(np.pi * off_beams / 2)) / (1 + np.abs(off_beams) / 8)
    return np.maximum(0.5 ** np.minimum(4 * off_beams**2, 30), lobes)


class SimulatedScanner:
    """It turns clockwise with the boat, at 24 rpm. The sea and each echo's strength are new each turn."""

    def __init__(
        self,
        scenario: Scenario,
        boat: OwnBoat,
        targets: Sequence[Floating],
        rng: np.random.Generator,
    ) -> None:
        radar = self._radar = scenario.radar
        self._boat, self._targets = boat, targets
        self._rng, self._shape = (
            np.random.default_rng(rng.integers(2**32)),
            20 * 0.55**scenario.sea_state,
        )
        self._terrain = Terrain(scenario, self._rng) if scenario.land or scenario.rain else None
        self._ranges_m = radar.first_range_m + radar.cell_m * np.arange(radar.cells)
        self._sea = (self._ranges_m[0] / self._ranges_m) ** 3
        self._noise = (self._ranges_m[0] / radar.noise_range_m) ** 3
        self._turn, self._texture = -1, np.zeros(0)
        self._parts: list[np.ndarray] = []
        """The complex amplitude of each part of each target."""
        self._errors_rad = np.zeros(0)

    def block(self, stamp_ns: int, start_s: float) -> Sector:
        radar, (turn, part) = self._radar, divmod(round(start_s / SECTOR_S), SECTORS)
        if turn != self._turn:
            self._next_turn(turn)
        spokes, middle_s = part * SPOKES + np.arange(SPOKES), start_s + SECTOR_S / 2
        first, last = (self._boat.pose(start_s + each) for each in (0, SECTOR_S * (1 - 1 / SPOKES)))
        yaws_rad = first.yaw_rad + np.linspace(0, wrap(last.yaw_rad - first.yaw_rad), SPOKES)
        azimuths_rad = yaws_rad + spokes * _STEP_RAD
        (antenna,) = self._boat.path(np.array([middle_s]), RADAR.position)

        power, steady, passing = self._sea * self._texture[spokes] + self._noise, 0.0, None
        if self._terrain:
            land, rain, passing = self._surroundings(antenna, azimuths_rad, middle_s)
            power, steady = power + self._sea * rain, np.sqrt(self._sea * land)
        echo = self._rng.standard_normal((*power.shape, 2), np.float32).view(np.complex64)[..., 0]
        echo = echo * np.sqrt(power / 2) + steady
        for target, parts, error_rad in zip(
            self._targets, self._parts, self._errors_rad, strict=True
        ):
            self._add_target(
                echo, target, parts, antenna, azimuths_rad - error_rad, middle_s, passing
            )

        # Near echoes are turned down, as a receiver's sensitivity time control does.
        video = np.abs(echo) / np.sqrt(self._sea + self._noise)
        if radar.levels:
            video = np.floor(((video - 1.8) / 5 * radar.levels).clip(0, radar.levels - 1)) / (
                radar.levels - 1
            )
        arrival_ns, (first_m, last_m) = stamp_ns + round(SECTOR_S * 1e9), self._ranges_m[[0, -1]]
        return Sector(
            arrival_ns,
            RADAR_FRAME,
            spokes[0] * _STEP_RAD,
            _STEP_RAD,
            first_m,
            last_m,
            video.astype("f4"),
        )

    def _surroundings(
        self, antenna: np.ndarray, azimuths_rad: np.ndarray, time_s: float
    ) -> list[np.ndarray]:
        """Land and rain as the beam smears them, and the share of power that passes the land."""
        assert self._terrain
        beam_spokes = np.radians(self._radar.beam_deg) / abs(_STEP_RAD)
        extra = np.arange(1, round(1.5 * beam_spokes) + 2)
        wide_rad = np.r_[
            azimuths_rad[0] - _STEP_RAD * extra[::-1],
            azimuths_rad,
            azimuths_rad[-1] + _STEP_RAD * extra,
        ]
        pattern = beam_pattern(np.r_[-extra[::-1], 0, extra] / beam_spokes)[:, None] ** 2
        pictures = self._terrain.echoes(antenna, wide_rad, self._ranges_m, time_s)
        return [
            cv2.filter2D(each, -1, pattern / pattern.sum()).clip(0)[len(extra) : -len(extra)]
            for each in pictures
        ]

    def _add_target(
        self,
        echo: np.ndarray,
        target: Floating,
        parts: np.ndarray,
        antenna: np.ndarray,
        azimuths_rad: np.ndarray,
        time_s: float,
        passing: np.ndarray | None,
    ) -> None:
        radar, about = self._radar, target.target
        along_m = about.size_m * ((np.arange(len(parts)) + 0.5) / len(parts) - 0.5)
        offsets = complex(*(target.path(time_s) - antenna)[:2]) + along_m * np.exp(
            1j * target.passage.yaw_rad(time_s)
        )
        ranges_m, depth_m = (
            np.maximum(np.abs(offsets), 1),
            np.hypot(radar.cell_m, min(about.size_m, _SCATTERER_M) / 2),
        )
        near = slice(
            *np.searchsorted(
                self._ranges_m, [ranges_m.min() - 4 * depth_m, ranges_m.max() + 4 * depth_m]
            )
        )
        gains = (
            10 ** (about.echo_db / 20)
            * (self._ranges_m[0] / about.range_m) ** 1.5
            * (about.range_m / ranges_m) ** 2
        )
        across = beam_pattern(
            np.degrees(wrap(np.angle(offsets) - azimuths_rad[:, None])) / radar.beam_deg
        )
        along = np.exp(
            -np.minimum(1.4 * ((ranges_m[:, None] - self._ranges_m[near]) / depth_m) ** 2, 30)
        )
        painted = (across * gains * parts) @ along
        echo[:, near] += painted if passing is None else painted * np.sqrt(passing[:, near])

    def _next_turn(self, turn: int) -> None:
        """The sea's power is gamma distributed, and alike over a beam and two cells."""
        radar, rng = self._radar, self._rng
        patches = rng.gamma(
            self._shape, 1 / self._shape, (round(360 / radar.beam_deg), radar.cells // 2 + 1)
        )
        self._turn, self._texture = (
            turn,
            cv2.resize(patches.astype("f4"), (radar.cells, SPOKES * SECTORS)),
        )
        counts = (max(round(each.target.size_m / _SCATTERER_M), 1) for each in self._targets)
        self._parts = [
            np.sqrt(rng.gamma(2, 0.5 / n, n)) * np.exp(2j * np.pi * rng.random(n)) for n in counts
        ]
        self._errors_rad = np.radians(rng.normal(0, radar.bearing_noise_deg, len(self._targets)))
