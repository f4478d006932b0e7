"""Tracks to pod commands."""

from dataclasses import dataclass
from math import hypot
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.detector import Cue
from seadet_ros.errors import InputError
from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.transforms import SECOND_NS, Pose
from seadet_ros.pod.conventions import Joints
from seadet_ros.pod.framing import AimError, neighbours_field_rad, search, zoom_for
from seadet_ros.pod.model import PodCommand, PodSettings, joints_towards, within_limits
from seadet_ros.pod.scheduler import Candidates, Scheduler, SchedulerSettings
from seadet_ros.pod.state import PodState
from seadet_ros.settings.declaring import Settings, group, setting
from seadet_ros.tracking.bearings import TrackBearings, angles, direction
from seadet_ros.tracking.cameras import Camera, Cameras
from seadet_ros.tracking.encounters import threat_time_s
from seadet_ros.tracking.fusion import Fusion
from seadet_ros.tracking.tracks import Track

_CHOOSE_NS = SECOND_NS // 4
_IN_SIGHT_M = 6000.0
"""A vessel that only AIS reports is looked at within this range."""
_HOMING_S = 1.0
"""The home position is still commanded for this long after the pod should have reached it."""


@dataclass(frozen=True)
class ControllerSettings(Settings):
    pod: PodSettings = group(PodSettings)
    scheduler: SchedulerSettings = group(SchedulerSettings)
    command_rate_hz: float = setting(
        20.0, "How often commands are sent to the pod.", "Hz", (1, 200)
    )
    early_look: bool = setting(
        True,
        "If there is no track to look at and the camera is running, point the pod at a strong "
        "plot that is not yet a track.",
    )
    hold_s: float = setting(
        5.0,
        "How long the pod waits where its last track ended, before it returns to its home position.",
        "s",
        (0, 1e6),
    )


class OutOfViewError(InputError):
    """There are tracks, but the pod can see none of them."""


class Order(NamedTuple):
    command: PodCommand | None = None
    cue: Cue | None = None


class _Aim(NamedTuple):
    stamp_ns: int
    point: np.ndarray
    zoom: float
    track_id: int


class Controller:
    def __init__(
        self, settings: ControllerSettings, own_ship: OwnShip, fusion: Fusion, cameras: Cameras
    ) -> None:
        self._settings, self._own_ship, self._fusion = settings, own_ship, fusion
        self._cameras = cameras
        self.scheduler, self.pod = Scheduler(settings.scheduler), PodState(settings.pod, own_ship)
        self.watched: Track | None = None
        self._aim_error = AimError()
        self._arrives_ns = self._chosen_ns = 0
        self._chosen_from: object = None
        self._last: _Aim | None = None

    def release(self) -> None:
        """Stop steering, because an operator has the pod or an input has failed. It is not sent home."""
        self.watched = self._last = None

    def add_view(self, camera: Camera) -> None:
        """Record how well the watched track was centred in the image whose boxes were just used."""
        if (
            self.watched
            and (sighting := camera.sightings.get(self.watched))
            and sighting.seen_ns == camera.image_ns
        ):
            x, y, z = camera.pose.inverse().apply(sighting.point)
            self._aim_error.add(sighting, self._arrives_ns, np.arctan2([x, y], z))

    def steer(self, now_ns: int, radar_alive: bool, camera_alive: bool) -> Order:
        """Compute a command for where own ship and the target will be when the pod responds."""
        own_ship, camera = self._own_ship, self._cameras.pod
        lag_s, names = self.pod.meter.lag_s, own_ship.settings
        boat = own_ship.boat(now_ns, lag_s)
        tracks = self._worth_a_look(now_ns, boat, camera_alive)
        base = boat @ own_ship.transforms.pose(names.base_frame, names.pod_frame, now_ns)
        if not tracks:
            self.watched = None
            if not radar_alive:
                self.release()
            return self._return_home(now_ns, base)

        then_ns = now_ns + round(lag_s * SECOND_NS)
        sea_level_m = boat.position[2] + names.waterline_m
        eye = base.position, sea_level_m, camera.settings.error_rad
        if self._is_choice_due(now_ns, tracks):
            lines = self._fusion.bearings(tracks, then_ns, *eye)
            self._choose(
                now_ns, then_ns, tracks, self._candidates(now_ns, tracks, lines, boat, base)
            )
        if (track := self.watched) is None:
            if not tracks[0].established:
                return self._return_home(now_ns, base)
            raise OutOfViewError("every track is in a blind arc or beyond the pod's limits")

        if sighting := camera.sighting_of(track, now_ns):
            point, field_rad = sighting.at(then_ns), self._aim_error.field_rad(sighting, now_ns)
            field_rad = max(field_rad, neighbours_field_rad(camera, sighting, now_ns))
        else:
            line = self._fusion.bearings([track], then_ns, *eye)
            since_ns = max(
                self._arrives_ns,
                camera.sightings[track].seen_ns if track in camera.sightings else 0,
            )
            looked_s = (now_ns - since_ns) / SECOND_NS if camera_alive else 0
            aside_rad, field_rad = search(line.spreads_rad[0], looked_s)
            azimuth_rad, elevation_rad = angles(line.offsets[0])
            towards = direction(azimuth_rad + aside_rad, elevation_rad)
            point = base.position + line.ranges_m[0] * towards
        self._last = _Aim(now_ns, point, zoom_for(self._settings.pod, field_rad), track.id)
        return self._point(now_ns, base, self._last)

    def _worth_a_look(self, now_ns: int, boat: Pose, camera_alive: bool) -> list[Track]:
        (x, y, _), selected = boat.position.tolist(), self.scheduler.selected
        tracks = self._fusion.tracker.established + [
            track
            for track in self._fusion.traffic.tracks
            if track.id == selected
            or (track.is_visible and hypot(track.mean[0] - x, track.mean[1] - y) < _IN_SIGHT_M)
        ]
        if all(track.vessel for track in tracks) and camera_alive and self._settings.early_look:
            promising = self._fusion.promising(now_ns)
            tracks += [track for track in promising if track is self.watched] or promising[:1]
        return tracks

    def _is_choice_due(self, now_ns: int, tracks: list[Track]) -> bool:
        """Weighing every track is slow, so it is done only when they change, or four times a second."""
        watched = self.watched if self.watched in tracks else None
        value = (len(tracks), self.scheduler.selected, watched and watched.classification.name)
        if watched and value == self._chosen_from and now_ns - self._chosen_ns < _CHOOSE_NS:
            return False
        self._chosen_from, self._chosen_ns = value, now_ns
        return True

    def _choose(
        self, now_ns: int, then_ns: int, tracks: list[Track], candidates: Candidates
    ) -> None:
        index = self.scheduler.choose(now_ns, tracks, candidates)
        if index is not None and tracks[index] is not self.watched:
            self._arrives_ns = then_ns + round(min(candidates.slew_s[index], 10) * SECOND_NS)
        self.watched = None if index is None else tracks[index]

    def _candidates(
        self, now_ns: int, tracks: list[Track], lines: TrackBearings, boat: Pose, base: Pose
    ) -> Candidates:
        start = self.pod.position(now_ns)
        wanted = joints_towards(base, lines.offsets, self._cameras.pod.settings.boresight_rad)
        reached, visible = within_limits(self._settings.pod, wanted, start[0])
        slew_s = np.degrees(np.abs(reached - start).max(axis=1)) / self._settings.pod.slew_deg_per_s
        velocities = np.array([track.mean[2:] for track in tracks])
        velocities = velocities - np.nan_to_num(self._own_ship.velocity_mps(now_ns))
        spreads_mps = np.sqrt([track.covariance[2, 2] + track.covariance[3, 3] for track in tracks])
        return Candidates(
            lines.ranges_m,
            np.degrees(boat.yaw_rad - angles(lines.offsets)[:, 0]),
            threat_time_s(
                lines.offsets[:, :2], velocities, spreads_mps, self._settings.scheduler.threat_cpa_m
            ),
            np.where(visible, slew_s, np.inf),
        )

    def _return_home(self, now_ns: int, base: Pose) -> Order:
        """With no track left: watch where the last one was, go home, and then send nothing."""
        if (last := self._last) is None:
            return Order()
        homing_s = (now_ns - last.stamp_ns) / SECOND_NS
        homing_s -= self._settings.hold_s if last.track_id else 0
        if homing_s < 0:
            return self._point(now_ns, base, last)
        start = self.pod.position(now_ns)
        (home,), _ = within_limits(self._settings.pod, self._settings.pod.home_rad[None], start[0])
        if homing_s > _HOMING_S and np.allclose(start, home):
            self._last = None
        return Order(self._command(now_ns, home, 1.0, 0))

    def _point(self, now_ns: int, base: Pose, aim: _Aim) -> Order:
        wanted = joints_towards(
            base, (aim.point - base.position)[None], self._cameras.pod.settings.boresight_rad
        )
        (reached,), _ = within_limits(self._settings.pod, wanted, self.pod.position(now_ns)[0])
        cue = Cue(now_ns, self._own_ship.settings.fixed_frame, aim.point)
        return Order(self._command(now_ns, reached, aim.zoom, aim.track_id), cue)

    def _command(self, now_ns: int, wanted: np.ndarray, zoom: float, track_id: int) -> PodCommand:
        settings, driver = self._settings, self._settings.pod.driver
        pan, tilt = self.pod.command(now_ns, wanted, 1 / settings.command_rate_hz).tolist()
        zoom = self.pod.zoom.probed(now_ns, zoom)
        if not settings.pod.open_loop:
            self.pod.zoom.command(now_ns, zoom)
        joints = Joints(now_ns, {driver.pan_joint: pan, driver.tilt_joint: tilt})
        return PodCommand(joints, zoom, track_id)
