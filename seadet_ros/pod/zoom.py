"""The zoom of a camera whose calibration does not tell it."""

from collections import deque
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Box
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.pod.model import PodSettings

_SETTLED_NS, _STEADY = SECOND_NS // 2, 0.1
"""The zoom has settled once, over this time, its logarithm has changed by less than this."""
_TELLING = 0.4
"""The smallest change in the logarithm of the zoom that clearly shows in a box's size."""
_COMPARED_NS, _SAME_WAY_RAD = 4 * SECOND_NS, np.radians(3)
"""The best boxes of two images are taken to be one target if they are this close in time and direction."""
_VOTES, _MOST_VOTES = 3, 10
_PROBE_NS = 3 * SECOND_NS // 2


class Zoom(NamedTuple):
    factor: float


class _Look(NamedTuple):
    stamp_ns: int
    axis: np.ndarray
    log_zoom: float
    log_size: float


class ZoomState:
    """Many drivers publish one calibration at any zoom, and so does a camera with no zoom at all.

    The boxes tell the two apart, by whether they grow as the zoom is commanded.
    """

    def __init__(self, settings: PodSettings) -> None:
        self._settings = settings
        self._commands: deque[tuple[int, float, float]] = deque([(0, 0.0, 0.0)], maxlen=200)
        """When each was given, and the logarithms of the zoom then and of its goal."""
        self._looks: deque[_Look] = deque(maxlen=100)
        self._votes = self._unclaimed = self._probe_ns = 0

    @property
    def magnifies(self) -> bool:
        return self._votes >= _VOTES

    def command(self, now_ns: int, factor: float) -> None:
        settings, (last_ns, last, goal) = self._settings, self._commands[-1]
        reach = np.log(settings.max_zoom) / settings.zoom_s * (now_ns - last_ns) / SECOND_NS
        reached = last + np.clip(goal - last, -reach, reach)
        self._commands.append((now_ns, reached, np.log(max(factor, 1))))

    def factor(self, stamp_ns: float) -> float:
        """The zoom at that time, for a camera that follows its commands with no lag."""
        times_ns, zooms, goals = np.transpose(self._commands)
        settled_ns = times_ns[-1] + self._settings.zoom_s * SECOND_NS
        return float(np.exp(np.interp(stamp_ns, [*times_ns, settled_ns], [*zooms, goals[-1]])))

    def probed(self, now_ns: int, factor: float) -> float:
        """The zoom to command. It is halved for a moment if that would show whether the camera zooms."""
        return max(factor / 2, 1) if 0 <= now_ns - self._probe_ns < _PROBE_NS else factor

    def add_look(self, stamp_ns: int, axis: np.ndarray, box: Box, is_claimed: bool) -> None:
        """The best box of an image, and whether it went to a radar track. `stamp_ns` is less the lag."""
        log_zoom, before = np.log([self.factor(stamp_ns - ago_ns) for ago_ns in (0, _SETTLED_NS)])
        if abs(log_zoom - before) > _STEADY:
            return
        look = _Look(stamp_ns, axis, log_zoom, np.log(max(box.size.max(), 1)))
        for other in reversed(self._looks):
            change = log_zoom - other.log_zoom
            is_near = np.linalg.norm(axis - other.axis) < _SAME_WAY_RAD
            if abs(change) > _TELLING and is_near and stamp_ns - other.stamp_ns < _COMPARED_NS:
                growth = (look.log_size - other.log_size) / change
                vote = int(0.6 < growth < 1.6) - int(abs(growth) < 0.3)
                self._votes = int(np.clip(self._votes + vote, -_MOST_VOTES, _MOST_VOTES))
                break
        self._looks.append(look)
        self._unclaimed = 0 if is_claimed else self._unclaimed + 1
        is_open = abs(self._votes) < _VOTES and stamp_ns - self._probe_ns > _COMPARED_NS
        if is_open and self._unclaimed >= _VOTES and log_zoom > _TELLING:
            self._probe_ns = stamp_ns
