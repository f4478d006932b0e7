"""Turns radar plots into tracks, tracks into pod commands, and the camera's boxes into classes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seadet_ros.assignment import load_solver
from seadet_ros.camera.boxes import Boxes
from seadet_ros.camera.detector import Cue
from seadet_ros.camera.lens import PictureSize, StampedLens
from seadet_ros.camera.stage import camera_names
from seadet_ros.cueing.briefing import Briefer
from seadet_ros.cueing.situation import PodStatus, Situation
from seadet_ros.cueing.watchdog import SILENT_NS, Watchdog
from seadet_ros.errors import InputError
from seadet_ros.findings import Finding, Level
from seadet_ros.navigation.clocks import ClockSettings
from seadet_ros.navigation.localiser import Localiser
from seadet_ros.navigation.own_ship import OwnShip, OwnShipInput, OwnShipSettings
from seadet_ros.navigation.transforms import (
    SECOND_NS,
    MissingTransformError,
    Pose,
    Transform,
    jumped_back,
)
from seadet_ros.nmea.ais import AisSentences, Assembler
from seadet_ros.pod.controller import Controller, ControllerSettings, Order, OutOfViewError
from seadet_ros.pod.conventions import DriverCommand, Joints
from seadet_ros.pod.model import PodCommand
from seadet_ros.pod.placing import BoxPlacer
from seadet_ros.radar.plots import Land
from seadet_ros.settings.declaring import Settings, group, setting, several
from seadet_ros.stage import Stage
from seadet_ros.tracking.alerts import Acknowledgement, Alerts, AlertSettings
from seadet_ros.tracking.cameras import Camera, Cameras, CameraSettings, OtherCameraSettings
from seadet_ros.tracking.fusion import Fusion, FusionSettings, LaserRange
from seadet_ros.tracking.measurements import Coverage, Measurements, Swing
from seadet_ros.tracking.obstacles import Obstacles
from seadet_ros.tracking.radar_view import RadarView
from seadet_ros.tracking.reports import DistantTracks, TrackBoxes, Tracks
from seadet_ros.tracking.tracks import Track, shift, turn_about

REPORT_S = 0.2


@dataclass(frozen=True)
class CueingSettings(Settings):
    own_ship: OwnShipSettings = group(OwnShipSettings)
    broadcast_pose: bool = setting(True, "Publish the boat's pose on TF, if no other node does.")
    clocks: ClockSettings = group(ClockSettings)
    fusion: FusionSettings = group(FusionSettings)
    alerts: AlertSettings = group(AlertSettings)
    controller: ControllerSettings = group(ControllerSettings)
    pod_camera: CameraSettings = group(CameraSettings)
    camera_names: tuple[str, ...] = camera_names()
    cameras: dict[str, OtherCameraSettings] = several(OtherCameraSettings)
    state_file: str = setting(
        "",
        "Keeps pod/enable, the last track ID and the origin across a restart. A launch sets it.",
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
    | AisSentences
    | Land
    | Boxes
    | StampedLens
    | PictureSize
    | Joints
    | LaserRange
    | OwnShipInput
    | Acknowledgement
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
    distant: DistantTracks | None = None
    alerts: Alerts | None = None
    situation: Situation | None = None
    radar: RadarView | None = None


class Cueing(Stage):
    """It owns own ship's pose, the tracks and the pod."""

    def __init__(self, settings: CueingSettings) -> None:
        self.settings, self.period_s = settings, REPORT_S
        self.own_ship = OwnShip(settings.own_ship)
        self.localiser = Localiser(self.own_ship)
        base = settings.own_ship.base_frame
        self._camera_mounts = [
            link for each in settings.cameras.values() for link in each.mounting(base)
        ]
        for link in self._camera_mounts:
            self.own_ship.add(link)
        self.enabled = True
        self.holding = ""
        """Why the pod is getting no command, where something is wrong."""
        self._start_afresh()

    def _start_afresh(self, last_id: int = 0) -> None:
        settings, own_ship = self.settings, self.own_ship
        widest_rad = np.radians(settings.controller.pod.widest_deg)
        self.cameras = Cameras(settings.pod_camera, settings.cameras, widest_rad)
        self.fusion = Fusion(settings.fusion, own_ship, self.cameras)
        self.fusion.tracker.last_id = last_id
        self.controller = Controller(settings.controller, own_ship, self.fusion, self.cameras)
        self.placer = BoxPlacer(own_ship, self.cameras, self.fusion, self.controller)
        self._watchdog, self._assembler = Watchdog(own_ship), Assembler()
        self._briefer = Briefer(
            settings.alerts, own_ship, self.fusion, self._watchdog, self.findings
        )
        self._other_joints: list[str] = []
        self._now_ns = self._reported_ns = 0

    def _advance(self, now_ns: int) -> None:
        if jumped_back(now_ns, self._now_ns):
            self._start_afresh(self.fusion.tracker.last_id)
        self._now_ns = now_ns
        self._watchdog.advance(now_ns)

    def warm_up(self) -> None:
        load_solver()

    def start(self) -> list[Transform]:
        names = self.settings.own_ship
        upside_down = Transform(
            0, names.base_frame, names.scan_frame, Pose.from_euler(roll=np.pi), True
        )
        return [*names.mounting, *self._camera_mounts, upside_down]

    def process(self, value: CueingInput, now_ns: int) -> list[object]:
        """A plot steers the pod at once, without waiting for the next tick."""
        self._advance(now_ns)
        outputs = self.add(value)
        steered = (
            self._outputs(self.steer(now_ns))
            if isinstance(value, Measurements) and value.measurements
            else []
        )
        return [*steered, *outputs]

    def tick(self, now_ns: int) -> list[object]:
        return self._outputs(self.decide(now_ns))

    def facts(self) -> dict[str, object]:
        watched = self.controller.watched
        return {
            "tracks": len(self.fusion.established),
            "distant AIS tracks": len(self.fusion.traffic.distant),
            "learnt radar offset deg": f"{np.degrees(self.fusion.traffic.offset.offset_rad):.2f}",
            "watched track": watched.id if watched else "",
            "pod lag s": self.controller.pod.meter.lag_s,
        }

    def findings(self) -> list[Finding]:
        found = self._watchdog.findings()
        if not self._watchdog.is_starting:
            found += self.placer.findings() + self.own_ship.findings() + self.localiser.findings()
        if self._is_blind:
            text = "it is blind, so obstacles and empty lists of tracks are withheld"
            found.append(
                Finding("blind", text, quiet=all(each.level < Level.ERROR for each in found))
            )
        if self.fusion.tracker.is_full:
            found.append(Finding("full", "the tracker is full, so plots start no tracks"))
        if self.fusion.traffic.fleet.vessels and not (
            self.own_ship.earth.is_placed or self._watchdog.is_starting
        ):
            found.append(
                Finding("ais", "AIS vessels cannot be placed without own ship's fix and heading")
            )
        return found + self._pod_findings()

    def add(self, value: CueingInput) -> Sequence[Associations | TrackBoxes | Transform]:
        match value:
            case Measurements():
                self._watchdog.hear("radar", value.frame_id)
                self._briefer.radar.add(value, self._now_ns)
                return [Associations(value, self.fusion.add_measurements(value))]
            case Coverage():
                self._watchdog.add_coverage(value)
                self._briefer.radar.add(value, self._now_ns)
                with suppress(MissingTransformError):  # Its measurements say so.
                    self.fusion.add_coverage(value)
            case Swing():
                origin, _ = self.fusion.radar(value.frame_id, value.stamp_ns)
                turn_about(self.fusion.tracker.tracks, origin, -value.turn_rad)
            case AisSentences():
                self._watchdog.hear_ais()
                for report in self._assembler.read(value):
                    self.fusion.traffic.fleet.add(report, self._now_ns)
            case Boxes():
                self._watchdog.hear("camera", value.frame_id)
                return [owned] if (owned := self.placer.add(value, self._now_ns)) else []
            case Land():
                origin, turn = self.fusion.radar(value.frame_id, value.stamp_ns)
                level_m = np.full(len(value.points), self.own_ship.sea_level_m(value.stamp_ns))
                points = origin + value.points @ turn.T
                self._briefer.obstacles.set_land(self._now_ns, np.c_[points, level_m])
                self._briefer.radar.set_land(self._now_ns, points)
            case StampedLens():
                self.cameras[value.frame_id].lenses.add(value)
            case Joints():
                self._add_joints(value)
            case PictureSize():
                self.cameras[value.frame_id].size = value
            case LaserRange():
                self._add_range(value)
            case Acknowledgement():
                self._briefer.acknowledge(value.key)
            case str():
                self.select(value)
            case _:
                return self._add_own_ship(value)
        return []

    def for_driver(self, command: PodCommand) -> DriverCommand:
        controller = self.settings.controller
        joints, speed_rps = (
            controller.pod.driver.to_driver(command.joints),
            np.radians(controller.pod.slew_deg_per_s),
        )
        return DriverCommand(joints, speed_rps, 1 / controller.command_rate_hz, command.track_id)

    def select(self, track_id: str) -> None:
        """Hold the pod on this track for as long as it lives. Empty goes back to automatic."""
        ids = [track.id for track in self.fusion.established]
        ids += [vessel.id for vessel in self.fusion.traffic.distant]
        known = {"": 0} | {str(id_): id_ for id_ in ids}
        if track_id.strip() not in known:
            raise InputError(f"there is no track '{track_id:.20}' to select")
        self.controller.scheduler.selected = known[track_id.strip()]

    def decide(self, now_ns: int) -> Decision:
        order = self.steer(now_ns)
        jitter_s = min(0.5 / self.settings.controller.command_rate_hz, REPORT_S / 8)
        if (now_ns - self._reported_ns) / SECOND_NS < REPORT_S - jitter_s:
            return Decision(*order)
        self._reported_ns = now_ns
        camera, controller = self.cameras.pod, self.controller
        view = (camera.pose, camera.field_rad) if self._sees(camera) else None
        watched_id = controller.watched.id if controller.watched else 0
        pod = PodStatus(self.enabled, watched_id, controller.scheduler.selected)
        return Decision(
            order.command, order.cue, *self._briefer.brief(now_ns, view, pod, self._is_blind)
        )

    def steer(self, now_ns: int) -> Order:
        """The pod's part of `decide`, for when that cannot wait."""
        self._advance(now_ns)
        self.holding = ""
        self.fusion.advance(now_ns, self.controller.scheduler.selected)
        if self.enabled:
            radar, camera = bool(self._watchdog.alive("radar")), self._sees(self.cameras.pod)
            try:
                return self.controller.steer(now_ns, radar, camera)
            except (MissingTransformError, OutOfViewError) as error:
                self.holding = str(error)
        else:
            self.controller.pod.forget_commands()
        self.controller.release()
        return Order()

    def _outputs(self, decided: Order | Decision) -> list[object]:
        """With nothing to steer at, the tick is also slowed to the rate of the reports."""
        busy = decided.command or any(track.established for track in self.fusion.tracker.tracks)
        self.period_s = max(1 / self.settings.controller.command_rate_hz, 0 if busy else REPORT_S)
        return [
            each
            for each in (decided.command and self.for_driver(decided.command), *decided)
            if each
        ]

    def _sees(self, camera: Camera) -> bool:
        return self._now_ns - camera.heard_ns < SILENT_NS

    @property
    def _is_blind(self) -> bool:
        return self._watchdog.is_blind(any(map(self._sees, self.cameras.all.values())))

    def _add_own_ship(self, value: OwnShipInput) -> list[Transform]:
        """If the pose jumps, the tracks move with it. If the heading proves mirrored, they are ended."""
        own_ship, tracker = self.own_ship, self.fusion.tracker
        leapt_m, was_compass = own_ship.trajectory.leapt_m, own_ship.heading.is_compass
        links = self.localiser.add(value)
        if own_ship.trajectory.leapt_m is not leapt_m:
            shift(tracker.tracks, (own_ship.trajectory.leapt_m - leapt_m)[:2])
        if own_ship.heading.is_compass != was_compass:
            tracker.end(tracker.tracks)
        return links if self.settings.broadcast_pose else []

    def _add_joints(self, joints: Joints) -> None:
        """Other joints of the boat may share the topic."""
        try:
            self.controller.pod.add_joints(joints)
        except InputError:
            driver = self.settings.controller.pod.driver
            if driver.pan_joint in joints.positions_rad or not self._watchdog.alive("pod"):
                self._other_joints = list(joints.positions_rad)
                raise
        else:
            self._watchdog.hear("pod")

    def _pod_findings(self) -> list[Finding]:
        names, found = self.own_ship.settings, self.controller.pod.monitor.findings()
        has_joints = bool(self._watchdog.frames("pod"))
        if has_joints and not self.own_ship.transforms.joined(names.base_frame, names.pod_frame):
            text = f"no transform from {names.base_frame} to {names.pod_frame}: the pod gets no command"
            found.append(
                Finding("pod pose", text, setting="pod_mount: [0.0, 0.0, 3.0, 0.0, 0.0, 0.0]")
            )
        elif self.holding:
            found.append(Finding("pod holds", f"the pod holds: {self.holding}", quiet=True))
        if self._other_joints and not has_joints:
            found.append(self.settings.controller.pod.driver.misnamed(self._other_joints))
        if not self.enabled:
            text = "an operator has the pod, until pod/enable is true"
            found.append(Finding("operator", text, Level.NOTE))
        return found

    def _add_range(self, laser: LaserRange) -> None:
        """The laser looks where the camera does, so it counts while the watched track is in sight."""
        track = self.controller.watched
        if track and track.established and self.cameras.pod.sighting_of(track, laser.stamp_ns):
            pod = self.own_ship.pose(self.own_ship.settings.pod_frame, laser.stamp_ns)
            self.fusion.add_range(laser, track, pod.position)
