"""What the camera has made of a track."""

from dataclasses import dataclass, field

import numpy as np

from seadet_ros.camera.boxes import Box
from seadet_ros.frames import SECOND_NS

UNKNOWN = "unknown"
_CLEAR_PX = 24
"""A smaller box says that something is there, but little about what."""
_VOTES_NEEDED = 1.5
_FADE = 0.97
_IN_SIGHT_NS = 1.5 * SECOND_NS


@dataclass
class Identity:
    votes: dict[str, float] = field(default_factory=dict)
    name: str = UNKNOWN
    seen_ns: int | None = None
    offset_rad: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """Azimuth and elevation, from where radar puts the track to where the camera saw it."""
    size_m: float = 0.0

    @property
    def confirmed(self) -> bool:
        return self.name != UNKNOWN

    @property
    def confidence(self) -> float:
        return self.votes[self.name] / sum(self.votes.values()) if self.confirmed else 0.0

    def in_sight(self, now_ns: int) -> bool:
        return self.seen_ns is not None and now_ns - self.seen_ns < _IN_SIGHT_NS

    def add(self, stamp_ns: int, box: Box, offset_rad: np.ndarray, size_m: float) -> None:
        weight = 0.4 if self.in_sight(stamp_ns) else 1.0
        self.offset_rad = self.offset_rad + weight * (offset_rad - self.offset_rad)
        self.size_m += weight * (size_m - self.size_m)
        self.seen_ns = stamp_ns
        self.votes = {name: votes * _FADE for name, votes in self.votes.items()}
        clarity = min(1.0, box.size.max() / _CLEAR_PX) ** 2
        self.votes[box.name] = self.votes.get(box.name, 0.0) + box.score * clarity
        leader = max(self.votes, key=self.votes.__getitem__)
        if self.votes[leader] >= _VOTES_NEEDED:
            self.name = leader
