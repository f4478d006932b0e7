"""Checks odometry's velocity against its own poses."""

from dataclasses import replace

import numpy as np

from seadet_ros.findings import Finding
from seadet_ros.navigation.transforms import SECOND_NS, Motion

_BASELINE_NS, _LONGEST_NS = SECOND_NS // 2, 3 * SECOND_NS
_CLEAR_MPS = 0.7
"""One reading of the twist must fit the poses this much better than the other to be taken."""
_FADE = 0.7


class TwistCheck:
    """The twist belongs in the boat's axes. Some drivers give it in the world's, and some give none."""

    def __init__(self) -> None:
        self._earlier: Motion | None = None
        self._misfits_mps = np.zeros(2)
        """How badly the twist fits the poses if it is read in the boat's axes, and in the world's."""
        self._moved_mps = np.zeros(3)
        self._in_world = self._ever_given = False

    def correct(self, motion: Motion) -> Motion:
        self._ever_given = self._ever_given or bool(motion.velocity_mps.any())
        earlier = self._earlier
        if earlier is None or not 0 <= motion.stamp_ns - earlier.stamp_ns <= _LONGEST_NS:
            self._earlier = motion
        elif motion.stamp_ns - earlier.stamp_ns >= _BASELINE_NS:
            self._compare(earlier, motion)
            self._earlier = motion
        if not (self._is_missing or self._in_world):
            return motion
        world_mps = self._moved_mps if self._is_missing else motion.velocity_mps
        return replace(motion, velocity_mps=world_mps @ motion.pose.rotation, is_mended=True)

    def findings(self) -> list[Finding]:
        if self._is_missing:
            return [Finding("twist", "odom has no twist, so its poses give the boat's velocity")]
        text = "odom's twist is in the world's axes and not the boat's, which is corrected"
        return [Finding("twist", text)] if self._in_world else []

    @property
    def _is_missing(self) -> bool:
        return not self._ever_given and self._misfits_mps[0] > _CLEAR_MPS

    def _compare(self, *ends: Motion) -> None:
        first, last = ends
        seconds = (last.stamp_ns - first.stamp_ns) / SECOND_NS
        self._moved_mps = (last.pose.position - first.pose.position) / seconds
        readings = np.mean([[e.pose.rotation @ e.velocity_mps, e.velocity_mps] for e in ends], 0)
        misfits_mps = np.linalg.norm((readings - self._moved_mps)[:, :2], axis=1)
        self._misfits_mps = _FADE * self._misfits_mps + (1 - _FADE) * misfits_mps
        in_boat, in_world = self._misfits_mps
        ours, other = (in_world, in_boat) if self._in_world else (in_boat, in_world)
        if ours > 2 * other + _CLEAR_MPS:
            self._in_world = not self._in_world
