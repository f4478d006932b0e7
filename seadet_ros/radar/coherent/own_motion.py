"""Follows the antenna as own ship moves, and compensates a window for that motion."""

from collections import deque

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import (
    SECOND_NS,
    Motion,
    Pose,
    Transform,
    TransformBuffer,
    jumped_back,
)
from seadet_ros.radar.coherent.conditioning import LIGHT_MPS, phasor
from seadet_ros.radar.coherent.pulses import Beam


class OwnMotion:
    _KEEP_NS = 15 * SECOND_NS
    _STALE_S = 2.0

    def __init__(self) -> None:
        self.mounting = TransformBuffer()
        self.mounting_known = True
        self._history: deque[Motion] = deque()

    def add(self, motion: Motion | Transform) -> None:
        if isinstance(motion, Transform):
            self.mounting.add(motion)
            return
        if not np.isfinite([motion.velocity_mps, motion.turn_rate_rps]).all():
            raise InputError("the boat's velocity is not finite")
        if self._history and jumped_back(motion.stamp_ns, self._history[-1].stamp_ns):
            self._history.clear()
        if not self._history or motion.stamp_ns > self._history[-1].stamp_ns:
            self._history.append(motion)
        while self._history[0].stamp_ns < motion.stamp_ns - self._KEEP_NS:
            self._history.popleft()

    def heading_rad(self, stamp_ns: int) -> float:
        """The last heading known by that time, or 0 if there is none."""
        motion = self._known_by(stamp_ns)
        return motion.pose.yaw_rad if motion else 0.0

    def antenna(self, beam: Beam) -> Pose:
        """The antenna's pose in the fixed frame at the beam's stamp, or the origin if none is known."""
        if not (motion := self._known_by(beam.stamp_ns)):
            return Pose()
        since_s = np.clip((beam.stamp_ns - motion.stamp_ns) / SECOND_NS, 0, self._STALE_S)
        boat = motion.pose.carried(motion.velocity_mps * since_s, motion.turn_rate_rps * since_s)
        return boat @ self._mount(motion.base_frame, beam)

    def advance_m(self, beam: Beam, pulses: int) -> np.ndarray | None:
        """How far the antenna has moved along the beam by each pulse. None if it is at rest."""
        pulse_s = np.arange(pulses) * beam.pulse_interval_s
        near = [
            (since_s, motion)
            for motion in self._history
            if (since_s := (motion.stamp_ns - beam.stamp_ns) / SECOND_NS) > -self._STALE_S
            and since_s < pulse_s[-1] + self._STALE_S
        ]
        if not near:
            return None
        since, motions = zip(*near, strict=True)
        first = motions[np.abs(since).argmin()]
        mount = self._mount(first.base_frame, beam)
        along = mount.rotation @ [np.cos(beam.bearing_rad), np.sin(beam.bearing_rad), 0]
        along = (first.pose.rotation @ along) * [1, 1, 0]
        velocity = np.array([motion.velocity_mps for motion in motions])
        velocity = velocity + np.cross([motion.turn_rate_rps for motion in motions], mount.position)
        rotations = np.array([motion.pose.rotation for motion in motions])
        closing_mps = np.einsum("i,nij,nj->n", along / np.linalg.norm(along), rotations, velocity)
        if not closing_mps.any():
            return None
        return np.cumsum(np.interp(pulse_s, since, closing_mps)) * beam.pulse_interval_s

    def _known_by(self, stamp_ns: int) -> Motion | None:
        earlier = (motion for motion in reversed(self._history) if motion.stamp_ns <= stamp_ns)
        return next(earlier, self._history[0] if self._history else None)

    def _mount(self, base_frame: str, beam: Beam) -> Pose:
        self.mounting_known = self.mounting.joined(base_frame, beam.frame_id)
        if not self.mounting_known:
            return Pose()
        return self.mounting.pose(base_frame, beam.frame_id, beam.stamp_ns)


def compensate_motion(
    windows: np.ndarray, advance_m: np.ndarray, cell_m: float, carrier_hz: float
) -> np.ndarray:
    """The windows (cells, pulses) as if the antenna had stayed where it sent the first pulse.

    Range walk is removed by interpolating between cells, and own ship's Doppler shift by rotating
    the phase. Beyond the first and last cells, the nearest one is used.
    """
    cells = len(windows)
    walk = advance_m / cell_m
    if cells > 1 and np.abs(walk).max() > 0.25:
        whole = np.floor(walk).astype(int)
        share = (walk - whole).astype(np.float32)
        aligned = np.empty_like(windows)
        edges = [0, *(np.flatnonzero(np.diff(whole)) + 1), len(walk)]
        for run in map(slice, edges, edges[1:]):
            source = np.arange(cells) - whole[run.start]
            near, nearer = (windows[(source - step).clip(0, cells - 1), run] for step in (0, 1))
            aligned[:, run] = near + (nearer - near) * share[run]
        windows = aligned
    return windows * echo_phasor(-advance_m, carrier_hz)


def echo_phasor(closer_m: np.ndarray, carrier_hz: float) -> np.ndarray:
    """The change in an echo's phase when its source comes this much closer."""
    return phasor(2 * np.pi * (2 * closer_m * carrier_hz / LIGHT_MPS % 1))
