"""Which track the one pod looks at."""

from dataclasses import dataclass

from seadet_ros.cueing.tracker import Track
from seadet_ros.frames import SECOND_NS
from seadet_ros.settings import Settings, setting


@dataclass(frozen=True)
class SchedulerSettings(Settings):
    dwell_s: float = setting(
        10.0, "How long the pod stays on one of several tracks.", "s", (0.5, 600)
    )


class Scheduler:
    """The operator's choice; else each track in turn, with those never looked at first.

    A track that has been named gives up the rest of its dwell to one that has not been looked at.
    """

    def __init__(self, settings: SchedulerSettings) -> None:
        self._dwell_ns = settings.dwell_s * SECOND_NS
        self._current = 0
        self._visited_ns: dict[int, int] = {}
        self.selected = 0

    def choose(self, now_ns: int, tracks: list[Track], ranges_m: list[float]) -> Track | None:
        by_id = {track.id: track for track in tracks}
        self._visited_ns = {id_: ns for id_, ns in self._visited_ns.items() if id_ in by_id}
        if self.selected in by_id:
            return by_id[self.selected]
        self.selected = 0
        if (current := by_id.get(self._current)) is not None:
            others_wait = len(self._visited_ns) < len(tracks)
            done = current.identity.confirmed and others_wait
            if not done and now_ns - self._visited_ns[current.id] < self._dwell_ns:
                return current
        if not tracks:
            return None
        turns = [self._visited_ns.get(track.id, -1) for track in tracks]
        *_, self._current = min(zip(turns, ranges_m, by_id, strict=True))
        self._visited_ns[self._current] = now_ns
        return by_id[self._current]
