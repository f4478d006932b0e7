"""Kalman tracks of constant velocity, in the fixed frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum

import numpy as np
from scipy.spatial.distance import cdist

from seadet_ros.assignment import assign_pairs
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.settings.declaring import Settings, setting
from seadet_ros.tracking.classes import Classification
from seadet_ros.tracking.measurements import Measurement

GATE = 13.8
"""The squared Mahalanobis distance that holds 99.9% of a track's own plots."""
MAX_TRACKS = 2000
BEARING_LASTS_NS = 10 * SECOND_NS
_LOOK_NS = SECOND_NS
"""Plots closer together than this share pulses, or a wave, and so are no new evidence."""
_CLUTTER_RATE = 1e-3
_WINDOWS_PER_S = 2
_STEP, _POSITION, _VELOCITY = np.eye(4, k=2), np.diag([1, 1, 0, 0]), np.diag([0, 0, 1, 1])


@dataclass(frozen=True)
class TrackerSettings(Settings):
    acceleration_mps2: float = setting(0.3, "How hard targets manoeuvre.", "m/s^2", (0.001, 20))
    unknown_speed_mps: float = setting(
        6.0, "The spread of a new track's velocity.", "m/s", (0.1, 50)
    )
    evidence_needed: float = setting(
        12.0, "Log odds against clutter that establish a track.", "", (1, 100)
    )
    coast_s: float = setting(15.0, "A track ends this long after it was last seen.", "s", (1, 600))
    first_coast_s: float = setting(
        15.0,
        "The same, if less, for a new track. Once established, it earns more by lasting.",
        "s",
        (0.1, 600),
    )


class TrackState(Enum):
    TENTATIVE = "tentative"
    """It may yet be clutter, and has no id."""
    ESTABLISHED = "established"
    ENDED = "ended"


@dataclass(eq=False)
class Track:
    stamp_ns: int
    mean: np.ndarray
    """x, y, and their rates."""
    covariance: np.ndarray
    floor: np.ndarray
    """(2, 2): the error that repeats, as a staring beam's does, and so never averages out."""
    heard_ns: int
    """When any sensor last saw it."""
    looked_ns: int
    """When it last gained evidence, which it stops needing once established."""
    evidence: float = 0.0
    looks: int = 1
    state: TrackState = TrackState.TENTATIVE
    ranged: bool = True
    """False while only a camera has seen it, and its range is a guess."""
    id: int = 0
    alias: tuple[str, str] | None = None
    """A sensor, and its own name for this target."""
    classification: Classification = field(default_factory=Classification)
    size_m: float = 0.0
    bearing_ns: int = 0
    """When a bearing from a camera last corrected it."""

    @property
    def established(self) -> bool:
        return self.state is TrackState.ESTABLISHED

    @property
    def speed_mps(self) -> tuple[float, float]:
        """Along its course, and the standard deviation of that."""
        speed_mps = float(np.linalg.norm(self.mean[2:])) or 1e-9
        course = self.mean[2:] / speed_mps
        return speed_mps, float(np.sqrt(course @ self.covariance[2:, 2:] @ course))


class Tracker:
    """Holds every track. `earlier_id` gives a newly established one's id, or 0 for a new id."""

    def __init__(
        self,
        settings: TrackerSettings,
        earlier_id: Callable[[Track], int] = lambda _: 0,
        last_id: int = 0,
    ) -> None:
        self._settings, self._earlier_id = settings, earlier_id
        self.tracks: list[Track] = []
        self.last_id = last_id

    @property
    def established(self) -> list[Track]:
        return [track for track in self.tracks if track.established]

    @property
    def is_full(self) -> bool:
        return len(self.tracks) >= MAX_TRACKS

    def promising(self, since_ns: int) -> list[Track]:
        """Tentative tracks with a recent plot and some evidence, best first."""
        likely = [
            t
            for t in self.tracks
            if t.ranged and not t.established and t.evidence >= 0.5 and t.heard_ns > since_ns
        ]
        return sorted(likely, key=lambda track: -track.evidence)

    def establish(self, track: Track) -> None:
        track.id, track.state = self._earlier_id(track), TrackState.ESTABLISHED
        if not track.id:
            track.id = self.last_id = self.last_id + 1

    def end(self, tracks: Sequence[Track]) -> None:
        for track in tracks:
            track.state = TrackState.ENDED
        if tracks:
            self.tracks = [each for each in self.tracks if each.state is not TrackState.ENDED]

    def expire(self, now_ns: int) -> None:
        most_ns, first_ns = (
            seconds * SECOND_NS
            for seconds in (self._settings.coast_s, self._settings.first_coast_s)
        )
        self.end(
            [
                t
                for t in self.tracks
                if now_ns - t.heard_ns >= min(most_ns, first_ns + _earned_ns(t))
            ]
        )

    def start(self, stamp_ns: int, position: np.ndarray, covariance: np.ndarray) -> Track:
        """A track of unknown velocity."""
        whole = _VELOCITY * self._settings.unknown_speed_mps**2
        whole[:2, :2] = covariance
        return Track(stamp_ns, np.append(position, (0, 0)), whole, covariance, stamp_ns, stamp_ns)

    def predict(
        self, tracks: Sequence[Track], stamp_ns: int | np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """States (tracks, 4) and covariances (tracks, 4, 4) at that time, earlier or later."""
        dt = (stamp_ns - _stamps(tracks))[:, None, None] / SECOND_NS
        step = np.eye(4) + dt * _STEP
        noise = dt**2 / 3 * _POSITION + dt / 2 * (_STEP + _STEP.T) + _VELOCITY
        noise *= np.abs(dt) * self._settings.acceleration_mps2**2
        states = np.array([track.mean for track in tracks]).reshape(-1, 4, 1)
        covariances = np.array([track.covariance for track in tracks]).reshape(-1, 4, 4)
        return (step @ states)[..., 0], step @ covariances @ step.swapaxes(1, 2) + noise

    def correct(
        self,
        tracks: Sequence[Track],
        stamp_ns: int,
        axes: np.ndarray,
        measured: np.ndarray,
        noise: np.ndarray,
    ) -> None:
        """Use a measurement (tracks, n) of each position along `axes` (n, 2). It may be late."""
        stamps = np.maximum(_stamps(tracks), stamp_ns)
        states, covariances = self.predict(tracks, stamps)
        late_s = (stamps - stamp_ns)[:, None, None] / SECOND_NS
        observe = axes @ (np.eye(2, 4) - late_s * np.eye(2, 4, k=2))
        noise = noise + np.eye(len(axes)) * self._settings.acceleration_mps2**2 * late_s**3 / 3
        shared = observe @ covariances
        gains = np.linalg.solve(shared @ observe.swapaxes(1, 2) + noise, shared).swapaxes(1, 2)
        states += (gains @ (measured[..., None] - observe @ states[..., None]))[..., 0]
        covariances -= gains @ shared
        covariances = (covariances + covariances.swapaxes(1, 2)) / 2
        for track, *now in zip(tracks, stamps.tolist(), states, covariances, strict=True):
            track.stamp_ns, track.mean, track.covariance = now
            track.heard_ns = max(track.heard_ns, stamp_ns)

    def add_measurements(
        self,
        stamp_ns: int,
        plots: Sequence[Measurement],
        radar: np.ndarray | None = None,
        sensor: str = "",
    ) -> list[Track | None]:
        """Returns the track that each plot went to, or started.

        All is in the fixed frame. With the radar's place, errors of bearing run round it in arcs.
        """
        self.expire(stamp_ns)
        tracks = [track for track in self.tracks if track.ranged]
        owners = list[Track | None]([None] * len(plots))
        if not plots:
            return owners
        positions = np.array([plot.position for plot in plots])
        noises = np.array([plot.covariance for plot in plots])
        pairs = self._gate(tracks, stamp_ns, positions, noises, radar)
        aliases = [(sensor, plot.identity) if plot.identity else None for plot in plots]
        if any(aliases):  # What a sensor tells apart is never merged.
            theirs = (
                (tracks[row].alias, aliases[column]) for row, column in zip(*pairs[:2], strict=True)
            )
            allowed = np.array([None in both or both[0] == both[1] for both in theirs], bool)
            pairs = tuple(each[allowed] for each in pairs)
        rows, columns, distances, surprise, positions, noises = pairs

        # Established tracks choose first.
        is_established = np.array([track.established for track in tracks], bool)[rows]
        taken = np.zeros(0, int)
        for turn in (is_established, ~is_established):
            free = np.flatnonzero(turn & ~np.isin(columns, columns[taken]))
            taken = np.append(taken, free[assign_pairs(rows[free], columns[free], surprise[free])])
        if len(taken):
            fed, used = [tracks[row] for row in rows[taken]], columns[taken]
            self.correct(fed, stamp_ns, np.eye(2), positions[taken], noises[taken])
            for track, column, cost in zip(fed, used, surprise[taken].tolist(), strict=True):
                owners[column], track.alias = track, aliases[column] or track.alias
                self._weigh(track, stamp_ns, plots[column], cost)

        # A second plot hard by a track is more of the same object.
        near = set(columns[distances < GATE / 2].tolist())
        for column, plot in enumerate(plots):
            if owners[column] is None and column not in near and not self.is_full:
                track = owners[column] = self.start(stamp_ns, plot.position, plot.covariance)
                track.evidence, track.alias = _strength(plot), aliases[column]
                if plot.velocity_mps is not None:
                    track.mean[2:] = plot.velocity_mps
                self.tracks.append(track)
        return owners

    def _gate(
        self,
        tracks: list[Track],
        stamp_ns: int,
        positions: np.ndarray,
        noises: np.ndarray,
        radar: np.ndarray | None,
    ) -> tuple[np.ndarray, ...]:
        """The pairs of track and plot within the gate.

        With them come their squared Mahalanobis distances, negative log likelihoods, and the
        plot's position and covariance as that track should take them.
        """
        states, covariances = self.predict(tracks, stamp_ns)
        doubts = covariances[:, :2, :2]
        reach = GATE * (doubts.trace(axis1=1, axis2=2)[:, None] + noises.trace(axis1=1, axis2=2))
        rows, columns = np.nonzero(cdist(states[:, :2], positions, "sqeuclidean") < reach)
        expected, positions, noises = states[rows, :2], positions[columns], noises[columns]
        if radar is not None:
            positions, noises = _unbent(positions - radar, noises, expected - radar)
            positions += radar
        (x, y), spread = (positions - expected).T, doubts[rows] + noises
        xx, xy, yy = spread[:, 0, 0], spread[:, 0, 1], spread[:, 1, 1]
        determinant = xx * yy - xy**2
        distances = (yy * x**2 - 2 * xy * x * y + xx * y**2) / determinant
        surprise = (distances + np.log(determinant)) / 2 + np.log(2 * np.pi)
        pairs = (rows, columns, distances, surprise, positions, noises)
        return tuple(each[distances < GATE] for each in pairs)

    def _weigh(self, track: Track, stamp_ns: int, plot: Measurement, surprise: float) -> None:
        if not track.classification.votes:
            track.size_m += 0.3 * (plot.size_m - track.size_m)
        if stamp_ns - track.bearing_ns > BEARING_LASTS_NS:
            track.floor = plot.covariance
        if track.established or stamp_ns - track.looked_ns < _LOOK_NS:
            return
        # Against the plot stands the density of false alarms, over all the windows that went by.
        cell_m2 = 12 * np.sqrt(np.linalg.det(plot.covariance))
        chances = (stamp_ns - track.looked_ns) / SECOND_NS * _WINDOWS_PER_S
        track.evidence += _strength(plot) - surprise - np.log(_CLUTTER_RATE * chances / cell_m2)
        track.looks, track.looked_ns = track.looks + 1, stamp_ns
        if track.looks >= 3 and track.evidence >= self._settings.evidence_needed:
            self.establish(track)


def _unbent(
    plots: np.ndarray, noises: np.ndarray, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each plot's arc about the origin, laid straight along its tangent at the expected place."""
    seen, towards = plots @ (1, 1j), np.exp(1j * np.arctan2(expected[:, 1], expected[:, 0]))
    turns_rad = np.angle(seen / towards)
    straight = np.abs(seen) * towards * (1 + 1j * turns_rad)
    cos, sin = np.cos(turns_rad), np.sin(turns_rad)
    back = np.stack([cos, sin, -sin, cos], axis=1).reshape(-1, 2, 2)
    return np.stack([straight.real, straight.imag], axis=1), back @ noises @ back.swapaxes(1, 2)


def _stamps(tracks: Sequence[Track]) -> np.ndarray:
    return np.array([track.stamp_ns for track in tracks], np.int64)


def _earned_ns(track: Track) -> float:
    """A boat that has been held for long is more likely hidden than gone."""
    return (track.heard_ns - track.looked_ns) / 3 if track.established else 0


def _strength(plot: Measurement) -> float:
    """False alarms crowd just over the threshold. Capped, so that one spike is never enough."""
    return min(max(plot.margin, 0), 5) / 2 - 0.5
