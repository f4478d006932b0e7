"""Tracks as they are published: at one time, with their closest approach and their place on the Earth."""

from contextlib import suppress

import numpy as np

from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.transforms import MissingTransformError, Pose
from seadet_ros.tracking.encounters import closest_approach
from seadet_ros.tracking.fusion import Fusion
from seadet_ros.tracking.reports import SMALLEST_M, TrackReport, Tracks
from seadet_ros.tracking.tracks import Track


def report(
    fusion: Fusion, own_ship: OwnShip, now_ns: int, view: tuple[Pose, float] | None
) -> Tracks:
    tracks = fusion.tracker.established
    states, covariances = fusion.predict(tracks, now_ns)
    sea_level_m, approaches = own_ship.settings.waterline_m, np.full((2, len(tracks)), np.nan)
    pose = None
    with suppress(MissingTransformError):
        pose = own_ship.boat(now_ns)
        boat = pose.position
        relative = states - (*boat[:2], *own_ship.velocity_mps(now_ns))
        approaches[:] = closest_approach(relative[:, :2], relative[:, 2:])
        approaches[:, [not track.ranged for track in tracks]] = np.nan
        sea_level_m += boat[2]
    places = own_ship.earth.locate_all(states[:, :2])
    positions = np.c_[states[:, :2], np.full(len(tracks), sea_level_m)]
    columns = zip(
        tracks, positions, states[:, 2:], covariances, places, *approaches.tolist(), strict=True
    )
    reports = [_report_of(*row) for row in columns]
    return Tracks(now_ns, own_ship.settings.fixed_frame, reports, pose, view)


def _report_of(
    track: Track,
    position: np.ndarray,
    velocity_mps: np.ndarray,
    covariance: np.ndarray,
    location_deg: tuple[float, float] | None,
    cpa_m: float,
    tcpa_s: float,
) -> TrackReport:
    (length_m, width_m, yaw_rad), named = track.hull, track.classification
    return TrackReport(
        track.id, named.name, named.confidence, position, velocity_mps, covariance, max(length_m, SMALLEST_M),
        location_deg, cpa_m, tcpa_s, track.ranged, max(width_m, SMALLEST_M), yaw_rad,
    )  # fmt: skip
