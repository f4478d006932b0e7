"""Where the camera sees a track. The pod follows this, and not the track, while it lasts.

It is kept apart from the track because it includes the boresight and attitude errors, which cancel
when the pod is aimed by it, and because no radar plot must jolt the picture.
"""

from dataclasses import dataclass, field

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS

_LASTS_S = 2.5
_STEADY_RAD, _DRIFT_RAD_PER_S = np.radians([0.3, 0.6])


@dataclass
class Sighting:
    since_ns: int
    seen_ns: int
    point: np.ndarray
    """The middle of the box, at the track's range."""
    size_rad: float
    velocity_mps: np.ndarray = field(default_factory=lambda: np.zeros(3))
    frames: int = 1

    def age_s(self, now_ns: int) -> float:
        return (now_ns - self.seen_ns) / SECOND_NS

    def holds(self, now_ns: int) -> bool:
        """Whether the target was seen recently, and in more than one image. A single box may be a wave."""
        return self.frames > 1 and self.age_s(now_ns) < _LASTS_S

    def at(self, now_ns: int) -> np.ndarray:
        return self.point + self.velocity_mps * min(self.age_s(now_ns), 1.0)

    def spread_rad(self, now_ns: int) -> float:
        return float(np.hypot(_STEADY_RAD, _DRIFT_RAD_PER_S * min(self.age_s(now_ns), _LASTS_S)))

    def fits(self, stamp_ns: int, eye: np.ndarray, offset: np.ndarray, size_rad: float) -> bool:
        """Whether a box at `offset` from the eye can be the same thing."""
        expected = self.at(stamp_ns) - eye
        turn_rad = np.arctan2(np.linalg.norm(np.cross(expected, offset)), expected @ offset)
        near = turn_rad < 4 * self.spread_rad(stamp_ns) + size_rad
        return self.age_s(stamp_ns) < _LASTS_S and near and 0.5 < size_rad / self.size_rad < 2

    def follow(self, stamp_ns: int, eye: np.ndarray, offset: np.ndarray, size_rad: float) -> None:
        """An alpha-beta filter across the line of sight. `offset` runs from the eye to the box."""
        expected = self.at(stamp_ns) - eye
        expected *= np.linalg.norm(offset) / np.linalg.norm(expected)
        seconds = max(self.age_s(stamp_ns), 0.01)
        share = 1 - np.exp(-7 * seconds)
        self.point = eye + expected + share * (offset - expected)
        self.velocity_mps = self.velocity_mps + (offset - expected) * (1, 1, 0) * (
            0.4 * share**2 / seconds
        )
        self.size_rad += share * (size_rad - self.size_rad)
        self.seen_ns, self.frames = stamp_ns, self.frames + 1
