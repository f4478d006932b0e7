"""The isolated still echoes of a recording, such as buoys, found from its raw video with hindsight."""

import cv2
import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS

CELL_M, SHOWN, CLEAR_M, DEEPEST_M, LAND_M = 20, 0.5, 250, 110, 600
"""A mark shows in half the turns, has no other such echo within 250 m, is no ship and is not behind land."""
KNOT_MPS = 1852 / 3600


def find_marks(spokes, boat):
    """(marks, 2): east and north of the log's first fix."""
    half = int(spokes.ranges_m.max() / CELL_M) + 50
    across = (np.arange(2 * half, dtype=np.float32) - half) * CELL_M
    starts = np.flatnonzero(np.diff(spokes.bearings_deg) < -180) + 1
    turns, lit = list(zip(starts[:-1:4], starts[1::4], strict=False)), 0
    for first, last in turns:
        stamps_ns = (spokes.times_s[[first, last]] * SECOND_NS).astype(np.int64)
        poses = [next(boat.readings(int(stamp_ns))).pose for stamp_ns in stamps_ns]
        headings_deg = np.linspace(
            *90 - np.degrees(np.unwrap([p.yaw_rad for p in poses])), last - first
        )
        picture = np.zeros((720, spokes.echoes.shape[1]), np.float32)
        rows = (2 * (spokes.bearings_deg[first:last] + headings_deg)).round().astype(int) % 720
        picture[rows] = spokes.echoes[first:last] > 0
        east, north = (across - np.float32(each) for each in poses[0].position[:2])
        ranges_m, bearings_deg = cv2.cartToPolar(
            *np.meshgrid(north, east, indexing="ij"), angleInDegrees=True
        )
        at_cells = ranges_m * np.float32(picture.shape[1] / spokes.ranges_m[first])
        lit = lit + cv2.remap(picture, at_cells, 2 * bearings_deg, cv2.INTER_NEAREST)
    steady = (lit / len(turns) > SHOWN).astype(np.uint8)
    grown = cv2.dilate(steady, np.ones((CLEAR_M // CELL_M + 1,) * 2, np.uint8))
    count, groups = cv2.connectedComponents(grown)
    marks, land, radar = [], np.zeros(steady.shape, bool), poses[0].position[:2]
    for group in range(1, count):
        cells = (groups == group) & (steady > 0)
        points = (np.argwhere(cells)[:, ::-1] - half) * CELL_M
        ranges_m = np.hypot(*(points - radar).T)
        land |= cells & (np.ptp(ranges_m) > LAND_M)
        if len(points) > 2 and np.ptp(ranges_m) < DEEPEST_M and ranges_m.min() > 300:
            marks.append(points.mean(axis=0))
    rays = (np.linspace(radar[None], marks, half) / CELL_M + half).round().astype(int)
    return np.array(marks)[~land[rays[..., 1], rays[..., 0]].any(axis=0)]


def score_marks(marks, stamps_s, ids, places, speeds_mps):
    """For each mark: the share of reports with a track on it under 1 kn, and how many ids it had."""
    rows = []
    for mark in marks:
        along = mark / np.hypot(*mark)
        offsets = places - mark
        near = (abs(offsets @ along) < 100) & (
            abs(offsets @ (along[::-1] * (-1, 1))) < 60 + 0.04 * np.hypot(*mark)
        )
        still = near & (speeds_mps < KNOT_MPS)
        rows.append((len(set(stamps_s[still])) / len(set(stamps_s)), len(set(ids[still]))))
    return np.array(rows)
