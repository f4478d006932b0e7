"""Notices a pod that does not obey, or whose joints count the other way."""

from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Box
from seadet_ros.findings import Finding, Level
from seadet_ros.navigation.transforms import SECOND_NS, wrap
from seadet_ros.pod.conventions import DriverSettings

_DEVIATION_RAD, _DEVIATION_NS = np.radians(5), 3 * SECOND_NS
"""A pod that stays this far from its commands for this long, and gets no nearer, is not following them."""
_STILL_RAD = np.radians(0.5)
_MATCH_RAD = np.radians(2)
_LEAST_TURN_RAD = np.radians(0.3)
_VOTES, _MOST_VOTES = 5, 10


class View(NamedTuple):
    """What one image says of the pod. Each array holds an angle to the left, and one down."""

    joints_rad: np.ndarray
    axis_rad: np.ndarray
    """Where the camera is believed to look, in the fixed frame."""
    box: Box
    box_rad: np.ndarray
    """From the camera's axis."""


class PodMonitor:
    def __init__(self, driver: DriverSettings) -> None:
        self._driver = driver
        self._deviation: tuple[int, np.ndarray, float] | None = None
        """When the deviation began, the pod's position then, and its distance from the command."""
        self._disobedience = ""
        self._votes = np.zeros(2, int)
        """For pan and for tilt, the net votes that its sign is reversed."""
        self._view: View | None = None

    def add_joints(self, stamp_ns: int, position: np.ndarray, commanded: np.ndarray | None) -> None:
        """`commanded` is where the pod should be by now, or None if it is getting no commands."""
        error_rad = 0.0 if commanded is None else float(np.abs(wrap(commanded - position)).max())
        if commanded is None or error_rad < _DEVIATION_RAD:
            self._deviation, self._disobedience = None, ""
        elif not self._deviation or error_rad < self._deviation[2] - _DEVIATION_RAD:
            self._deviation = stamp_ns, position, error_rad
        elif stamp_ns - self._deviation[0] > _DEVIATION_NS:
            is_still = np.abs(position - self._deviation[1]).max() < _STILL_RAD
            how = "is stuck" if is_still else "does not obey: it may have another commander"
            self._disobedience = (
                f"the pod {how}, {np.degrees(error_rad):.0f} degrees from its command"
            )
            self.compare(position, commanded)

    def compare(self, joints_rad: np.ndarray, other_rad: np.ndarray) -> None:
        """Compare the joint states with another source of the same angles, such as TF."""
        same, opposite = (np.abs(wrap(other_rad + s * joints_rad)) < _MATCH_RAD for s in (-1, 1))
        self._vote(opposite & ~same, same & ~opposite)

    def add_view(self, view: View) -> None:
        """Check the signs by the images: a target must move across them against the camera's turn."""
        last, self._view = self._view, view
        if last and (last.box.id, last.box.name) == (view.box.id, view.box.name):
            turn_rad = wrap(view.joints_rad - last.joints_rad)
            boats_rad = wrap(view.axis_rad - last.axis_rad - turn_rad)
            tells = np.abs(turn_rad) > np.maximum(_LEAST_TURN_RAD, 2 * np.abs(boats_rad))
            seen_rad = last.box_rad - view.box_rad - boats_rad
            same, opposite = (
                np.abs(seen_rad + s * turn_rad) < np.abs(turn_rad) / 2 for s in (-1, 1)
            )
            self._vote(tells & opposite, tells & same)

    def findings(self) -> list[Finding]:
        signs = {"pan": self._driver.pan_sign, "tilt": self._driver.tilt_sign}
        reversed_ = [
            Finding(
                f"{axis} sign",
                f"the pod's {axis} has a reversed sign",
                Level.ERROR,
                f"{axis}_sign: {-sign}",
            )
            for (axis, sign), votes in zip(signs.items(), self._votes, strict=True)
            if votes >= _VOTES
        ]
        if reversed_ or not self._disobedience:
            return reversed_
        return [Finding("pod astray", self._disobedience, Level.ERROR)]

    def _vote(self, for_reversed: np.ndarray, against: np.ndarray) -> None:
        self._votes = (self._votes + for_reversed - against).clip(-_MOST_VOTES, _MOST_VOTES)
