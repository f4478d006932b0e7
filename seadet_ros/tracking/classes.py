"""A track's class, from the camera's votes and the track's motion."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from seadet_ros.camera.boxes import Box

UNKNOWN = "unknown"
_CLEAR_PX = 24
"""A smaller box says that something is there, but little about what."""
_VOTES_NEEDED = 1.5
_FADE = 0.97
"""A class needs about three good boxes. Each new box multiplies the earlier votes by this factor."""
_UNDER_WAY_MPS, _FASTEST_TIDE_MPS = 1.5, 4.0
"""A moored buoy's measured speed stays under the first, and a drifting floater's under the second."""
_STILL_MPS, _BOAT_SIZED_M = 2.5, 3.5
"""A buoy or floater over this size is reported as one only once it is clearly slower than this speed."""
_USUAL_SIZES = {"vessel": (12.0, 1.0), "buoy": (1.5, 0.8), "floater": (0.7, 0.8)}
_ANY_SIZE = (4.0, 1.6)
"""Each size is a median length in metres, and the standard deviation of its logarithm."""
_OTHER_NAMES = {
    "vessel": "boat ship yacht sailboat motorboat speedboat ferry tanker trawler tug barge",
    "buoy": "mark marker beacon",
    "floater": "debris litter rubbish trash bottle drum barrel",
}
"""What users' own models call such things."""


@lru_cache(maxsize=1000)
def kind_of(name: str) -> str:
    """Our class for a name such as "Fishing_Boats" or "boat marker", by its last word that we know."""
    for word in reversed(re.findall("[a-z]+", name.lower())):
        for kind, others in _OTHER_NAMES.items():
            if word.removesuffix("s") in (kind, *others.split()):
                return kind
    return name


def size_deviations(name: str, size_m: np.ndarray | float) -> np.ndarray:
    """How many standard deviations this size is from the usual one for the class."""
    median_m, spread = _USUAL_SIZES.get(kind_of(name), _ANY_SIZE)
    return np.abs(np.log(size_m / median_m)) / spread


@dataclass
class Classification:
    votes: dict[str, float] = field(default_factory=dict)
    looks_like: str = UNKNOWN
    boat_sized: bool = False
    under_way: bool = False
    has_lain_still: bool = False

    @property
    def name(self) -> str:
        """Seen end on, a vessel looks much like a buoy, so the track's motion is taken into account."""
        if kind_of(self.looks_like) not in ("buoy", "floater"):
            return self.looks_like
        if self.under_way:
            return "vessel"
        return UNKNOWN if self.boat_sized and not self.has_lain_still else self.looks_like

    @property
    def confirmed(self) -> bool:
        return self.name != UNKNOWN

    @property
    def confidence(self) -> float:
        if not self.confirmed:
            return 0.0
        return sum(self.votes.get(name, 0) for name in {self.name, self.looks_like}) / sum(
            self.votes.values()
        )

    def add_speed(self, speed_mps: float, spread_mps: float) -> None:
        """With hysteresis: a track stays under way until it may be stationary or, for a floater, drifting."""
        drifts = kind_of(self.looks_like) == "floater" and not self.boat_sized
        least_mps = _FASTEST_TIDE_MPS if drifts else _UNDER_WAY_MPS
        if self.under_way:
            least_mps -= _UNDER_WAY_MPS
        self.under_way = speed_mps - 2 * spread_mps > least_mps
        self.has_lain_still |= speed_mps + spread_mps < _STILL_MPS

    def add(self, box: Box, size_m: float | None) -> None:
        """Add a box's vote. If radar gives the size, a class for which that size is unusual gets less
        weight."""
        self.votes = {name: votes * _FADE for name, votes in self.votes.items()}
        weight = box.score * min(1.0, box.size.max() / _CLEAR_PX) ** 2
        if size_m is not None:
            if not self.confirmed:
                self.boat_sized = size_m > _BOAT_SIZED_M
            weight *= float(np.clip(2.5 - size_deviations(box.name, size_m), 0.25, 1))
        self.votes[box.name] = self.votes.get(box.name, 0.0) + weight
        leader = max(self.votes, key=self.votes.__getitem__)
        if self.votes[leader] >= _VOTES_NEEDED and leader != self.looks_like:
            # Each class has its own limit of speed, so the next speed is judged afresh.
            self.looks_like, self.under_way = leader, False
