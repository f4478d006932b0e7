"""Whether a track is a target: its log odds against clutter, as in Sittler's (1964) track score.

A measurement adds its log likelihood ratio against the local clutter. A missed detection lowers the
score.
"""

from math import exp, hypot, log

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.tracking.clutter import MEMORIES_S, USUAL_REVISIT_S
from seadet_ros.tracking.measurements import FAINTEST_MARGIN, MOST_MARGIN
from seadet_ros.tracking.sensors import SAME_LOOK_NS, Sensor
from seadet_ros.tracking.tracks import Track

_LOOK_NS = 9 * SECOND_NS // 10
"""Looks closer together than this share pulses, or a wave, and so are no new evidence."""
_LONGEST_LOOK_S = 5.0
"""One miss counts for no more time than this, however slowly the beam returns."""
_DISCOUNT, _MOST_GAIN = 2.5, 4.0
"""Real clutter persists from scan to scan, so each hit's gain is discounted and capped. A coherent
radar gets the discount back, since it has already tested how its echo persists."""
_TENTATIVE_ENDS, _ESTABLISHED_ENDS, _CEILING = -0.25, 0.5, 2.3
"""As multiples of `evidence_needed`: the scores at which tracks end, and the highest that one can reach."""
_HIDDEN = 0.55
"""The weight of a miss if land or another echo may hide the target, or if its plot is doubtful."""
_SMOOTHING = 0.15
"""The share of a track's usual strength, extent and Pd that each look replaces."""
_PD_RANGE = 0.3, 0.95
_CELL_M = 500.0
"""About how far a track goes before it has left its own measurements behind in the clutter map."""
_MOVED_ERRORS, _MOVED_DEPTHS = 8.0, 2.0
"""A track has moved once it has gone this many standard deviations of a measurement, and this many
times its echo's depth. Less will not do, since a coastal echo shifts as its parts fade in and out."""
_FASTEST_MPS = 40.0


class Existence:
    def __init__(self, evidence_needed: float) -> None:
        self.needed = evidence_needed

    def begin(self, track: Track, margin: float) -> None:
        """Set a new track's score. Most false alarms are just over the threshold, so a stronger plot
        scores more."""
        track.margin = min(max(margin, 0), MOST_MARGIN)
        track.evidence = track.margin / 2 - 0.5

    def see(self, track: Track, stamp_ns: int, gain: float = 0.0) -> None:
        track.heard_ns, track.unseen_s = max(track.heard_ns, stamp_ns), 0.0
        track.evidence = min(track.evidence + gain, _CEILING * self.needed)

    def hit(
        self,
        track: Track,
        stamp_ns: int,
        sensor: Sensor,
        gain: float,
        margin: float,
        extent_m: list[float],
        doubtful: bool,
    ) -> None:
        """Score a detection. Without coverage, the looks since the last one are assumed to be misses."""
        since_s = abs(stamp_ns - track.hit_ns) / SECOND_NS
        left = hypot(*track.mean[2:].tolist()) * since_s / _CELL_M
        (lately, long), (short_s, long_s) = track.counted, MEMORIES_S
        track.counted = (
            1 + lately * exp(-since_s / short_s - left),
            1 + long * exp(-since_s / long_s - left),
        )
        track.hit_ns = max(track.hit_ns, stamp_ns)
        if stamp_ns - track.looked_ns < _LOOK_NS:
            self.see(track, stamp_ns)
            return
        if track.near_land and track.established and not (track.bearing_ns or _has_moved(track)):
            return  # It was established before the land was mapped, so it is left to time out.
        if doubtful:
            _miss(track, stamp_ns, 1, _HIDDEN)
            return
        gain = min(gain - _DISCOUNT, _MOST_GAIN) + (_DISCOUNT if sensor.dwells else 0)
        if sensor.dwells and margin < 0:
            # This is a detection only because of earlier looks, which have already been counted.
            gain = min(gain, margin - FAINTEST_MARGIN)
        if not sensor.reports_looks(stamp_ns):
            looks = (stamp_ns - track.looked_ns) / SECOND_NS / USUAL_REVISIT_S
            gain += max(looks - 1, 0) * log(1 - track.pd)
        self.see(track, stamp_ns, gain)
        track.hits, track.looked_ns = track.hits + 1, stamp_ns
        track.pd += _SMOOTHING * (_PD_RANGE[1] - track.pd)
        if track.shared_ns != stamp_ns:
            share, (depth_m, width_m) = max(_SMOOTHING, 1 / track.hits), track.extent_m
            track.margin += share * (min(max(margin, 0), MOST_MARGIN) - track.margin)
            track.extent_m = (
                depth_m + share * (extent_m[0] - depth_m),
                width_m + share * (extent_m[1] - width_m),
            )

    def look(self, track: Track, stamp_ns: int, chance: float, near_land: bool) -> None:
        """Score a miss, unless this look detected the track. `chance` is the probability that it was in
        the beam."""
        track.near_land = near_land
        if track.looked_ns <= stamp_ns - _LOOK_NS and track.hit_ns < stamp_ns - SAME_LOOK_NS:
            passing = near_land and track.established and _is_under_way(track)
            hidden = passing or abs(track.shared_ns - stamp_ns) < SAME_LOOK_NS
            _miss(track, stamp_ns, chance, _HIDDEN if hidden else 1)

    def is_proven(self, track: Track) -> bool:
        if track.evidence < self.needed or track.speed_mps[0] > _FASTEST_MPS:
            return False
        return not track.near_land or (_is_under_way(track) and _has_moved(track))

    def is_lost(self, track: Track) -> bool:
        return track.evidence < self.needed * (
            _ESTABLISHED_ENDS if track.established else _TENTATIVE_ENDS
        )


def _miss(track: Track, stamp_ns: int, chance: float, weight: float) -> None:
    since_s = (stamp_ns - max(track.looked_ns, track.heard_ns)) / SECOND_NS
    track.evidence += log(1 - track.pd * chance * weight)
    track.unseen_s += weight * min(max(since_s, 0), _LONGEST_LOOK_S)
    track.pd += _SMOOTHING * chance * weight * (_PD_RANGE[0] - track.pd)
    track.looked_ns = stamp_ns


def _has_moved(track: Track) -> bool:
    """Near land, a stationary echo is probably land, so a track there must have moved to be a target."""
    moved = track.mean[:2] - track.first_position
    if hypot(*moved) < _MOVED_DEPTHS * track.extent_m[0]:
        return False
    return bool(moved @ np.linalg.solve(track.noise, moved) > _MOVED_ERRORS**2)


def _is_under_way(track: Track) -> bool:
    speed_mps, spread_mps = track.speed_mps
    return speed_mps > 3 * spread_mps
