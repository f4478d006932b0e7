"""Several tracks in one echo: two targets that radar cannot resolve, or one that has two tracks."""

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.tracking.association import GATE, Pairs
from seadet_ros.tracking.existence import are_one
from seadet_ros.tracking.sensors import SAME_LOOK_NS
from seadet_ros.tracking.tracks import Track

BEARING_LASTS_NS = 10 * SECOND_NS


def sharers(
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
