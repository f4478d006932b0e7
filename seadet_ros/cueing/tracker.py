"""Kalman tracks of constant velocity, in the fixed frame, from radar plots."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from seadet_ros.assignment import assign
from seadet_ros.cueing.identity import Identity
from seadet_ros.frames import SECOND_NS
from seadet_ros.radar.plots import Plot
from seadet_ros.settings import Settings, setting

GATE = 13.8
"""The squared Mahalanobis distance that holds 99.9% of a track's own plots."""
MAX_TRACKS = 2000
_LOOK_NS = SECOND_NS
"""Plots closer together than this share pulses, or a wave, and so are no new evidence."""
_CLUTTER_RATE = 1e-3
_WINDOWS_PER_S = 2


@dataclass(frozen=True)
class TrackerSettings(Settings):
    acceleration_mps2: float = setting(0.3, "How hard targets manoeuvre.", "m/s^2", (0.001, 20))
    unknown_speed_mps: float = setting(
        6.0, "The spread of a new track's velocity.", "m/s", (0.1, 50)
    )
    evidence_needed: float = setting(
        12.0, "Log odds against clutter that establish a track.", "", (1, 100)
    )
    coast_s: float = setting(15.0, "A track ends this long after its last plot.", "s", (1, 600))


@dataclass(eq=False)
class Track:
    stamp_ns: int
    state: np.ndarray
    """x, y, and their rates."""
    covariance: np.ndarray
    plot_covariance: np.ndarray
    plotted_ns: int
    looked_ns: int
    evidence: float
    identity: Identity
    looks: int = 1
    id: int = 0
    """0 until it is established."""


class Tracker:
    def __init__(self, settings: TrackerSettings) -> None:
        self._settings = settings
        self._tracks: list[Track] = []
        self._ids = count(1)

    @property
    def established(self) -> list[Track]:
        return [track for track in self._tracks if track.id]

    def expire(self, now_ns: int) -> None:
        oldest_ns = now_ns - self._settings.coast_s * SECOND_NS
        self._tracks = [track for track in self._tracks if track.plotted_ns > oldest_ns]

    def predict(self, tracks: list[Track], stamp_ns: int) -> tuple[np.ndarray, np.ndarray]:
        """States (tracks, 4) and covariances (tracks, 4, 4) at that time, earlier or later."""
        dt = np.array([stamp_ns - track.stamp_ns for track in tracks]).reshape(-1, 1, 1) / SECOND_NS
        step = np.eye(4) + dt * np.eye(4, k=2)
        noise = np.abs(dt) * self._settings.acceleration_mps2**2 * (
            dt**2 / 3 * np.diag([1, 1, 0, 0])
            + dt / 2 * (np.eye(4, k=2) + np.eye(4, k=-2))
            + np.diag([0, 0, 1, 1])
        )  # fmt: skip
        states = np.reshape([track.state for track in tracks], (-1, 4, 1))
        covariances = np.reshape([track.covariance for track in tracks], (-1, 4, 4))
        return (step @ states)[..., 0], step @ covariances @ step.swapaxes(1, 2) + noise

    def add_plots(self, stamp_ns: int, plots: list[Plot]) -> None:
        """`plots` are in the fixed frame. Established tracks choose first."""
        self.expire(stamp_ns)
        if not plots:
            return
        tracks = list(self._tracks)
        distances, surprise = self._compare(tracks, stamp_ns, plots)
        costs = np.where(distances < GATE, surprise, np.inf)
        is_established = np.array([track.id > 0 for track in tracks], bool)
        for turn in (is_established, ~is_established):
            for row, column in assign(np.where(turn[:, None], costs, np.inf)):
                self._take(tracks[row], stamp_ns, plots[column], surprise[row, column])
                costs[:, column], distances[row, column] = np.inf, 0
        # A second plot hard by a track is more of the same object.
        for plot, nearest in zip(plots, distances.min(axis=0, initial=np.inf), strict=True):
            if nearest > GATE / 2 and len(self._tracks) < MAX_TRACKS:
                self._tracks.append(self._start(stamp_ns, plot))

    def correct(
        self, track: Track, stamp_ns: int, axes: np.ndarray, measured: np.ndarray, noise: np.ndarray
    ) -> None:
        """Use a measurement of position along `axes` (n, 2). It may be older than the track."""
        if stamp_ns > track.stamp_ns:
            (track.state,), (track.covariance,) = self.predict([track], stamp_ns)
            track.stamp_ns = stamp_ns
        dt = (stamp_ns - track.stamp_ns) / SECOND_NS
        observe = np.c_[axes, axes * dt]
        noise = noise + np.eye(len(axes)) * self._settings.acceleration_mps2**2 * abs(dt) ** 3 / 3
        spread = observe @ track.covariance @ observe.T + noise
        gain = np.linalg.solve(spread, observe @ track.covariance).T
        track.state = track.state + gain @ (measured - observe @ track.state)
        track.covariance = track.covariance - gain @ spread @ gain.T

    def _compare(
        self, tracks: list[Track], stamp_ns: int, plots: list[Plot]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Squared Mahalanobis distances (tracks, plots), and negative log likelihoods."""
        states, covariances = self.predict(tracks, stamp_ns)
        offsets = np.array([plot.position for plot in plots]) - states[:, None, :2]
        spread = covariances[:, None, :2, :2] + np.array([plot.covariance for plot in plots])
        xx, xy, yy = spread[..., 0, 0], spread[..., 0, 1], spread[..., 1, 1]
        x, y, determinant = offsets[..., 0], offsets[..., 1], xx * yy - xy**2
        distances = (yy * x**2 - 2 * xy * x * y + xx * y**2) / determinant
        return distances, (distances + np.log(determinant)) / 2 + np.log(2 * np.pi)

    def _start(self, stamp_ns: int, plot: Plot) -> Track:
        covariance = np.eye(4) * self._settings.unknown_speed_mps**2
        covariance[:2, :2] = plot.covariance
        state = np.r_[plot.position, 0, 0]
        return Track(
            stamp_ns,
            state,
            covariance,
            plot.covariance,
            stamp_ns,
            stamp_ns,
            _strength(plot),
            Identity(),
        )

    def _take(self, track: Track, stamp_ns: int, plot: Plot, surprise: float) -> None:
        self.correct(track, stamp_ns, np.eye(2), plot.position, plot.covariance)
        track.plot_covariance, track.plotted_ns = plot.covariance, max(stamp_ns, track.plotted_ns)
        if track.id or stamp_ns - track.looked_ns < _LOOK_NS:
            return
        # Against the plot stands the density of false alarms, over all the windows that went by.
        cell_m2 = 12 * np.sqrt(np.linalg.det(plot.covariance))
        chances = (stamp_ns - track.looked_ns) / SECOND_NS * _WINDOWS_PER_S
        track.evidence += _strength(plot) - surprise - np.log(_CLUTTER_RATE * chances / cell_m2)
        track.looks, track.looked_ns = track.looks + 1, stamp_ns
        if track.looks >= 3 and track.evidence >= self._settings.evidence_needed:
            track.id = next(self._ids)


def _strength(plot: Plot) -> float:
    """False alarms crowd just over the threshold. Capped, so that one spike is never enough."""
    return float(np.clip(plot.margin, 0, 5)) / 2 - 0.5
