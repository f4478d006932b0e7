"""A track: what is believed of one target."""

from cmath import rect
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from math import atan2, hypot, pi

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS, along_and_across
from seadet_ros.tracking.classes import Classification
from seadet_ros.tracking.clutter import MEMORIES_S
from seadet_ros.tracking.estimates import COVARIANCE, MEAN, Estimates
from seadet_ros.tracking.motion import Modes, usual_accelerations
from seadet_ros.tracking.vessels import VIRTUAL_AID, Vessel

_SMALL_CRAFT_M, _LEAST_AGILITY = 15.0, 0.1
"""A vessel longer than this accelerates less, in inverse proportion to its length, down to this share."""
_GLINT_GAIN, _STRAIGHT_NS = 0.2, 8 * SECOND_NS
"""The share of the glint estimate that each plot replaces, and the time over which a course is nearly
straight."""
_UNDER_WAY_MPS, _SLENDERNESS = 1.5, 5.0
"""A hull is about five times as long as it is wide."""


class TrackState(Enum):
    TENTATIVE = "tentative"
    """It may yet be clutter, and has no id."""
    ESTABLISHED = "established"
    ENDED = "ended"


_ESTABLISHED = TrackState.ESTABLISHED
"""Looking a member up in its enum is slow, and this one is compared in every loop over the tracks."""


@dataclass(eq=False)
class Track:
    born_ns: int
    stamp_ns: int
    """The time of its estimate."""
    heard_ns: int
    """When any sensor last saw it."""
    hit_ns: int
    """When it last had a measurement to itself."""
    looked_ns: int
    """When a look last counted for it or against it."""
    estimate: np.ndarray
    """Its filter's state, as one row of `Estimates`, so that those of many tracks are gathered quickly."""
    bias: np.ndarray
    """(2, 2): the covariance of the error that never averages out, such as a staring beam's."""
    noise: np.ndarray
    """(2, 2): the covariance of its last measurement."""
    first_position: np.ndarray
    """Where its first measurement lay."""
    state: TrackState = TrackState.TENTATIVE
    ranged: bool = True
    """False while only a camera has seen it, and its range is a guess."""
    id: int = 0
    sensor: str = ""
    """The sensor that last gave its range."""
    identity: str = ""
    """That sensor's own name for it."""
    classification: Classification = field(default_factory=Classification)
    vessel: Vessel | None = None
    """What AIS says of it."""

    evidence: float = 0.0
    """The log odds that it is a target and not clutter."""
    hits: int = 1
    shared_ns: int = 0
    """When it last shared an echo with another track."""
    resolved_ns: int = 0
    """When a camera last told it from its neighbours."""
    sighted_ns: int = 0
    """When a camera last saw it."""
    bearing_ns: int = 0
    """When a bearing last corrected it."""
    near_land: bool = False
    """Whether it lay next to land or behind it, when last looked at."""
    counted: tuple[float, ...] = (1.0,) * len(MEMORIES_S)
    """What its measurements had added to the clutter map by `hit_ns`."""
    pd: float = 0.7
    """The share of looks that have found it lately."""
    unseen_s: float = 0.0
    """For how long it has been looked for, in plain view, and not found."""
    margin: float = 0.0
    """Its measurements' usual strength."""
    extent_m: tuple[float, float] = (0.0, 0.0)
    """Its echo's usual depth and width."""
    azimuth_rad: float = 0.0
    """The azimuth of the line of sight along which that depth lies."""
    size_m: float = 0.0
    """Its size, as a camera sees it."""
    glint_m2: tuple[float, float] = (0.0, 0.0)
    """How much more its measurements scatter than their sensor says, in range and across."""
    recent_plots: tuple[tuple[int, complex], ...] = ()
    """Its last two measurements: when, and where."""

    def learn_glint(self, stamp_ns: int, place: complex, stated_m2: list[float]) -> None:
        """Estimate glint from how far the middle one of three plots lies from the line through the
        other two."""
        if (
            len(self.recent_plots) == 2
            and 0 < (span_ns := stamp_ns - self.recent_plots[0][0]) < _STRAIGHT_NS
        ):
            (first_ns, first), (middle_ns, middle) = self.recent_plots
            share = (middle_ns - first_ns) / span_ns
            off = (middle - first - share * (place - first)) * rect(1, -self.azimuth_rad)
            gain, scale = max(_GLINT_GAIN, 1 / self.hits), 1 + share**2 + (1 - share) ** 2
            along, across = self.glint_m2
            self.glint_m2 = (
                along + gain * (off.real**2 / scale - stated_m2[0] - along),
                across + gain * (off.imag**2 / scale - stated_m2[1] - across),
            )
        self.recent_plots = (*self.recent_plots[-1:], (stamp_ns, place))

    @property
    def mean(self) -> np.ndarray:
        """x, y, and their rates, over all the modes."""
        return self.estimate[MEAN]

    @property
    def covariance(self) -> np.ndarray:
        return self.estimate[COVARIANCE].reshape(4, 4)

    @property
    def established(self) -> bool:
        return self.state is _ESTABLISHED

    @property
    def is_visible(self) -> bool:
        return not (self.vessel and self.vessel.kind == VIRTUAL_AID)

    @property
    def agility(self) -> float:
        """The share of a small craft's acceleration that it can make."""
        depth_m = self.extent_m[0]
        return max(_SMALL_CRAFT_M / depth_m, _LEAST_AGILITY) if depth_m > _SMALL_CRAFT_M else 1.0

    def hull(self, least_m: float = 0.0) -> tuple[float, float, float]:
        """Its length, its width and the yaw of its length, by its echo. The length is at least `least_m`.

        One under way lies along its course. The beam hides what is narrow, so its width is a usual one.
        """
        (depth_m, width_m), (_, _, east, north) = self.extent_m, self.mean.tolist()
        if hypot(east, north) > _UNDER_WAY_MPS:
            length_m = max(hypot(depth_m, width_m), least_m)
            return length_m, length_m / _SLENDERNESS, atan2(north, east)
        width_m = max(width_m, least_m)
        if width_m > depth_m:
            return width_m, max(depth_m, width_m / _SLENDERNESS), self.azimuth_rad + pi / 2
        return depth_m, max(width_m, depth_m / _SLENDERNESS), self.azimuth_rad

    @property
    def speed_mps(self) -> tuple[float, float]:
        """Its speed along its course, and the standard deviation of that."""
        (x, y), ((xx, xy), (_, yy)) = self.mean[2:].tolist(), self.covariance[2:, 2:].tolist()
        speed_mps = hypot(x, y)
        variance = (x * x * xx + 2 * x * y * xy + y * y * yy) / speed_mps**2 if speed_mps else xx
        return speed_mps, abs(variance) ** 0.5


def estimates_of(tracks: Sequence[Track]) -> Estimates:
    return Estimates.stacked([track.estimate for track in tracks])


def stamps_of(tracks: Sequence[Track]) -> np.ndarray:
    return np.array([track.stamp_ns for track in tracks], np.int64)


def coarse_positions(
    tracks: Sequence[Track], stamp_ns: int, acceleration_mps2: float
) -> tuple[np.ndarray, np.ndarray]:
    """Where each is at that time, and an upper bound on its standard deviation. This is quick."""
    seconds = (stamp_ns - stamps_of(tracks)) / SECOND_NS
    return estimates_of(tracks).coarse_positions(seconds, acceleration_mps2)


def set_modes(tracks: Sequence[Track], stamps_ns: Sequence[int], modes: Modes) -> None:
    accelerations = usual_accelerations(modes) * [track.agility for track in tracks]
    rows = Estimates.of(modes, accelerations).rows
    for track, stamp_ns, row in zip(tracks, stamps_ns, rows, strict=True):
        track.stamp_ns, track.estimate = stamp_ns, row


def turn_about(tracks: Sequence[Track], origin: np.ndarray, turn_rad: float) -> None:
    """Rotate them anticlockwise, velocities and all, so that none of them seems to have moved."""
    if not tracks:
        return
    turn, (means, covariances, weights) = along_and_across(turn_rad).T, estimates_of(tracks).modes
    both, centre = np.kron(np.eye(2), turn), np.r_[origin, 0, 0]
    turned = Modes(centre + (means - centre) @ both.T, both @ covariances @ both.T, weights)
    set_modes(tracks, stamps_of(tracks).tolist(), turned)
    for track in tracks:
        track.first_position = origin + turn @ (track.first_position - origin)
        track.bias, track.noise = (turn @ each @ turn.T for each in (track.bias, track.noise))
        track.azimuth_rad += turn_rad


def shift(tracks: Sequence[Track], step_m: np.ndarray) -> None:
    """Move them with own ship, when its position in the fixed frame jumps."""
    if not tracks:
        return
    modes = estimates_of(tracks).modes
    moved = modes._replace(means=modes.means + np.r_[step_m, 0, 0])
    set_modes(tracks, stamps_of(tracks).tolist(), moved)
    for track in tracks:
        track.first_position, track.recent_plots = track.first_position + step_m, ()
