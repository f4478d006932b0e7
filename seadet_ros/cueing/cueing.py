"""Radar plots to tracks, tracks to pod commands, and the camera's boxes to names."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Boxes
from seadet_ros.camera.detector import Cue
from seadet_ros.camera.lens import Lenses, StampedLens
from seadet_ros.cueing.approach import closest_approach
from seadet_ros.cueing.conventions import DriverCommand, Joints
from seadet_ros.cueing.fusion import Fusion, FusionSettings, LaserRange
from seadet_ros.cueing.navigation import Navigation, NavigationInput, NavigationSettings
from seadet_ros.cueing.obstacles import ObstacleMap, Obstacles
from seadet_ros.cueing.pod import PodCommand
from seadet_ros.cueing.reports import TrackBoxes, TrackReport, Tracks
from seadet_ros.cueing.steering import Order, OutOfViewError, Steering, SteeringSettings
from seadet_ros.errors import InputError
from seadet_ros.frames import SECOND_NS, MissingTransformError, Pose, jumped_back
from seadet_ros.radar.plots import Land, Plots
from seadet_ros.settings import setting

_SMALLEST_M = 1.0
REPORT_S = 0.2
_SILENT_NS = 5 * SECOND_NS


@dataclass(frozen=True)
class CueingSettings(SteeringSettings, FusionSettings, NavigationSettings):
    state_file: str = setting(
        "",
        "Keeps pod/enable and the last track id for a restart. A launch makes one of its own.",
    )


CueingInput = Plots | Land | Boxes | StampedLens | Joints | LaserRange | NavigationInput


class Decision(NamedTuple):
    command: PodCommand | None = None
    cue: Cue | None = None
    tracks: Tracks | None = None
    obstacles: Obstacles | None = None


class Cueing:
    """`add` each input as it comes, and `decide` at the command rate. Ids follow `last_id`."""

    def __init__(self, settings: CueingSettings, last_id: int = 0) -> None:
        self.settings, self._last_id = settings, last_id
        self.navigation = Navigation(settings)
        self.enabled = True
        self.holding = ""
        """Why the pod is getting no command, where something is wrong."""
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.fusion = Fusion(self.settings, self.navigation, self._last_id)
        self.steering = Steering(self.settings, self.navigation, self.fusion)
        self._lenses, self._obstacles = Lenses(), ObstacleMap()
        self._view: tuple[Pose, float] | None = None
        self._now_ns = self._reported_ns = 0
        self._radar_ns = self._camera_ns = -_SILENT_NS

    def add(self, news: CueingInput) -> TrackBoxes | None:
        match news:
            case Plots():
                self._radar_ns = self._now_ns
                self.fusion.add_plots(news)
            case Boxes():
                return self._add_boxes(news)
            case Land():
                origin, turn = self.fusion.radar(news.frame, news.stamp_ns)
                level_m = np.full(len(news.points), self.navigation.sea_level_m(news.stamp_ns))
                self._obstacles.set_land(
                    self._now_ns, np.c_[origin + news.points @ turn.T, level_m]
                )
            case StampedLens():
                self._lenses.add(news)
            case Joints():
                self.steering.pod.add_joints(news)
            case LaserRange():
                self._add_range(news)
            case _:
                self.navigation.add(news)
        return None

    def for_driver(self, command: PodCommand) -> DriverCommand:
        settings = self.settings
        speed_rps, period_s = np.radians(settings.slew_deg_per_s), 1 / settings.command_rate_hz
        return DriverCommand(
            settings.to_driver(command.joints), speed_rps, period_s, command.track_id
        )

    def select(self, track_id: str) -> None:
        """Hold the pod on this track for as long as it lives. Empty goes back to automatic."""
        known = {"": 0} | {str(track.id): track.id for track in self.fusion.tracks}
        if track_id.strip() not in known:
            raise InputError(f"there is no track '{track_id:.20}' to select")
        self.steering.scheduler.selected = known[track_id.strip()]

    def decide(self, now_ns: int) -> Decision:
        order = self.steer(now_ns)
        jitter_s = min(0.5 / self.settings.command_rate_hz, REPORT_S / 8)
        if (now_ns - self._reported_ns) / SECOND_NS < REPORT_S - jitter_s:
            return Decision(*order)
        self._reported_ns, tracks = now_ns, self._report(now_ns)
        return Decision(*order, tracks, self._obstacles.update(tracks))

    def steer(self, now_ns: int) -> Order:
        """The pod's part of `decide`, for when that cannot wait."""
        if jumped_back(now_ns, self._now_ns):
            self._start_afresh()
        self._now_ns, self.holding = now_ns, ""
        self.fusion.expire(now_ns)
        if self.enabled:
            radar, camera = (now_ns - ns < _SILENT_NS for ns in (self._radar_ns, self._camera_ns))
            try:
                return self.steering.steer(now_ns, radar, camera)
            except (MissingTransformError, OutOfViewError) as error:
                self.holding = str(error)
        else:
            self.steering.pod.forget_commands()
        self.steering.release()
        return Order()

    def _report(self, now_ns: int) -> Tracks:
        tracks, navigation = self.fusion.tracks, self.navigation
        states, covariances = self.fusion.predict(tracks, now_ns)
        sea_level_m, approaches = self.settings.waterline_m, np.full((2, len(tracks)), np.nan)
        pose = None
        with suppress(MissingTransformError):
            pose = navigation.boat(now_ns)
            boat = pose.position
            relative = states - (*boat[:2], *navigation.velocity_mps(now_ns))
            approaches[:] = closest_approach(relative[:, :2], relative[:, 2:])
            approaches[:, [not track.looks for track in tracks]] = np.nan
            sea_level_m += boat[2]
        places = navigation.earth.locate_all(states[:, :2])
        reports = [
            TrackReport(
                track.id,
                track.identity.name,
                track.identity.confidence,
                np.append(states[row, :2], sea_level_m),
                states[row, 2:],
                covariances[row],
                max(track.size_m, _SMALLEST_M),
                places[row],
                approaches[0, row],
                approaches[1, row],
                track.looks > 0,
            )
            for row, track in enumerate(tracks)
        ]
        view = self._view if now_ns - self._camera_ns < _SILENT_NS else None
        return Tracks(now_ns, self.settings.fixed_frame, reports, pose, view)

    def _add_boxes(self, found: Boxes) -> TrackBoxes | None:
        """Boxes that cannot be placed are an error only if there is a track for them to name."""
        stamp_ns = found.stamp_ns - round(self.settings.camera_delay_s * SECOND_NS)
        try:
            if (lens := self._lenses.at(found.stamp_ns)) is None:
                raise InputError("boxes cannot confirm a track without camera_info")
            camera = self.steering.pod.camera(found.frame, stamp_ns)
            lens = self.steering.pod.lens(lens, stamp_ns)
            self._view, self._camera_ns = (camera, lens.field_rad), self._now_ns
            timed = replace(found, stamp_ns=stamp_ns)
            owned = self.fusion.add_boxes(timed, lens, camera, self.steering.watched)
            self.steering.add_view(stamp_ns, camera)
            return TrackBoxes(found.stamp_ns, found.frame, owned)
        except InputError:
            if found.boxes and self.fusion.tracks:
                raise
            return None

    def _add_range(self, laser: LaserRange) -> None:
        """The laser looks where the camera does, so it counts while the watched track is in sight."""
        track = self.steering.watched
        if track and track.in_sight(laser.stamp_ns) and track in self.fusion.tracks:
            pod = self.navigation.pose(self.settings.pod_frame, laser.stamp_ns)
            self.fusion.add_range(laser, track, pod.position)
