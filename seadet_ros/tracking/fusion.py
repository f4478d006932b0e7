"""Radar plots, AIS, camera boxes and laser ranges, each at its own time, to one list of tracks."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Box, Boxes
from seadet_ros.camera.lens import Lens
from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.transforms import SECOND_NS, along_and_across
from seadet_ros.settings.declaring import Settings, group, setting
from seadet_ros.tracking.association import GATE, Scan
from seadet_ros.tracking.bearings import BoxBearings, TrackBearings, direction
from seadet_ros.tracking.camera_tracks import CameraTracks, guess_place
from seadet_ros.tracking.cameras import Camera, Cameras
from seadet_ros.tracking.classes import size_deviations
from seadet_ros.tracking.filtering import BEARING_EVERY_NS
from seadet_ros.tracking.measurements import RADAR, Coverage, Measurements
from seadet_ros.tracking.sightings import Sighting
from seadet_ros.tracking.tracker import Tracker, TrackerSettings
from seadet_ros.tracking.tracks import Track, turn_about
from seadet_ros.tracking.traffic import Traffic, TrafficSettings

_LASER_NOISE_M = 2.0
_LASER_RUN, _LASER_RUN_S, _CLOSING_MPS = 3, 5.0, 15.0
"""Laser readings are of one target if this many come within this time, and change no faster than this."""
_PROMISE_NS = 5 * SECOND_NS
"""The pod may look at a tentative track for this long after its last plot."""
_PROOF_FRAMES = 5
"""A tentative track is established once it has had a box in this many images."""
_BEARING_GAIN = 1.0
"""The log odds that a camera's bearing adds."""


@dataclass(frozen=True)
class FusionSettings(Settings):
    tracker: TrackerSettings = group(TrackerSettings)
    traffic: TrafficSettings = group(TrafficSettings)
    radar_offset_deg: float = setting(
        0.0,
        "A correction to the radar's bearings. It is positive if targets really lie to the left "
        "of their plots.",
        "deg",
        (-180, 180),
    )
    camera_tracks: bool = setting(True, "Report targets that only a camera sees.")
    camera_track_score: float = setting(
        0.55,
        "The lowest score at which a bounding box can start a camera-only track or support a "
        "tentative one.",
        "",
        (0, 1),
    )


class LaserRange(NamedTuple):
    stamp_ns: int
    range_m: float


class Fusion:
    def __init__(self, settings: FusionSettings, own_ship: OwnShip, cameras: Cameras) -> None:
        self._settings, self._own_ship = settings, own_ship
        self.tracker = Tracker(settings.tracker, lambda track: self._camera_tracks.hand_over(track))
        self._camera_tracks = CameraTracks(self.tracker, cameras)
        self.traffic = Traffic(settings.traffic, own_ship, self.tracker)
        self._radar_origin = np.zeros(2)
        self.tracker.is_explained = lambda track: self.traffic.is_echo_of_ship(
            track, self._radar_origin
        )
        self._lasers: deque[LaserRange] = deque(maxlen=_LASER_RUN + 1)

    @property
    def established(self) -> list[Track]:
        return self.tracker.established + self.traffic.tracks

    def advance(self, now_ns: int, selected: int) -> None:
        """End old tracks and update AIS. If the radar's bearing offset changes, its tracks are rotated
        to match."""
        self.tracker.expire(now_ns)
        offset_rad = self.traffic.offset.offset_rad
        self.traffic.update(now_ns, selected)
        if turn_rad := self.traffic.offset.offset_rad - offset_rad:
            turn_about([t for t in self.tracker.tracks if t.sensor], self._radar_origin, turn_rad)

    def promising(self, now_ns: int) -> list[Track]:
        """Tentative tracks worth a look: the camera can confirm in a second what radar may not in ten."""
        return self.tracker.promising(now_ns - _PROMISE_NS)

    def predict(self, tracks: Sequence[Track], stamp_ns: int) -> tuple[np.ndarray, np.ndarray]:
        """States and covariances, with the errors that do not average out."""
        states, covariances = self.tracker.predict(tracks, stamp_ns)
        covariances[:, :2, :2] += np.array([track.bias for track in tracks]).reshape(-1, 2, 2)
        return states, covariances

    def bearings(
        self,
        tracks: Sequence[Track],
        stamp_ns: int,
        eye: np.ndarray,
        sea_level_m: float,
        error_rad: float,
    ) -> TrackBearings:
        states, covariances = self.predict(tracks, stamp_ns)
        offsets = states[:, :3] - eye
        offsets[:, 2] = sea_level_m - eye[2]
        return TrackBearings.to(offsets, covariances, error_rad)

    def add_measurements(self, found: Measurements) -> list[Track | None]:
        """Returns the track that each went to."""
        origin, turn, measurements = None, np.eye(2), found.measurements
        if measurements:
            origin, turn = self.radar(found.frame_id, found.stamp_ns)
        scan = Scan.of(measurements).placed(origin, turn)
        if origin is not None and self.traffic.near:
            self._radar_origin = origin
            self.traffic.add_plots(found.stamp_ns, origin, scan.offsets[~scan.doubtful])
        owners = self.tracker.add_scan(found.stamp_ns, scan, f"{found.sensor} {found.frame_id}")
        for track in owners:
            if track and track.classification.votes:
                track.classification.add_speed(*track.speed_mps)
        return owners

    def add_coverage(self, look: Coverage) -> None:
        origin, turn = self.radar(look.frame_id, look.stamp_ns)
        first_rad = look.first_rad + np.arctan2(turn[1, 0], turn[0, 0])
        look = replace(look, first_rad=first_rad)
        self.tracker.add_coverage(look, origin, f"{RADAR} {look.frame_id}")
        if self.traffic.near:
            self.traffic.add_coverage(look, origin)

    def radar(self, frame: str, stamp_ns: int) -> tuple[np.ndarray, np.ndarray]:
        """The radar's position and rotation (2, 2). Roll and pitch do not move what lies on the water."""
        radar = self._own_ship.pose(self._own_ship.radar_frame(frame), stamp_ns)
        heading_rad = radar.yaw_rad + np.radians(self._settings.radar_offset_deg)
        return radar.position[:2], along_and_across(heading_rad + self.traffic.offset.offset_rad).T

    def add_boxes(
        self, found: Boxes, lens: Lens, camera: Camera, watched: Track | None
    ) -> list[Box]:
        """Use the latest image's boxes. Returns those of established tracks, with the tracks' ids."""
        self._camera_tracks.next_frame(camera)
        if not found.boxes:
            return []
        stamp_ns = found.stamp_ns
        seen = BoxBearings.of(stamp_ns, found.boxes, lens, camera.pose)
        strong = np.array([box.score for box in found.boxes]) >= self._settings.camera_track_score
        owners, hidden_m = self._give_to_established(camera, seen, strong, watched)
        for index, track in owners.items():
            # Waves that are boxed now and then, one beside the next, would walk the track away.
            steady = (
                track in camera.sightings and camera.sightings[track].seen_ns == camera.earlier_ns
            )
            if self._see(camera, track, seen, index).holds(stamp_ns) and steady:
                track.resolved_ns = stamp_ns
                if stamp_ns - track.bearing_ns >= BEARING_EVERY_NS:
                    line = seen.eye[:2], seen.centres_rad[index, 0], camera.settings.error_rad
                    self.tracker.filter.add_bearing(track, stamp_ns, *line)
                    self.tracker.existence.see(track, stamp_ns, _BEARING_GAIN)
        owners |= self._give_to_promising(camera, seen, _spare(strong, owners), hidden_m)
        if self._settings.camera_tracks:
            owners |= self._give_to_camera_tracks(camera, seen, strong, owners)
        return [replace(found.boxes[at], id=t.id) for at, t in owners.items() if t.established]

    def _give_to_established(
        self, camera: Camera, seen: BoxBearings, strong: np.ndarray, watched: Track | None
    ) -> tuple[dict[int, Track], np.ndarray]:
        """Tracks that should be in view are matched first, and only they can take low-scoring boxes.

        Returns the track for each matched box and, for every box, the range beyond which a hull blocks
        the view.
        """
        tracks = [track for track in self.established if track.is_visible and track.ranged]
        if not tracks:
            return {}, np.full(len(strong), np.inf)
        lines, axis = self._lines(camera, seen, tracks), camera.pose.rotation[:, 2]
        hidden_m = seen.hidden_beyond_m(tracks, lines)
        in_sight = lines.ranges_m[:, None] <= hidden_m
        shown = lines.offsets @ axis > lines.ranges_m * np.cos(camera.field_rad / 2)
        shown[[track is watched for track in tracks]] = True
        owners = seen.match(tracks, camera.sightings, lines, in_sight & shown[:, None])
        others = in_sight & ~shown[:, None] & _spare(strong, owners)
        return owners | seen.match(tracks, camera.sightings, lines, others), hidden_m

    def _give_to_promising(
        self, camera: Camera, seen: BoxBearings, spare: np.ndarray, hidden_m: np.ndarray
    ) -> dict[int, Track]:
        owners = self._match(camera, seen, self.promising(seen.stamp_ns), spare, hidden_m)
        for index, track in owners.items():
            if self._see(camera, track, seen, index).frames >= _PROOF_FRAMES:
                self.tracker.establish(track)
        return owners

    def _give_to_camera_tracks(
        self, camera: Camera, seen: BoxBearings, strong: np.ndarray, taken: dict[int, Track]
    ) -> dict[int, Track]:
        """A camera-only track whose box has gone to a radar track is a duplicate of that track, and ends."""
        height_m, owners = seen.eye[2] - self._own_ship.sea_level_m(seen.stamp_ns), {}
        matches = self._match(camera, seen, self._camera_tracks.tracks, strong)
        for index in np.flatnonzero(strong).tolist():
            if index not in taken and not any(seen.is_part(index, whole) for whole in taken):
                place = guess_place(seen, index, height_m, camera.settings.error_rad)
                owners[index] = self._camera_tracks.place(matches.get(index), seen.stamp_ns, *place)
                self._see(camera, owners[index], seen, index)
                self._camera_tracks.split(owners[index], seen, index, list(taken.values()))
            elif index in matches and index in taken and taken[index].established:
                self.tracker.end([matches[index]])
        return owners

    def _match(
        self,
        camera: Camera,
        seen: BoxBearings,
        tracks: list[Track],
        free: np.ndarray,
        hidden_m: np.ndarray | float = np.inf,
    ) -> dict[int, Track]:
        if not (tracks and free.any()):
            return {}
        lines = self._lines(camera, seen, tracks)
        return seen.match(
            tracks, camera.sightings, lines, free & (lines.ranges_m[:, None] <= hidden_m)
        )

    def _lines(self, camera: Camera, seen: BoxBearings, tracks: list[Track]) -> TrackBearings:
        sea_level_m = self._own_ship.sea_level_m(seen.stamp_ns)
        return self.bearings(
            tracks, seen.stamp_ns, seen.eye, sea_level_m, camera.settings.error_rad
        )

    def add_range(self, laser: LaserRange, track: Track, pod: np.ndarray) -> None:
        """Correct a track by a laser range. One outside the track's gate has hit a wave or another object.

        Almost any range fits a camera-only track, so there several readings must agree, and suit the
        box's size.
        """
        self._lasers.append(laser)
        if not track.ranged and not self._is_steady(laser, track, pod):
            return
        (state,), (covariance,) = self.predict([track], laser.stamp_ns)
        offset = state[:2] - pod[:2]
        along, noise_m2 = along_and_across(np.arctan2(offset[1], offset[0]))[0], _LASER_NOISE_M**2
        variance_m2 = along @ covariance[:2, :2] @ along + noise_m2
        if (laser.range_m - np.linalg.norm(offset)) ** 2 < GATE * variance_m2:
            measured_m = along @ pod[:2] + laser.range_m
            self.tracker.filter.correct_along(track, laser.stamp_ns, along, measured_m, noise_m2)
            self.tracker.existence.see(track, laser.stamp_ns)
            track.ranged = True

    def _is_steady(self, laser: LaserRange, track: Track, pod: np.ndarray) -> bool:
        agreeing = sum(
            abs(other.range_m - laser.range_m) < 3 * _LASER_NOISE_M + _CLOSING_MPS * seconds
            for other in self._lasers
            if 0 <= (seconds := (laser.stamp_ns - other.stamp_ns) / SECOND_NS) < _LASER_RUN_S
        )
        size_m = track.size_m * laser.range_m / max(np.hypot(*(track.mean[:2] - pod[:2])), 1)
        return agreeing >= _LASER_RUN and bool(
            size_deviations(track.classification.looks_like, size_m) < 2.5
        )

    def _see(self, camera: Camera, track: Track, seen: BoxBearings, index: int) -> Sighting:
        stamp_ns, size_rad = seen.stamp_ns, float(seen.sizes_rad[index])
        (state,), _ = self.tracker.predict([track], stamp_ns)
        range_m = max(float(np.linalg.norm(state[:2] - seen.eye[:2])), 1.0)
        offset = range_m * direction(*seen.centres_rad[index])
        sighting = camera.sightings.get(track)
        if sighting and sighting.fits(stamp_ns, seen.eye, offset, size_rad):
            sighting.follow(stamp_ns, seen.eye, offset, size_rad)
        else:
            sighting = camera.sightings[track] = Sighting(
                stamp_ns, stamp_ns, seen.eye + offset, size_rad
            )
        track.size_m, track.sighted_ns = sighting.size_rad * range_m, stamp_ns
        if track.established:
            track.classification.add(
                seen.boxes[index], size_rad * range_m if track.ranged else None
            )
            track.classification.add_speed(*track.speed_mps)
        return sighting


def _spare(strong: np.ndarray, owners: dict[int, Track]) -> np.ndarray:
    return strong & ~np.isin(np.arange(len(strong)), list(owners))
