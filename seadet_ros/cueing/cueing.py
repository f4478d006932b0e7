"""Radar plots to tracks, tracks to pod commands, and the camera's boxes to names."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Boxes
from seadet_ros.camera.detector import Cue
from seadet_ros.camera.lens import Lenses, StampedLens
from seadet_ros.cueing.navigation import Navigation, NavigationInput, NavigationSettings
from seadet_ros.cueing.pod import Joints, PodCommand, PodSettings, aim, camera_in_pod, zoom_for
from seadet_ros.cueing.reports import TrackReport, Tracks
from seadet_ros.cueing.scheduler import Scheduler, SchedulerSettings
from seadet_ros.cueing.sightlines import Sightline, direction, match_boxes
from seadet_ros.cueing.tracker import GATE, Track, Tracker, TrackerSettings
from seadet_ros.errors import InputError
from seadet_ros.frames import SECOND_NS, Frames, MissingTransformError, Pose, Transform, jumped_back
from seadet_ros.radar.plots import Plot, Plots
from seadet_ros.settings import setting

_SMALLEST_M = 1.0
_LASER_NOISE_M = 2.0
_REPORT_NS = SECOND_NS // 5


@dataclass(frozen=True)
class CueingSettings(PodSettings, SchedulerSettings, TrackerSettings, NavigationSettings):
    command_rate_hz: float = setting(20.0, "How often the pod is commanded.", "Hz", (1, 200))


class LaserRange(NamedTuple):
    stamp_ns: int
    range_m: float


CueingInput = Plots | Boxes | StampedLens | Joints | LaserRange | NavigationInput


class Decision(NamedTuple):
    tracks: Tracks | None = None
    command: PodCommand | None = None
    cue: Cue | None = None


class Cueing:
    """`add` each input as it comes, and `decide` at the command rate."""

    def __init__(self, settings: CueingSettings) -> None:
        self.settings = settings
        self.navigation = Navigation(settings)
        self.enabled = True
        self.holding = ""
        """Why the pod is getting no command, where something is wrong."""
        self._lenses = Lenses()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._tracker, self._scheduler = Tracker(self.settings), Scheduler(self.settings)
        self._reported, self._commanded = Frames(hold_s=1.5), Frames(hold_s=1e6)
        self._watched: Track | None = None
        self._now_ns = self._reported_ns = 0
        self._pan_rad = 0.0

    def add(self, news: CueingInput) -> None:
        match news:
            case Plots():
                self._add_plots(news)
            case Boxes():
                self._add_boxes(news)
            case StampedLens():
                self._lenses.add(news)
            case Joints():
                self._add_joints(news, self._reported)
            case LaserRange():
                self._add_range(news)
            case _:
                self.navigation.add(news)

    def select(self, track_id: str) -> None:
        """Hold the pod on this track for as long as it lives. Empty goes back to automatic."""
        known = {"": 0} | {str(track.id): track.id for track in self._tracker.established}
        if track_id.strip() not in known:
            raise InputError(f"there is no track '{track_id:.20}' to select")
        self._scheduler.selected = known[track_id.strip()]

    def decide(self, now_ns: int) -> Decision:
        if jumped_back(now_ns, self._now_ns):
            self._start_afresh()
        self._now_ns = now_ns
        self._tracker.expire(now_ns)
        decision = Decision()
        if now_ns - self._reported_ns >= 0.99 * _REPORT_NS:
            self._reported_ns = now_ns
            decision = Decision(self._report(now_ns))
        try:
            self.holding = ""
            return Decision(decision.tracks, *self._steer(now_ns))
        except MissingTransformError as error:
            self.holding = str(error)
            return decision

    def _steer(self, now_ns: int) -> tuple[PodCommand, Cue] | tuple[()]:
        settings, tracks = self.settings, self._tracker.established
        boat = self.navigation.boat(now_ns, settings.lag_s)
        pod = boat @ self.navigation.frames.pose(settings.base_frame, settings.pod_frame, now_ns)
        lines = self._sightlines(tracks, now_ns + round(settings.lag_s * SECOND_NS), pod, boat)
        track = self._watched = self._scheduler.choose(
            now_ns, tracks, [line.range_m for line in lines]
        )
        if track is None or not self.enabled:
            return ()
        line, identity = lines[tracks.index(track)], track.identity
        in_sight = identity.in_sight(now_ns)
        angles_rad = line.angles_rad + (identity.offset_rad if in_sight else 0)
        self._pan_rad, tilt_rad = aim(settings, pod, angles_rad, self._pan_rad)
        joints = Joints(now_ns, {settings.pan_joint: self._pan_rad, settings.tilt_joint: tilt_rad})
        reached_ns = now_ns + round(settings.lag_s * SECOND_NS)
        self._add_joints(Joints(reached_ns, joints.positions_rad), self._commanded)
        point = pod.position + line.range_m * direction(*angles_rad)
        return (
            PodCommand(joints, zoom_for(settings, line, identity, in_sight), track.id),
            Cue(now_ns, settings.fixed_frame, point),
        )

    def _report(self, now_ns: int) -> Tracks:
        tracks, sea_level_m = self._tracker.established, self.settings.waterline_m
        with suppress(MissingTransformError):
            sea_level_m += self.navigation.boat(now_ns).position[2]
        reports = [
            TrackReport(
                track.id,
                track.identity.name,
                track.identity.confidence,
                np.r_[state[:2], sea_level_m],
                state[2:],
                covariance,
                max(track.identity.size_m, _SMALLEST_M),
                self.navigation.earth.locate(state),
            )
            for track, state, covariance in zip(tracks, *self._predict(tracks, now_ns), strict=True)
        ]
        return Tracks(now_ns, self.settings.fixed_frame, reports)

    def _predict(self, tracks: list[Track], stamp_ns: int) -> tuple[np.ndarray, np.ndarray]:
        """A staring beam makes the same error every time, so no track beats its last plot."""
        states, covariances = self._tracker.predict(tracks, stamp_ns)
        covariances[:, :2, :2] += np.reshape(
            [track.plot_covariance for track in tracks], (-1, 2, 2)
        )
        return states, covariances

    def _sightlines(
        self, tracks: list[Track], stamp_ns: int, eye: Pose, boat: Pose
    ) -> list[Sightline]:
        sea_level_m = boat.position[2] + self.settings.waterline_m
        error_rad = np.radians(self.settings.pointing_error_deg)
        return [
            Sightline.to(
                np.r_[state[:2], sea_level_m] - eye.position, covariance[:2, :2], error_rad
            )
            for state, covariance in zip(*self._predict(tracks, stamp_ns), strict=True)
        ]

    def _add_plots(self, found: Plots) -> None:
        if not found.plots:
            return
        radar = self.navigation.pose(found.frame, found.stamp_ns)
        # Only the heading counts: roll and pitch do not move what lies on the water.
        turn = radar.rotation[:2, :2] / np.linalg.norm(radar.rotation[:2, :2], axis=0)
        plots = [
            Plot(
                radar.position[:2] + turn @ plot.position,
                turn @ plot.covariance @ turn.T,
                plot.margin,
            )
            for plot in found.plots
        ]
        self._tracker.add_plots(found.stamp_ns, plots)

    def _add_boxes(self, found: Boxes) -> None:
        tracks = self._tracker.established
        if not tracks or not found.boxes:
            return
        if (lens := self._lenses.at(found.stamp_ns)) is None:
            raise InputError("boxes cannot confirm a track without camera_info")
        camera = self._camera(found.frame, found.stamp_ns)
        boat = self.navigation.pose(self.settings.base_frame, found.stamp_ns)
        lines = self._sightlines(tracks, found.stamp_ns, camera, boat)
        match_boxes(found, lens, camera, lines, [track.identity for track in tracks])

    def _camera(self, frame: str, stamp_ns: int) -> Pose:
        """From TF; else from the pod's joint states; else, open loop, from the commands sent."""
        if self.navigation.frames.joined(self.settings.fixed_frame, frame):
            return self.navigation.pose(frame, stamp_ns)
        joints = self._reported if self._reported.joined("pod", "camera") else self._commanded
        pod = self.navigation.pose(self.settings.pod_frame, stamp_ns)
        return pod @ joints.pose("pod", "camera", stamp_ns)

    def _add_joints(self, joints: Joints, history: Frames) -> None:
        names = (self.settings.pan_joint, self.settings.tilt_joint)
        pan, tilt = (joints.positions_rad.get(name, np.nan) for name in names)
        if not np.isfinite([pan, tilt]).all():
            raise InputError(f"the joint states hold no position for '{names[0]}' and '{names[1]}'")
        history.add(Transform(joints.stamp_ns, "pod", "camera", camera_in_pod(pan, tilt)))

    def _add_range(self, laser: LaserRange) -> None:
        """The laser looks where the camera does, so it counts while the watched track is in sight."""
        track = self._watched
        if track is None or not track.identity.in_sight(laser.stamp_ns):
            return
        pod = self.navigation.pose(self.settings.pod_frame, laser.stamp_ns).position[:2]
        (state,), (covariance,) = self._predict([track], laser.stamp_ns)
        range_m = np.linalg.norm(state[:2] - pod)
        along = (state[:2] - pod) / range_m
        if (laser.range_m - range_m) ** 2 < GATE * (along @ covariance[:2, :2] @ along):
            measured = np.array([along @ pod + laser.range_m])
            self._tracker.correct(
                track, laser.stamp_ns, along[None], measured, np.eye(1) * _LASER_NOISE_M**2
            )
