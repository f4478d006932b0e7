"""The list of tracks, in the fixed frame: how each starts, is established and ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.settings.declaring import Settings, setting
from seadet_ros.tracking.association import GATE, Pairs, Scan, associate, candidates, weigh_pairs
from seadet_ros.tracking.existence import Existence
from seadet_ros.tracking.filtering import TrackFilter, take_velocity
from seadet_ros.tracking.measurements import MOST_MARGIN, Coverage
from seadet_ros.tracking.sensors import SAME_LOOK_NS, Sensor, exposures
from seadet_ros.tracking.sharing import find_shared
from seadet_ros.tracking.tracks import Track, TrackState, coarse_positions
from seadet_ros.tracking.updating import ScanUpdate

MAX_TRACKS = 2000
_LONGEST_WAIT_NS = 100 * SECOND_NS
"""The longest that a track waits for the beam to return to it."""
_IN_BEAM = 0.25
"""A look counts for a track that has this chance of having been in its arc."""
_ABSORBING = 0.5
"""An unassigned plot within a track's echo, and within this share of its gate, starts no new track."""


@dataclass(frozen=True)
class TrackerSettings(Settings):
    acceleration_mps2: float = setting(
        0.3,
        "The typical acceleration of a target. It scales the process noise of every motion model.",
        "m/s^2",
        (0.001, 20),
    )
    unknown_speed_mps: float = setting(
        6.0,
        "The standard deviation of a new track's velocity, before it is measured.",
        "m/s",
        (0.1, 50),
    )
    evidence_needed: float = setting(
        12.0,
        "The track score (log odds of target against clutter) at which a track is established. A "
        "higher value gives fewer false tracks, but reports targets later.",
        "",
        (1, 100),
    )
    coast_s: float = setting(
        45.0,
        "A track ends when the radar has looked for it for this long without detecting it.",
        "s",
        (1, 600),
    )
    first_coast_s: float = setting(
        30.0,
        "How long a new track may coast. The limit grows by a third of the time for which the "
        "track has been held, up to coast_s.",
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
        """Whether a tentative track may be only an echo of a known ship, and so must not be established
        yet."""
        self.filter = TrackFilter(settings.acceleration_mps2, settings.unknown_speed_mps)
        self.existence = Existence(settings.evidence_needed)
        self._sensors: dict[str, Sensor] = {}
        self._spare_ids: set[int] = set()
        """The ids below `last_id` that no track has had."""
        self._expired_ns = 0

    @property
    def established(self) -> list[Track]:
        return [track for track in self.tracks if track.established]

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
            has_number = track.identity.isdecimal() and len(track.identity) < 4
            number = int(track.identity) if has_number else 0
            track.id = number if number in self._spare_ids else max(number, self.last_id + 1)
            self._spare_ids = self._spare_ids.union(range(self.last_id + 1, track.id)) - {track.id}
            self.last_id = max(self.last_id, track.id)

    def end(self, tracks: Sequence[Track]) -> None:
        for track in tracks:
            track.state = TrackState.ENDED
        if tracks:
            self.tracks = [each for each in self.tracks if each.state is not TrackState.ENDED]

    def expire(self, now_ns: int) -> None:
        """End tracks that have coasted too long. A sensor with no recent coverage is assumed to look
        everywhere."""
        if abs(now_ns - self._expired_ns) < SECOND_NS // 2:
            return
        self._expired_ns, settings = now_ns, self._settings
        with_coverage = {
            name for name, sensor in self._sensors.items() if sensor.reports_looks(now_ns)
        }

        def is_over(track: Track) -> bool:
            waited_ns = now_ns - track.heard_ns
            held_s = (track.heard_ns - track.born_ns) / SECOND_NS if track.established else 0
            unseen_s = track.unseen_s if track.sensor in with_coverage else waited_ns / SECOND_NS
            limit_s = min(settings.coast_s, settings.first_coast_s + held_s / 3)
            return unseen_s >= limit_s or waited_ns > max(_LONGEST_WAIT_NS, limit_s * SECOND_NS)

        safe_ns = now_ns - round(min(settings.coast_s, settings.first_coast_s) * SECOND_NS)
        self.end([track for track in self.tracks if track.heard_ns <= safe_ns and is_over(track)])

    def predict(self, tracks: Sequence[Track], stamp_ns: int) -> tuple[np.ndarray, np.ndarray]:
        """Means (tracks, 4) and covariances (tracks, 4, 4) at that time, earlier or later."""
        return self.filter.predict(tracks, stamp_ns)

    def add_coverage(self, look: Coverage, origin: np.ndarray, sensor: str) -> None:
        """`look` is turned into the fixed frame. It may come before its measurements, or after."""
        source, acceleration_mps2 = self._sensor(sensor), self._settings.acceleration_mps2
        for settled, then in source.add_look(look, origin):
            tracks = [track for track in self.tracks if track.sensor == sensor]
            positions, errors_m = coarse_positions(tracks, settled.stamp_ns, acceleration_mps2)
            chances, near_land = exposures(settled, positions - then, errors_m)
            rows = np.flatnonzero(chances > _IN_BEAM)
            swept = [tracks[row] for row in rows.tolist()]
            depths_m = np.array([track.extent_m[0] for track in swept])
            near_land = near_land[rows] | source.borders_land(positions[rows] - then, depths_m)
            looks = zip(swept, chances[rows].tolist(), near_land.tolist(), strict=True)
            for track, chance, is_near_land in looks:
                self.existence.look(track, settled.stamp_ns, chance, is_near_land)
            self.end([track for track in swept if self.existence.is_lost(track)])

    def add_scan(self, stamp_ns: int, scan: Scan, sensor: str = "") -> list[Track | None]:
        """Returns the track that each measurement went to, or started."""
        self.expire(stamp_ns)
        source = self._sensor(sensor)
        owners: list[Track | None] = [None] * len(scan.margins)
        source.clutter.advance(stamp_ns, all_round=not source.reports_looks(stamp_ns))
        if not owners:
            return owners
        update = ScanUpdate(stamp_ns, scan, source, self.filter, self.existence)
        ranged, spare = [track for track in self.tracks if track.ranged], ~scan.doubtful
        tracks, rows, columns = candidates(
            ranged, stamp_ns, scan, sensor, self._settings.acceleration_mps2
        )
        if tracks:
            modes = self.filter.predict_modes(tracks, stamp_ns)
            pairs = weigh_pairs(tracks, modes, stamp_ns, scan, rows, columns)
            taken, gains = associate(tracks, stamp_ns, pairs, scan, source)
            for row, column in zip(rows[taken].tolist(), columns[taken].tolist(), strict=True):
                owners[column], spare[column] = tracks[row], False
            if len(taken):
                shared, duplicates = find_shared(stamp_ns, tracks, pairs, taken)
                update.correct(tracks, modes, pairs, taken, shared)
                update.add_hits(tracks, pairs, taken, gains)
                self._establish_proven(owners, scan, columns[taken].tolist())
                self._merge(duplicates)
            if not any(scan.identities):
                spare[columns[_are_absorbed(stamp_ns, tracks, pairs)]] = False
        source.clutter.add(scan.offsets, scan.margins)
        if new := np.flatnonzero(spare)[: max(MAX_TRACKS - len(self.tracks), 0)].tolist():
            for column, track in zip(new, update.start(new), strict=True):
                self.tracks.append(track)
                owners[column] = track
        for column in np.flatnonzero(np.isfinite(scan.velocities_mps[:, 0])).tolist():
            if owner := owners[column]:
                take_velocity(owner, scan.velocities_mps[column])
        return owners

    def _sensor(self, name: str) -> Sensor:
        if name not in self._sensors:
            self._sensors[name] = Sensor(name)
        return self._sensors[name]

    def _establish_proven(self, owners: list[Track | None], scan: Scan, columns: list[int]) -> None:
        """A track is proven by its own evidence, or by being a target that the sensor already tracks."""
        for column in columns:
            if (track := owners[column]) and not track.established:
                vouched = scan.identities[column] and scan.margins[column] > MOST_MARGIN - 0.01
                if vouched or (self.existence.is_proven(track) and not self.is_explained(track)):
                    self.establish(track)

    def _merge(self, duplicates: list[tuple[Track, Track]]) -> None:
        """End each duplicate. If it is the older track, the one that remains takes its id and class."""
        for track, holder in duplicates:
            if track.born_ns < holder.born_ns:
                holder.id, holder.born_ns = track.id, track.born_ns
                holder.classification = track.classification
        self.end([track for track, _ in duplicates])


def _are_absorbed(stamp_ns: int, tracks: list[Track], pairs: Pairs) -> np.ndarray:
    """For each pair, whether its measurement is one more echo of a target that this look has found."""
    found = np.array([t.established and abs(t.hit_ns - stamp_ns) < SAME_LOOK_NS for t in tracks])
    return pairs.within & found[pairs.rows] & (pairs.distances < _ABSORBING * GATE)
