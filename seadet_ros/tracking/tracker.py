"""Measurements to tracks, in the fixed frame."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS, along_and_across, wrap
from seadet_ros.settings.declaring import Settings, setting
from seadet_ros.tracking import motion
from seadet_ros.tracking.association import (
    GATE,
    Pairs,
    Scan,
    centroids,
    choose,
    near_pairs,
    weigh_pairs,
)
from seadet_ros.tracking.bearings import TrackBearings, angles
from seadet_ros.tracking.existence import MOST_MARGIN, Existence, are_one, likelihood_ratios
from seadet_ros.tracking.measurements import Coverage, polar_covariances
from seadet_ros.tracking.sensors import SAME_LOOK_NS, Sensor, exposures
from seadet_ros.tracking.tracks import (
    Track,
    TrackState,
    modes_of,
    roughly,
    set_modes,
    sketches,
    stamps_of,
)

MAX_TRACKS = 2000
BEARING_LASTS_NS = 10 * SECOND_NS
BEARING_EVERY_NS = SECOND_NS // 2
"""Bearings closer together than this share their attitude error."""
_LONGEST_WAIT_NS = 100 * SECOND_NS
"""For a beam to return."""
_REPEATED_RAD, _REPEATED_M = np.radians(0.2), 1.0
"""The errors of own ship's heading and position, which no number of measurements removes."""
_OFF_CENTRE = 0.1
"""How far a hull's centre may lie from its echo's, as a share of its extent."""
_MERGED = 20.0
"""Times the covariance: an echo of two targets says only that each is somewhere within it."""
_ABSORBING = 0.5
"""A spare measurement within a track's echo, and this share of its gate, is more of that target."""
_FIRST_GLINT_M = 30.0
"""An echo with depth may be one part of a ship, and the next another: this far off, or its depth."""
_BEARING_GAIN = 1.0
"""The log odds that a camera's bearing adds."""
_AGREEING_NS = 3 * SECOND_NS
"""A bare bearing adds them only so soon after a plot."""
_REPORTED_MPS = 0.1
"""The error of a velocity that a sensor reports."""
_RENUMBERED = 100.0
"""The squared Mahalanobis distance past which a sensor has given an old name to a new target."""


@dataclass(frozen=True)
class TrackerSettings(Settings):
    acceleration_mps2: float = setting(
        0.3,
        "How hard targets usually accelerate. Each motion model has a multiple of it.",
        "m/s^2",
        (0.001, 20),
    )
    unknown_speed_mps: float = setting(
        6.0, "The usual spread of a new track's velocity.", "m/s", (0.1, 50)
    )
    evidence_needed: float = setting(
        12.0, "Log odds against clutter that establish a track.", "", (1, 100)
    )
    coast_s: float = setting(
        45.0, "A track ends once it has been looked for so long in vain.", "s", (1, 600)
    )
    first_coast_s: float = setting(
        30.0,
        "The same, if less, for a new track. It grows by a third of the time that a track is held.",
        "s",
        (0.1, 600),
    )


class Tracker:
    """Holds every track. `earlier_id` gives a newly established one's id, or 0 for a new id."""

    def __init__(
        self, settings: TrackerSettings, earlier_id: Callable[[Track], int] = lambda _: 0
    ) -> None:
        self._settings, self._earlier_id = settings, earlier_id
        self.tracks: list[Track] = []
        self.last_id = 0
        self.is_explained: Callable[[Track], bool] = lambda _: False
        """Whether a tentative track may be a mere echo of something known, and must wait."""
        self._existence = Existence(settings.evidence_needed)
        self._sensors: dict[str, Sensor] = defaultdict(Sensor)
        self._spare_ids: set[int] = set()
        """Those under `last_id` that no track has had."""
        self._expired_ns = 0

    @property
    def established(self) -> list[Track]:
        return [track for track in self.tracks if track.state is TrackState.ESTABLISHED]

    @property
    def is_full(self) -> bool:
        return len(self.tracks) >= MAX_TRACKS

    def promising(self, since_ns: int) -> list[Track]:
        """Tentative tracks with a recent measurement and some evidence, best first."""
        likely = [
            t
            for t in self.tracks
            if t.ranged and not t.established and t.evidence >= 0.5 and t.heard_ns > since_ns
        ]
        return sorted(likely, key=lambda track: -track.evidence)

    def new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def establish(self, track: Track, id_: int = 0) -> None:
        """An ARPA's target keeps its number as its id, unless a track has had that id."""
        track.id, track.state = id_ or self._earlier_id(track), TrackState.ESTABLISHED
        if track.ranged:
            track.evidence = max(track.evidence, self._settings.evidence_needed)
        if not track.id:
            number = (
                int(track.identity) if track.identity.isdecimal() and len(track.identity) < 4 else 0
            )
            track.id = number if number in self._spare_ids else max(number, self.last_id + 1)
            self._spare_ids = self._spare_ids.union(range(self.last_id + 1, track.id)) - {track.id}
            self.last_id = max(self.last_id, track.id)

    def end(self, tracks: Sequence[Track]) -> None:
        for track in tracks:
            track.state = TrackState.ENDED
        if tracks:
            self.tracks = [each for each in self.tracks if each.state is not TrackState.ENDED]

    def expire(self, now_ns: int) -> None:
        """A sensor that does not say where it looks, or has fallen silent, is taken to look everywhere."""
        if abs(now_ns - self._expired_ns) < SECOND_NS // 2:
            return
        self._expired_ns, settings = now_ns, self._settings
        patient = {name for name, sensor in self._sensors.items() if sensor.reports_looks(now_ns)}

        def is_over(track: Track) -> bool:
            waited_ns = now_ns - track.heard_ns
            held_s = (track.heard_ns - track.born_ns) / SECOND_NS if track.established else 0
            unseen_s = track.unseen_s if track.sensor in patient else waited_ns / SECOND_NS
            limit_s = min(settings.coast_s, settings.first_coast_s + held_s / 3)
            return unseen_s >= limit_s or waited_ns > max(_LONGEST_WAIT_NS, limit_s * SECOND_NS)

        self.end([t for t in self.tracks if now_ns - t.heard_ns > SECOND_NS // 10 and is_over(t)])

    def start(self, stamp_ns: int, positions: np.ndarray, covariances: np.ndarray) -> list[Track]:
        """Tracks of unknown velocity, which are not yet in the list."""
        modes = motion.first_modes(positions, covariances, self._settings.unknown_speed_mps)
        estimates = zip(
            map(motion.Modes, *modes),
            *(merged := modes.merged()),
            covariances,
            covariances,
            positions,
            sketches(*merged, 1.0),
            strict=True,
        )
        return [Track(stamp_ns, stamp_ns, stamp_ns, stamp_ns, stamp_ns, *e) for e in estimates]

    def predict(self, tracks: Sequence[Track], stamp_ns: int) -> tuple[np.ndarray, np.ndarray]:
        """Means (tracks, 4) and covariances (tracks, 4, 4) at that time, earlier or later."""
        return motion.extrapolate(
            np.array([track.mean for track in tracks]).reshape(-1, 4),
            np.array([track.covariance for track in tracks]).reshape(-1, 4, 4),
            (stamp_ns - stamps_of(tracks)) / SECOND_NS,
            self._settings.acceleration_mps2 * np.array([t.sketch[-1] for t in tracks]),
        )

    def correct(
        self,
        tracks: Sequence[Track],
        stamp_ns: int,
        axes: np.ndarray,
        measured: np.ndarray,
        noises: np.ndarray,
        predicted: motion.Modes | None = None,
    ) -> None:
        """Use a measurement (tracks, n) of each state along `axes` (n, 4). It may be late."""
        stamps_ns = np.maximum(stamps_of(tracks), stamp_ns)
        late_s = (stamps_ns - stamp_ns)[:, None, None] / SECOND_NS
        observe = axes @ (np.eye(4) - late_s * np.eye(4, k=2))
        noises = noises + np.eye(len(axes)) * self._settings.acceleration_mps2**2 * late_s**3 / 3
        modes = motion.update(
            predicted or self._modes_at(tracks, stamp_ns), observe, measured, noises
        )
        set_modes(tracks, stamps_ns.tolist(), modes)

    def see(self, track: Track, stamp_ns: int) -> None:
        self._existence.see(track, stamp_ns)

    def add_bearing(
        self, track: Track, stamp_ns: int, eye: np.ndarray, azimuth_rad: float, error_rad: float
    ) -> None:
        along, across = axes = along_and_across(azimuth_rad)
        if stamp_ns - track.bearing_ns > BEARING_LASTS_NS:
            # The step from radar's bearing to the camera's is no movement of the target.
            step = np.zeros((4, 4))
            step[:2, :2] = 4 * np.outer(across, across) * (across @ track.floor @ across)
            track.modes = track.modes._replace(covariances=track.modes.covariances + step)
        noise_m2 = self._correct_across(track, stamp_ns, eye, azimuth_rad, error_rad)
        track.floor = axes.T @ np.diag([along @ track.floor @ along, noise_m2]) @ axes
        self._existence.see(track, stamp_ns, _BEARING_GAIN)

    def add_bearings(
        self, stamp_ns: int, eye: np.ndarray, azimuths_rad: np.ndarray, error_rad: float
    ) -> None:
        """Of a sensor that gives nothing else. Each counts only if just one track lies on its line.

        Anything at all may lie along a line, so a bearing keeps no track alive by itself.
        """
        tracks = [t for t in self.tracks if t.ranged and t.hits > 1]
        means, covariances = self.predict(tracks, stamp_ns)
        lines = TrackBearings.to(np.c_[means[:, :2] - eye, 0 * means[:, 0]], covariances, error_rad)
        turns_rad = wrap(azimuths_rad - angles(lines.offsets)[:, :1])
        fits = np.abs(turns_rad) < 2 * lines.spreads_rad[:, :1]
        for row, column in np.argwhere(fits & (fits.sum(axis=0) == 1)):
            if (track := tracks[row]).bearing_ns < stamp_ns - BEARING_EVERY_NS:
                self._correct_across(track, stamp_ns, eye, azimuths_rad[column], error_rad)
                if stamp_ns - track.hit_ns < _AGREEING_NS:
                    self._existence.see(track, stamp_ns, _BEARING_GAIN)

    def _correct_across(
        self, track: Track, stamp_ns: int, eye: np.ndarray, azimuth_rad: float, error_rad: float
    ) -> float:
        """Returns the variance across the line, at the track's range."""
        along, across = along_and_across(azimuth_rad)
        noise_m2, axes = (
            (along @ (track.mean[:2] - eye) * error_rad) ** 2,
            np.r_[across, 0, 0][None],
        )
        self.correct(
            [track], stamp_ns, axes, np.array([[across @ eye]]), np.full((1, 1, 1), noise_m2)
        )
        track.bearing_ns = stamp_ns
        return float(noise_m2)

    def add_coverage(self, look: Coverage, origin: np.ndarray, sensor: str) -> None:
        """`look` is turned into the fixed frame. It may come before its measurements, or after."""
        for settled, then in self._sensors[sensor].add_look(look, origin):
            tracks = [track for track in self.tracks if track.sensor == sensor]
            positions, errors_m = roughly(
                tracks, settled.stamp_ns, self._settings.acceleration_mps2
            )
            chances, by_land = exposures(settled, positions - then, errors_m)
            for row in (rows := np.flatnonzero(chances > 0.25).tolist()):
                self._existence.look(
                    tracks[row], settled.stamp_ns, float(chances[row]), bool(by_land[row])
                )
            self.end([tracks[row] for row in rows if self._existence.is_lost(tracks[row])])

    def add_scan(self, stamp_ns: int, scan: Scan, sensor: str = "") -> list[Track | None]:
        """Returns the track that each measurement went to, or started."""
        self.expire(stamp_ns)
        source, owners = self._sensors[sensor], list[Track | None]([None] * len(scan.margins))
        source.clutter.advance(stamp_ns, all_round=not source.reports_looks(stamp_ns))
        if not owners:
            return owners
        cells, spare = source.clutter.cells(scan.offsets, scan.margins), ~scan.doubtful
        tracks, rows, columns = self._candidates(stamp_ns, scan, sensor)
        if tracks:
            modes = self._modes_at(tracks, stamp_ns)
            pairs = weigh_pairs(tracks, modes, stamp_ns, scan, rows, columns)
            clutter = source.clutter.densities(
                cells[:, columns], np.array([t.counted for t in tracks])[rows]
            )
            taken, gains = self._assign(stamp_ns, tracks, pairs, scan, clutter, sensor)
            for row, column in zip(rows[taken].tolist(), columns[taken].tolist(), strict=True):
                owners[column] = tracks[row]
            if len(taken):
                self._feed(stamp_ns, tracks, modes, pairs, taken, gains, scan, sensor)
            if not any(scan.identities):
                fed = np.array(
                    [t.established and abs(t.hit_ns - stamp_ns) < SAME_LOOK_NS for t in tracks]
                )
                spare[columns[pairs.within & fed[rows] & (pairs.distances < _ABSORBING * GATE)]] = (
                    False
                )
        source.clutter.add(cells)
        new = [column for column in np.flatnonzero(spare).tolist() if owners[column] is None]
        for column, track in self._begin(stamp_ns, scan, new, sensor).items():
            owners[column] = track
        for column in np.flatnonzero(np.isfinite(scan.velocities_mps[:, 0])).tolist():
            if owner := owners[column]:
                _take_velocity(owner, scan.velocities_mps[column])
        return owners

    def _begin(
        self, stamp_ns: int, scan: Scan, columns: list[int], sensor: str
    ) -> dict[int, Track]:
        """A tentative track on each of those measurements, while there is room."""
        if not (columns := columns[: max(MAX_TRACKS - len(self.tracks), 0)]):
            return {}
        tracks = self.start(stamp_ns, scan.positions[columns], scan.noises[columns])
        begun = dict(zip(columns, tracks, strict=True))
        for column, track in begun.items():
            track.sensor, track.identity = sensor, scan.identities[column]
            track.extent_m = tuple(scan.extents_m[column].tolist())
            track.glint_m2 = (min(track.extent_m[0], _FIRST_GLINT_M) ** 2, 0.0)
            self._existence.begin(track, float(scan.margins[column]))
        self.tracks += tracks
        return begun

    def _modes_at(self, tracks: Sequence[Track], stamp_ns: int) -> motion.Modes:
        """Those that are already later stay as they are."""
        seconds = np.maximum(stamp_ns - stamps_of(tracks), 0) / SECOND_NS
        agilities = np.array([track.agility for track in tracks])
        return motion.predict(
            modes_of(tracks), seconds, self._settings.acceleration_mps2, agilities
        )

    def _candidates(
        self, stamp_ns: int, scan: Scan, sensor: str
    ) -> tuple[list[Track], np.ndarray, np.ndarray]:
        """The tracks that lie near any measurement or are named by one, and the indices of those pairs."""
        tracks = [track for track in self.tracks if track.ranged]
        positions, errors_m = roughly(tracks, stamp_ns, self._settings.acceleration_mps2)
        if names := set(scan.identities) - {""}:
            errors_m[[t.identity in names and t.sensor == sensor for t in tracks]] += 500
        rows, columns = near_pairs(positions, errors_m, scan)
        near, rows = np.unique(rows, return_inverse=True)
        return [tracks[row] for row in near.tolist()], rows, columns

    def _assign(
        self,
        stamp_ns: int,
        tracks: list[Track],
        pairs: Pairs,
        scan: Scan,
        clutter: np.ndarray,
        sensor: str,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pairs taken, and their log likelihood ratios. Established tracks choose first."""
        source, rows = self._sensors[sensor], pairs.rows
        facts = [(t.pd, t.margin, t.established, abs(stamp_ns - t.hit_ns)) for t in tracks]
        pd, usual, established, waited_ns = np.array(facts, float)[rows].T
        gains = likelihood_ratios(pairs.densities, clutter, pd, scan.margins[pairs.columns], usual)
        fits = (pairs.distances < GATE) & (gains > np.log(1 - pd) - 1)
        if source.reports_looks(stamp_ns) and not source.dwells:
            fits &= waited_ns > SAME_LOOK_NS
        named = []
        if any(scan.identities):  # What a sensor tells apart is never merged.
            ours = np.array([t.identity if t.sensor == sensor else "" for t in tracks])[rows]
            theirs = np.array(scan.identities)[pairs.columns]
            named.append((ours == theirs) & (ours != "") & (pairs.distances < _RENUMBERED))
            fits &= (ours == "") | (theirs == "")
        taken = choose(pairs, gains, (*named, fits & (established > 0), fits & (established == 0)))
        return taken, gains[taken]

    def _feed(
        self,
        stamp_ns: int,
        tracks: list[Track],
        modes: motion.Modes,
        pairs: Pairs,
        taken: np.ndarray,
        gains: np.ndarray,
        scan: Scan,
        sensor: str,
    ) -> None:
        """Update the tracks that took measurements, and those that lie in the same echoes."""
        source, (sharing, doubles) = self._sensors[sensor], _sharers(stamp_ns, tracks, pairs, taken)
        used = np.append(taken, sharing).astype(int)
        rows, columns, noises = pairs.rows[used], pairs.columns[used], pairs.noises[used]
        fed, offsets = [tracks[row] for row in rows.tolist()], scan.offsets[columns]
        weighed = noises
        if sharing:
            weighed = np.where(
                np.isin(columns, pairs.columns[sharing])[:, None, None], _MERGED * noises, noises
            )
        self.correct(
            fed,
            stamp_ns,
            np.eye(2, 4),
            centroids(tracks, pairs, used, scan),
            weighed,
            modes.only(rows),
        )

        along_m = np.hypot(_REPEATED_M, _OFF_CENTRE * np.hypot(*scan.extents_m[columns].T))
        across_m = np.hypot(_REPEATED_RAD * np.hypot(*offsets.T), along_m)
        floors = noises if source.dwells else polar_covariances(offsets, along_m, across_m)
        azimuths_rad = np.arctan2(offsets[:, 1], offsets[:, 0])
        places, stated_m2 = (
            (scan.positions[columns] @ (1, 1j)).tolist(),
            pairs.stated_m2[used].tolist(),
        )
        facts = (each[columns].tolist() for each in (scan.margins, scan.extents_m, scan.doubtful))
        echoes = zip(fed, gains.tolist(), *facts, strict=False)
        for at, (track, gain, margin, extent_m, doubtful) in enumerate(echoes):
            if stamp_ns - track.bearing_ns > BEARING_LASTS_NS:
                track.floor = floors[at]
            identity = scan.identities[columns[at]]
            track.identity = identity or (track.identity if track.sensor == sensor else "")
            track.sensor, track.noise, track.azimuth_rad = (
                sensor,
                noises[at],
                float(azimuths_rad[at]),
            )
            track.learn_glint(stamp_ns, places[at], stated_m2[at])
            self._existence.hit(track, stamp_ns, gain, margin, extent_m, doubtful, source)
            vouched = identity and margin > MOST_MARGIN - 0.01
            if track.established:
                continue
            if vouched or (self._existence.is_proven(track) and not self.is_explained(track)):
                self.establish(track)
        for track, holder in doubles:
            if track.born_ns < holder.born_ns:
                holder.id, holder.born_ns, holder.classification = (
                    track.id,
                    track.born_ns,
                    track.classification,
                )
        self.end([track for track, _ in doubles])


def _sharers(
    stamp_ns: int, tracks: list[Track], pairs: Pairs, taken: np.ndarray
) -> tuple[list[int], list[tuple[Track, Track]]]:
    """The pairs of established tracks that lie in an echo that another took; and the doubles among them."""
    holders = dict(zip(pairs.columns[taken].tolist(), pairs.rows[taken].tolist(), strict=True))
    busy, sharing, doubles = set(holders.values()), [], []
    resolved = np.array([stamp_ns - track.resolved_ns < BEARING_LASTS_NS for track in tracks])
    within = np.flatnonzero(pairs.within | (resolved[pairs.rows] & (pairs.distances < GATE)))
    for index, row, column in zip(
        within.tolist(), pairs.rows[within].tolist(), pairs.columns[within].tolist(), strict=True
    ):
        if row in busy or column not in holders:
            continue
        track, holder = tracks[row], tracks[holders[column]]
        ours = track.established and holder.established and not track.identity
        if not ours or abs(stamp_ns - track.hit_ns) < SAME_LOOK_NS:
            continue
        busy.add(row)
        if are_one(track, holder, stamp_ns):
            doubles.append((track, holder))
        else:
            sharing.append(index)
            track.shared_ns = holder.shared_ns = stamp_ns
    return sharing, doubles


def _take_velocity(track: Track, velocity_mps: np.ndarray) -> None:
    """A sensor that reports a velocity has already filtered it, so it is kept as it is."""
    covariance = _REPORTED_MPS**2 * np.eye(4)
    covariance[:2, :2] = track.covariance[:2, :2]
    set_modes(
        [track],
        [track.stamp_ns],
        motion.steady_modes(np.r_[track.mean[:2], velocity_mps][None], covariance[None]),
    )
