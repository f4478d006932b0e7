"""Checks the boat's heading against its course made good."""

import numpy as np

from seadet_ros.findings import Finding
from seadet_ros.navigation.transforms import wrap

_UNDER_WAY_MPS = 1.5
_CROSS_CURRENT_MPS, _COMPASS_RAD = 0.4, np.radians(3)
"""The usual reasons for a course to differ from the heading, as standard deviations."""
_SURE, _LIKELY = 4.5, 2.0
"""Log odds that the yaw is a compass heading: enough to act on, and enough to mention."""
_ODD_RAD, _PLANING_MPS = np.radians(20), 2.5
_COURSES = 12


def mirrored(yaw_rad: float) -> float:
    """A compass heading runs clockwise from north, and a yaw anticlockwise from east."""
    return np.pi / 2 - yaw_rad


class HeadingCheck:
    """Detects a compass heading that is published as a yaw, by comparing it with the course over the
    ground.

    A current causes the same error for as long as the boat holds one course, so each course counts only
    once.
    """

    def __init__(self, is_compass: bool) -> None:
        self._stated = self.is_compass = is_compass
        """Whether what comes as a yaw is a compass heading."""
        self.agrees = False
        """Whether the boat went the way that it pointed, when it was last under way."""
        self._log_odds = np.zeros(_COURSES)
        self._odd_rad, self._is_vouched = 0.0, False

    def add(
        self, given_rad: float, velocity_mps: np.ndarray, error_mps: float, is_vouched: bool = False
    ) -> None:
        """The yaw as it came, and the velocity with its error, over a few seconds on a steady course.

        A yaw that another source vouches for is not overruled.
        """
        self._odd_rad, speed_mps = 0.0, float(np.hypot(*velocity_mps)) - error_mps
        if not speed_mps > _UNDER_WAY_MPS:
            return
        course_rad = np.arctan2(velocity_mps[1], velocity_mps[0])
        errors_rad = wrap(np.array([given_rad, mirrored(given_rad)]) - course_rad)
        spread_rad = np.hypot(_COMPASS_RAD, np.hypot(_CROSS_CURRENT_MPS, error_mps) / speed_mps)
        # A slow boat may well be drifting on the tide, or going astern.
        adrift = 0.3 * np.exp(-1.8 * (speed_mps - _UNDER_WAY_MPS)) + 0.002
        steered = np.exp(-((errors_rad / spread_rad) ** 2) / 2) / (2.507 * spread_rad)
        as_yaw, as_heading = np.log((1 - adrift) * steered + adrift / (2 * np.pi))
        self._log_odds[round(course_rad / (2 * np.pi) * _COURSES) % _COURSES] = as_heading - as_yaw
        self._is_vouched = is_vouched
        to_decide = np.inf if is_vouched else _SURE
        needed = 0 if self.is_compass else to_decide
        self.is_compass = self._stated or bool(self._log_odds.sum() > needed)
        error_rad = abs(errors_rad[int(self.is_compass)])
        self.agrees = error_rad < _ODD_RAD
        self._odd_rad = 0.0 if self.agrees or speed_mps < _PLANING_MPS else error_rad

    def findings(self) -> list[Finding]:
        is_likely = self._log_odds.sum() > _LIKELY and (self._odd_rad or not self._is_vouched)
        if not self._stated and (self.is_compass or is_likely):
            verdict = (
                "is a compass heading, which is corrected"
                if self.is_compass
                else "may be a compass heading"
            )
            text = f"by the course made good, the boat's yaw {verdict}"
            return [Finding(f"yaw {verdict}", text, setting="yaw_is_compass_heading: true")]
        odd_deg = np.degrees(self._odd_rad)
        text = f"the boat's heading is {odd_deg:.0f} degrees from its course made good"
        return [Finding("heading", text)] if odd_deg else []
