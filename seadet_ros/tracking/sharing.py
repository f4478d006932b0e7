"""Several tracks in one echo: two targets that radar cannot resolve, or one that has two tracks."""

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.tracking.association import GATE, Pairs
from seadet_ros.tracking.filtering import BEARING_LASTS_NS
from seadet_ros.tracking.sensors import SAME_LOOK_NS
from seadet_ros.tracking.tracks import Track

_UNRESOLVED_NS, _RESOLVED_NS = 20 * SECOND_NS, 90 * SECOND_NS
"""Tracks that move alike and share an echo for `_UNRESOLVED_NS` are merged, unless a camera has told
them apart within `_RESOLVED_NS`."""


def find_shared(
    stamp_ns: int, tracks: list[Track], pairs: Pairs, taken: np.ndarray
) -> tuple[list[int], list[tuple[Track, Track]]]:
    """Looks for established tracks that lie in an echo that another has taken.

    Returns the indices of those pairs; and, apart from them, each duplicate with the echo's holder.
    """
    holders = dict(zip(pairs.columns[taken].tolist(), pairs.rows[taken].tolist(), strict=True))
    busy, shared, duplicates = set(holders.values()), [], []
    resolved = np.array([stamp_ns - track.resolved_ns < BEARING_LASTS_NS for track in tracks])
    within = np.flatnonzero(pairs.within | (resolved[pairs.rows] & (pairs.distances < GATE)))
    for index, row, column in zip(
        within.tolist(), pairs.rows[within].tolist(), pairs.columns[within].tolist(), strict=True
    ):
        if row in busy or column not in holders:
            continue
        track, holder = tracks[row], tracks[holders[column]]
        may_share = track.established and holder.established and not track.identity
        if not may_share or abs(stamp_ns - track.hit_ns) < SAME_LOOK_NS:
            continue
        busy.add(row)
        if _is_duplicate(track, holder, stamp_ns):
            duplicates.append((track, holder))
        else:
            shared.append(index)
            track.shared_ns = holder.shared_ns = stamp_ns
    return shared, duplicates


def _is_duplicate(track: Track, holder: Track, stamp_ns: int) -> bool:
    if (
        stamp_ns - track.hit_ns < _UNRESOLVED_NS
        or stamp_ns - min(track.resolved_ns, holder.resolved_ns) < _RESOLVED_NS
    ):
        return False
    change = track.mean[2:] - holder.mean[2:]
    spread = track.covariance[2:, 2:] + holder.covariance[2:, 2:]
    return bool(change @ np.linalg.solve(spread + np.eye(2), change) < GATE)
