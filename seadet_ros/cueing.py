"""Radar plots to tracks, tracks to pod commands, and the camera's boxes to names."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Boxes
from seadet_ros.camera.detector import Cue
from seadet_ros.camera.lens import StampedLens
from seadet_ros.errors import InputError
from seadet_ros.navigation.localiser import Localiser
from seadet_ros.navigation.own_ship import OwnShip, OwnShipInput, OwnShipSettings
from seadet_ros.navigation.transforms import (
    SECOND_NS,
    MissingTransformError,
    Pose,
    Transform,
    jumped_back,
)
from seadet_ros.pod.controller import Controller, ControllerSettings, Order, OutOfViewError
from seadet_ros.pod.conventions import DriverCommand, Joints
from seadet_ros.pod.model import PodCommand, askew
from seadet_ros.radar.plots import Land
from seadet_ros.settings.declaring import Settings, group, setting, several
from seadet_ros.stage import Stage
from seadet_ros.tracking.cameras import Cameras, CameraSettings, OtherCameraSettings
from seadet_ros.tracking.encounters import closest_approach
from seadet_ros.tracking.fusion import Fusion, FusionSettings, LaserRange
from seadet_ros.tracking.measurements import Coverage, Measurements, Swing
from seadet_ros.tracking.obstacles import ObstacleMap, Obstacles
from seadet_ros.tracking.reports import SMALLEST_M, TrackBoxes, TrackReport, Tracks
from seadet_ros.tracking.tracks import Track, turn_about

REPORT_S = 0.2
_SILENT_NS = 5 * SECOND_NS


@dataclass(frozen=True)
class CueingSettings(Settings):
    own_ship: OwnShipSettings = group(OwnShipSettings)
    broadcast_pose: bool = setting(True, "Publish the boat's pose on TF, if no other node does.")
    fusion: FusionSettings = group(FusionSettings)
    controller: ControllerSettings = group(ControllerSettings)
    pod_camera: CameraSettings = group(CameraSettings)
    cameras: dict[str, OtherCameraSettings] = several(OtherCameraSettings)
    state_file: str = setting(
        "",
        "Keeps pod/enable, the last id and the origin for a restart. A launch makes one of its own.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        frames = [camera.frame_id for camera in self.cameras.values()]
        for name, camera in self.cameras.items():
            if not camera.frame_id or frames.count(camera.frame_id) > 1:
                raise InputError(
                    f"cameras.{name}.frame_id must name a frame that is that camera's alone"
                )


CueingInput = (
    Measurements
    | Coverage
    | Swing
    | Land
    | Boxes
    | StampedLens
    | Joints
    | LaserRange
    | OwnShipInput
    | str
)


class Associations(NamedTuple):
    """The track that each plot went to. No topic carries this."""

    plots: Measurements
    tracks: list[Track | None]


class Decision(NamedTuple):
    command: PodCommand | None = None
    cue: Cue | None = None
    tracks: Tracks | None = None
    obstacles: Obstacles | None = None


class Cueing(Stage):
    """It owns own ship's pose, the tracks and the pod."""

    def __init__(self, settings: CueingSettings) -> None:
        self.settings, self.period_s = settings, REPORT_S
        self.own_ship = OwnShip(settings.own_ship)
        self.localiser = Localiser(self.own_ship)
        self.enabled = True
        self.holding = ""
        """Why the pod is getting no command, where something is wrong."""
        self._start_afresh()

    def _start_afresh(self) -> None:
        settings = self.settings
        self.cameras = Cameras(settings.pod_camera, settings.cameras)
        self.fusion = Fusion(settings.fusion, self.own_ship, self.cameras)
        self.controller = Controller(settings.controller, self.own_ship, self.fusion, self.cameras)
        self._obstacles = ObstacleMap()
        self._now_ns = self._reported_ns = 0
        self._radar_ns = -_SILENT_NS

    def start(self) -> list[Transform]:
        return self.settings.own_ship.mounting

    def process(self, value: CueingInput, now_ns: int) -> list[object]:
        """A plot steers the pod at once, without waiting for the next tick."""
        output = self.add(value)
        steered = (
            self._outputs(self.steer(now_ns))
            if isinstance(value, Measurements) and value.measurements
            else []
        )
        return [*steered, output] if output else steered

    def tick(self, now_ns: int) -> list[object]:
        return self._outputs(self.decide(now_ns))

    def facts(self) -> dict[str, object]:
        watched = self.controller.watched
        return {
            "tracks": len(self.fusion.tracker.established),
            "watched track": watched.id if watched else "",
            "pod lag s": self.controller.pod.meter.lag_s,
        }

    def problems(self) -> list[str]:
        holding = [f"the pod holds: {self.holding}"] * bool(self.holding)
        return (
            holding
            + ["the tracker is full, so plots start no tracks"] * self.fusion.tracker.is_full
        )

    def add(self, value: CueingInput) -> Associations | TrackBoxes | Transform | None:
        match value:
            case Measurements():
                self._radar_ns = self._now_ns
                return Associations(value, self.fusion.add_measurements(value))
            case Coverage():
                with suppress(MissingTransformError):  # Its measurements say so.
                    self.fusion.add_coverage(value)
            case Swing():
                origin, _ = self.fusion.radar(value.frame_id, value.stamp_ns)
                turn_about(self.fusion.tracker.tracks, origin, -value.turn_rad)
            case Boxes():
                return self._add_boxes(value)
            case Land():
                origin, turn = self.fusion.radar(value.frame_id, value.stamp_ns)
                level_m = np.full(len(value.points), self.own_ship.sea_level_m(value.stamp_ns))
                self._obstacles.set_land(
                    self._now_ns, np.c_[origin + value.points @ turn.T, level_m]
                )
            case StampedLens():
                self.cameras[value.frame_id].lenses.add(value)
            case Joints():
                self.controller.pod.add_joints(value)
            case LaserRange():
                self._add_range(value)
            case str():
                self.select(value)
            case _:
                link = self.localiser.add(value)
                return link if self.settings.broadcast_pose else None
        return None

    def for_driver(self, command: PodCommand) -> DriverCommand:
        controller = self.settings.controller
        joints, speed_rps = (
            controller.pod.driver.to_driver(command.joints),
            np.radians(controller.pod.slew_deg_per_s),
        )
        return DriverCommand(joints, speed_rps, 1 / controller.command_rate_hz, command.track_id)

    def select(self, track_id: str) -> None:
        """Hold the pod on this track for as long as it lives. Empty goes back to automatic."""
        known = {"": 0} | {str(track.id): track.id for track in self.fusion.tracker.established}
        if track_id.strip() not in known:
            raise InputError(f"there is no track '{track_id:.20}' to select")
        self.controller.scheduler.selected = known[track_id.strip()]

    def decide(self, now_ns: int) -> Decision:
        order = self.steer(now_ns)
        jitter_s = min(0.5 / self.settings.controller.command_rate_hz, REPORT_S / 8)
        if (now_ns - self._reported_ns) / SECOND_NS < REPORT_S - jitter_s:
            return Decision(*order)
        self._reported_ns, tracks = now_ns, self._report(now_ns)
        return Decision(*order, tracks, self._obstacles.update(tracks))

    def steer(self, now_ns: int) -> Order:
        """The pod's part of `decide`, for when that cannot wait."""
        if jumped_back(now_ns, self._now_ns):
            self._start_afresh()
        self._now_ns, self.holding = now_ns, ""
        self.fusion.tracker.expire(now_ns)
        if self.enabled:
            radar, camera = (
                now_ns - ns < _SILENT_NS for ns in (self._radar_ns, self.cameras.pod.heard_ns)
            )
            try:
                return self.controller.steer(now_ns, radar, camera)
            except (MissingTransformError, OutOfViewError) as error:
                self.holding = str(error)
        else:
            self.controller.pod.forget_commands()
        self.controller.release()
        return Order()

    def _outputs(self, decided: Order | Decision) -> list[object]:
        """With nothing to steer at, it then wakes only to report."""
        busy = decided.command or any(track.established for track in self.fusion.tracker.tracks)
        self.period_s = max(1 / self.settings.controller.command_rate_hz, 0 if busy else REPORT_S)
        return [
            each
            for each in (decided.command and self.for_driver(decided.command), *decided)
            if each
        ]

    def _report(self, now_ns: int) -> Tracks:
        tracks, own_ship = self.fusion.tracker.established, self.own_ship
        states, covariances = self.fusion.predict(tracks, now_ns)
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
        camera = self.cameras.pod
        view = (camera.pose, camera.field_rad) if now_ns - camera.heard_ns < _SILENT_NS else None
        return Tracks(now_ns, own_ship.settings.fixed_frame, reports, pose, view)

    def _add_boxes(self, found: Boxes) -> TrackBoxes | None:
        """Boxes that cannot be placed are an error only if there is a track for them to name."""
        camera = self.cameras[found.frame_id]
        stamp_ns = found.stamp_ns - round(camera.settings.camera_delay_s * SECOND_NS)
        try:
            lens = self.cameras.lens(found.frame_id, found.stamp_ns)
            pose, on_pod = self.camera_pose(found.frame_id, stamp_ns)
            if on_pod:
                self.cameras.pod = camera
            if on_pod and not camera.settings.info_follows_zoom:
                lens = self.controller.pod.lens(lens, stamp_ns)
            camera.heard_ns, owned = self._now_ns, []
            if camera.advance(stamp_ns, pose, lens.field_rad):
                watched = self.controller.watched if on_pod else None
                owned = self.fusion.add_boxes(
                    replace(found, stamp_ns=stamp_ns), lens, camera, watched
                )
                if on_pod:
                    self.controller.add_view(camera)
            return TrackBoxes(found.stamp_ns, found.frame_id, owned)
        except InputError:
            if found.boxes and self.fusion.tracker.established:
                raise
            return None

    def camera_pose(self, frame: str, stamp_ns: int) -> tuple[Pose, bool]:
        """And whether it is on the pod, which one that static transforms hold to the boat is not."""
        camera, own_ship = self.cameras[frame], self.own_ship
        base = own_ship.settings.base_frame
        fixed = own_ship.transforms.joined(base, frame) and not own_ship.transforms.span_ns(
            base, frame
        )
        on_pod = not (camera.named or fixed)
        pose = (self.controller.pod.camera if on_pod else own_ship.pose)(frame, stamp_ns)
        return pose @ askew(*camera.settings.boresight_rad), on_pod

    def _add_range(self, laser: LaserRange) -> None:
        """The laser looks where the camera does, so it counts while the watched track is in sight."""
        track = self.controller.watched
        if track and track.established and self.cameras.pod.sighting_of(track, laser.stamp_ns):
            pod = self.own_ship.pose(self.own_ship.settings.pod_frame, laser.stamp_ns)
            self.fusion.add_range(laser, track, pod.position)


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
