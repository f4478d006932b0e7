"""Own ship's velocity over the ground: as a sensor measures it, or else as its poses show it."""

from collections import deque

import numpy as np

from seadet_ros.navigation.trajectory import RECKONED_NS, VELOCITY_OVER_NS, Trajectory

_TOLERANCE_MPS, _TOLERANCE_SHARE = 0.5, 0.2


class VelocityLog:
    """A receiver's velocity comes from Doppler, and is far better than its jittering fixes give."""

    def __init__(self, trajectory: Trajectory) -> None:
        self._trajectory = trajectory
        self._measured: deque[tuple[int, complex]] = deque(maxlen=2000)

    def add(self, stamp_ns: int, velocity_mps: np.ndarray) -> None:
        measured = self._measured
        if measured and not 0 <= stamp_ns - measured[-1][0] <= RECKONED_NS:
            measured.clear()
        measured.append((stamp_ns, complex(*velocity_mps[:2])))
        while stamp_ns - measured[0][0] > VELOCITY_OVER_NS:
            measured.popleft()

    def measured_mps(self, now_ns: int) -> np.ndarray | None:
        """The mean over the last few seconds, unless the poses plainly contradict it."""
        if not self._measured or now_ns - self._measured[-1][0] > RECKONED_NS:
            return None
        mean_mps = sum(each for _, each in self._measured) / len(self._measured)
        shown_mps = complex(*self._trajectory.velocity_mps)
        tolerance_mps = (
            2 * self._trajectory.error_mps + _TOLERANCE_MPS + _TOLERANCE_SHARE * abs(shown_mps)
        )
        if abs(mean_mps - shown_mps) > tolerance_mps:
            return None
        return np.array([mean_mps.real, mean_mps.imag])
