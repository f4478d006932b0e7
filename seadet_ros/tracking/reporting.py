"""Tracks as they are published: at one time, with their closest approach and their place on the Earth."""

from cmath import phase
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.transforms import SECOND_NS, MissingTransformError, Pose
from seadet_ros.tracking.classes import UNKNOWN, kind_of
from seadet_ros.tracking.encounters import closest_approach
from seadet_ros.tracking.fusion import Fusion
from seadet_ros.tracking.measurements import RADAR
from seadet_ros.tracking.reports import SMALLEST_M, AisIdentity, DistantTracks, TrackReport, Tracks
from seadet_ros.tracking.tracks import Track
from seadet_ros.tracking.vessels import Vessel, bow_of

_RADAR_LATELY_NS, _CAMERA_LATELY_NS = 12 * SECOND_NS, 3 * SECOND_NS
"""A sensor is listed in a track's sources for this long after it last saw the track."""
_PLAINLY_MISSED = 20
"""A vessel is flagged `not_on_radar` after the radar has missed it in this many scans."""
_DISTANT_TURNS = 50
"""Each distant vessel is reported once in this many reports."""


class Reporter:
    def __init__(self, fusion: Fusion, own_ship: OwnShip) -> None:
        self._fusion, self._own_ship, self._turn = fusion, own_ship, 0

    def tracks(self, now_ns: int, view: tuple[Pose, float] | None) -> Tracks:
        tracks = self._fusion.established
        states, covariances = self._fusion.predict(tracks, now_ns)
        self._weigh_in_ais(tracks, states, covariances, now_ns)
        subjects = [(track, track.vessel) for track in tracks]
        pose, velocity_mps, reports = self._reports(subjects, states, covariances, now_ns)
        return Tracks(
            now_ns, self._own_ship.settings.fixed_frame, reports, pose, view, velocity_mps
        )

    def distant(self, now_ns: int) -> DistantTracks | None:
        traffic, self._turn = self._fusion.traffic, (self._turn + 1) % _DISTANT_TURNS
        due = [v for v in traffic.distant if v.id % _DISTANT_TURNS == self._turn and v.position]
        if not due:
            return None
        subjects = [(None, vessel) for vessel in due]
        *_, reports = self._reports(subjects, *traffic.estimates(due, now_ns), now_ns)
        return DistantTracks(now_ns, self._own_ship.settings.fixed_frame, reports)

    def _weigh_in_ais(
        self, tracks: list[Track], states: np.ndarray, covariances: np.ndarray, now_ns: int
    ) -> None:
        """Average the radar's and AIS's position and velocity, each weighted by its precision."""
        near = self._fusion.traffic.near
        by_ais = {
            row: near[vessel]
            for row, track in enumerate(tracks)
            if (vessel := track.vessel)
            and vessel.is_on_radar
            and vessel in near
            and not vessel.is_overdue(now_ns, 2)
        }
        if not by_ais:
            return
        rows = list(by_ais)
        theirs, their_covariances = self._fusion.predict(list(by_ais.values()), now_ns)
        ours, others = (
            each.diagonal(0, 1, 2).reshape(-1, 2, 2).sum(axis=2)
            for each in (covariances[rows], their_covariances)
        )
        shares = (ours / (ours + others)).repeat(2, axis=1)
        states[rows] += shares * (theirs - states[rows])
        kept, taken = (each[:, :, None] * each[:, None] for each in (1 - shares, shares))
        covariances[rows] = kept * covariances[rows] + taken * their_covariances

    def _reports(
        self,
        subjects: Sequence[tuple[Track | None, Vessel | None]],
        states: np.ndarray,
        covariances: np.ndarray,
        now_ns: int,
    ) -> tuple[Pose | None, np.ndarray, list[TrackReport]]:
        """Own ship's pose and velocity, and the report of each subject."""
        own_ship, pose = self._own_ship, None
        sea_level_m, approaches = own_ship.settings.waterline_m, np.full((2, len(states)), np.nan)
        velocity_mps = own_ship.velocity_mps(now_ns)
        with suppress(MissingTransformError):
            pose = own_ship.boat(now_ns)
            approaches[:] = closest_approach(
                states[:, :2] - pose.position[:2], states[:, 2:] - velocity_mps
            )
            sea_level_m += pose.position[2]
        positions, north_turn_rad = states[:, :3].copy(), own_ship.north_turn_rad
        positions[:, 2] = sea_level_m
        places = own_ship.earth.locate_all(states[:, :2])
        rows = zip(positions, states[:, 2:], covariances, places, *approaches.tolist(), strict=True)
        reports = [
            _report(track, vessel, now_ns, north_turn_rad, *row)
            for (track, vessel), row in zip(subjects, rows, strict=True)
        ]
        return pose, velocity_mps, reports


def _report(
    track: Track | None,
    vessel: Vessel | None,
    now_ns: int,
    north_turn_rad: float,
    position: np.ndarray,
    velocity_mps: np.ndarray,
    covariance: np.ndarray,
    location_deg: tuple[float, float] | None,
    cpa_m: float,
    tcpa_s: float,
) -> TrackReport:
    """AIS overrides the other sensors, but a camera's more specific class, such as "ferry", is kept."""
    id_, name, confidence, ranged, identity = 0, UNKNOWN, 0.0, True, None
    length_m, width_m, yaw_rad = track.hull(track.size_m) if track else (0.0, 0.0, 0.0)
    sources = _sources(track, vessel, now_ns)
    if track:
        id_, ranged = track.id, track.ranged
        if track.classification.votes:
            name, confidence = track.classification.name, track.classification.confidence
    if not ranged:
        cpa_m = tcpa_s = np.nan
    if vessel:
        id_, is_missed = id_ or vessel.id, vessel.missed_looks >= _PLAINLY_MISSED
        identity = AisIdentity(vessel.mmsi, vessel.name, vessel.ship_type, is_missed)
        if not (confidence and kind_of(name) == vessel.kind):
            name, confidence = vessel.kind, 1.0
        if vessel.length_m:
            length_m, width_m = float(vessel.length_m), float(sum(vessel.extent_m[2:]))
        if "ais" in sources and vessel.position and (bow := bow_of(vessel.position)):
            yaw_rad = phase(bow) - north_turn_rad
    return TrackReport(
        id_, name, confidence, position, velocity_mps, covariance, max(length_m, SMALLEST_M),
        location_deg, cpa_m, tcpa_s, ranged, max(width_m, SMALLEST_M), yaw_rad, sources, identity,
    )  # fmt: skip


def _sources(track: Track | None, vessel: Vessel | None, now_ns: int) -> str:
    sources = []
    if track and track.sensor and now_ns - max(track.hit_ns, track.shared_ns) < _RADAR_LATELY_NS:
        kind = track.sensor.partition(" ")[0]
        sources.append(RADAR if kind == "arpa" else kind)
    if vessel and not vessel.is_overdue(now_ns, 3):
        sources.append("ais")
    if track and now_ns - track.sighted_ns < _CAMERA_LATELY_NS:
        sources.append("camera")
    return "+".join(sources)
