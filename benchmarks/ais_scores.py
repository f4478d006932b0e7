"""Tracks against the AIS vessels of a recording. Both are tables with the columns of tracks.csv."""

from collections import defaultdict

import numpy as np

from benchmarks.marks import KNOT_MPS
from seadet_ros.assignment import assign

HEADINGS = (
    *("Under way, held", "Ships, held", "Anchored, held at rest", "Ids a vessel"),
    *(
        "Speed error at 95%, kn",
        "Course error at 95%",
        "Brief tracks a minute",
        "Movers on no vessel",
    ),
)
SHIP_M, SETTLED_S, BRIEF_S = 100, 60, 30


def turn_deg(first, second):
    return np.abs((first - second + 180) % 360 - 180)


def pair_up(vessels, tracks):
    """Each vessel's track, by index. The gate allows for its length and a misaligned radar."""
    hull_m, ranges_m = np.nan_to_num(vessels["length_m"])[:, None] / 2, vessels["range_m"][:, None]
    deep = (tracks["range_m"] - ranges_m) / (120 + hull_m)
    wide_deg = 6 + np.degrees((40 + hull_m) / ranges_m)
    costs = (
        deep**2 + (turn_deg(tracks["bearing_deg"], vessels["bearing_deg"][:, None]) / wide_deg) ** 2
    )
    costs = costs.clip(max=1)
    return {row: column for row, column in assign(costs) if costs[row, column] < 1}


class Tally:
    """Of any number of runs, pooled."""

    def __init__(self):
        self._lists, self._brief, self._minutes = defaultdict(list), 0, 0.0

    def add(self, tracks, truth):
        lists, met_s, true_ids = self._lists, defaultdict(dict), set()
        for stamp_s in np.unique(truth["stamp_s"]):
            vessels = truth[truth["stamp_s"] == stamp_s]
            now = tracks[
                slice(*np.searchsorted(tracks["stamp_s"], stamp_s + np.array([-0.6, 0.6])))
            ]
            now = now[np.unique(now["id"], return_index=True)[1]]
            if (
                "mmsi" in now.dtype.names
            ):  # The truth lists only the vessels within the radar's range.
                now = now[np.isnan(now["mmsi"]) | np.isin(now["mmsi"], vessels["mmsi"])]
            paired = pair_up(vessels, now)
            true_ids.update(now["id"][list(paired.values())])
            spare = np.delete(now, list(paired.values()))
            lists["movers"].append((spare["speed_mps"] > 5 * KNOT_MPS).sum())
            for row in np.flatnonzero(vessels["painted"]):
                self._add_vessel(vessels[row], now[paired[row]] if row in paired else None, met_s)
        lists["ids"] += [len(ids) for ids in met_s.values()]
        self._minutes += np.ptp(truth["stamp_s"]) / 60
        true_ids.update(tracks["id"][tracks["mmsi"] > 0] if "mmsi" in tracks.dtype.names else ())
        for false_id in set(tracks["id"]) - true_ids:
            self._brief += np.ptp(tracks["stamp_s"][tracks["id"] == false_id]) < BRIEF_S

    def _add_vessel(self, vessel, track, met_s):
        lists, held, knots = self._lists, track is not None, vessel["speed_mps"] / KNOT_MPS
        if knots < 0.5 and vessel["in_open"]:
            lists["anchored"].append(held and track["speed_mps"] < 1.5 * KNOT_MPS)
        if knots < 3:
            return
        lists["held"].append(held)
        if vessel["length_m"] >= SHIP_M:
            lists["ships"].append(held)
        now_s = vessel["stamp_s"]
        if held and now_s - met_s[vessel["mmsi"]].setdefault(track["id"], now_s) >= SETTLED_S:
            lists["speed"].append(abs(track["speed_mps"] / KNOT_MPS - knots))
            lists["course"].append(turn_deg(track["course_deg"], vessel["course_deg"]))

    def figures(self):
        """In the order of HEADINGS."""
        of = {name: values or [np.nan] for name, values in self._lists.items()}
        of = defaultdict(lambda: [np.nan], of)
        return (
            *(np.mean(of[name]) for name in ("held", "ships", "anchored", "ids")),
            *(np.percentile(of[name], 95) for name in ("speed", "course")),
            self._brief / self._minutes,
            np.mean(of["movers"]),
        )
