"""The simulated scanning radar: amplitude video of spiky sea, land, rain and fluctuating targets."""

import cv2
import numpy as np

from seadet_ros.navigation.transforms import wrap
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.recordings.mounting import RADAR, RADAR_FRAME
from seadet_ros.sim.scenario import Scenario
from seadet_ros.sim.terrain import Terrain
from seadet_ros.sim.vessels import OwnBoat, Targets

SECTOR_S, SPOKES, SECTORS = 0.1, 60, 25
_STEP_RAD = -2 * np.pi / (SPOKES * SECTORS)
_SIDE_LOBE = 0.012
"""The two-way amplitude of the first side lobe, which is 19 dB down each way."""
_SCATTERER_M = 12.0
"""A hull has one scatterer for each such length."""
_ECHO_DEPTHS = 4.0
"""An echo is painted to so many times its depth each way, where it is down by 190 dB."""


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
        targets: Targets,
        rng: np.random.Generator,
    ) -> None:
        radar = self._radar = scenario.radar
        self._boat, self._targets = boat, targets
        self._rng = np.random.default_rng(rng.integers(2**32))
        self._shape = 20 * 0.55**scenario.sea_state
        """The shape parameter of the clutter's gamma distribution. A lower one is spikier."""
        self._terrain = Terrain(scenario, self._rng) if scenario.land or scenario.rain else None
        self._ranges_m = radar.first_range_m + radar.cell_m * np.arange(radar.cells)
        self._sea = (self._ranges_m[0] / self._ranges_m) ** 3
        self._noise = (self._ranges_m[0] / radar.noise_range_m) ** 3
        self._turn, self._texture = -1, np.zeros(0)
        self._counts = np.maximum(np.round(targets.sizes_m / _SCATTERER_M), 1).astype(int)
        self._owners = np.arange(len(self._counts)).repeat(self._counts)
        """The target that each scatterer is part of. The arrays below are by scatterer too."""
        shares = [(part + 0.5) / count - 0.5 for count in self._counts for part in range(count)]
        self._along_m = targets.sizes_m[self._owners] * shares
        self._amplitudes, self._errors_rad = np.zeros(0, complex), np.zeros(0)

    def block(self, stamp_ns: int, start_s: float) -> Sector:
        radar, (turn, part) = self._radar, divmod(round(start_s / SECTOR_S), SECTORS)
        if turn != self._turn:
            self._next_turn(turn)
        spokes, middle_s = part * SPOKES + np.arange(SPOKES), start_s + SECTOR_S / 2
        first, last = (self._boat.pose(start_s + each) for each in (0, SECTOR_S * (1 - 1 / SPOKES)))
        yaws_rad = first.yaw_rad + np.linspace(0, wrap(last.yaw_rad - first.yaw_rad), SPOKES)
        azimuths_rad = yaws_rad + spokes * _STEP_RAD
        (antenna,) = self._boat.path(np.array([middle_s]), RADAR.position)

        power, steady = self._sea * self._texture[spokes] + self._noise, 0.0
        targets = self._target_echoes(antenna, azimuths_rad, middle_s)
        if self._terrain:
            land, rain, passing = self._surroundings(antenna, azimuths_rad, middle_s)
            power, steady = power + self._sea * rain, np.sqrt(self._sea * land)
            targets *= np.sqrt(passing)
        echo = self._rng.standard_normal((*power.shape, 2), np.float32).view(np.complex64)[..., 0]
        echo = echo * np.sqrt(power / 2) + steady + targets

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

    def _target_echoes(
        self, antenna: np.ndarray, azimuths_rad: np.ndarray, time_s: float
    ) -> np.ndarray:
        """The complex amplitudes (spokes, cells) of all the scatterers that are in range."""
        radar, targets = self._radar, self._targets
        positions, yaws_rad = (each[self._owners] for each in targets.at(time_s))
        offsets = (positions - antenna)[:, :2] @ (1, 1j) + self._along_m * np.exp(1j * yaws_rad)
        ranges_m = np.maximum(np.abs(offsets), 1)
        reach_m = _ECHO_DEPTHS * np.hypot(radar.cell_m, _SCATTERER_M / 2)
        near = np.flatnonzero(ranges_m < self._ranges_m[-1] + reach_m)
        owners, ranges_m = self._owners[near], ranges_m[near]

        first_m = targets.first_ranges_m[owners]
        amplitudes = self._amplitudes[near] * 10 ** (targets.echoes_db[owners] / 20)
        amplitudes *= (self._ranges_m[0] / first_m) ** 1.5 * (first_m / ranges_m) ** 2
        off_rad = wrap(np.angle(offsets[near]) + self._errors_rad[near] - azimuths_rad[:, None])
        across = beam_pattern((np.degrees(off_rad) / radar.beam_deg).astype(np.float32))
        depths_m = np.hypot(radar.cell_m, np.minimum(targets.sizes_m[owners], _SCATTERER_M) / 2)
        off_depths = ((ranges_m[:, None] - self._ranges_m) / depths_m[:, None]).astype(np.float32)
        along = np.exp(-1.4 * np.minimum(off_depths**2, _ECHO_DEPTHS**2))
        along[np.abs(off_depths) > _ECHO_DEPTHS] = 0
        real, imaginary = (
            across * part.astype(np.float32) @ along for part in (amplitudes.real, amplitudes.imag)
        )
        return real + 1j * imaginary

    def _next_turn(self, turn: int) -> None:
        """The sea's power is gamma distributed, and alike over a beam and two cells."""
        radar, rng = self._radar, self._rng
        patches = rng.gamma(
            self._shape, 1 / self._shape, (round(360 / radar.beam_deg), radar.cells // 2 + 1)
        )
        self._turn = turn
        self._texture = cv2.resize(patches.astype("f4"), (radar.cells, SPOKES * SECTORS))
        self._amplitudes = np.array(
            [
                amplitude
                for n in self._counts.tolist()
                for amplitude in np.sqrt(rng.gamma(2, 0.5 / n, n))
                * np.exp(2j * np.pi * rng.random(n))
            ],
            complex,
        )
        errors_deg = rng.normal(0, radar.bearing_noise_deg, len(self._counts))
        self._errors_rad = np.radians(errors_deg)[self._owners]
