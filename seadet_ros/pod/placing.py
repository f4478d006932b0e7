"""Places each camera's boxes: by its lens and pose, and for the pod's, by its joints and zoom."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from seadet_ros.camera.boxes import Box, Boxes
from seadet_ros.camera.lens import Lens
from seadet_ros.errors import InputError
from seadet_ros.findings import Finding, Level
from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.transforms import SECOND_NS, MissingTransformError, Pose, as_optical
from seadet_ros.pod.controller import Controller
from seadet_ros.pod.model import askew, joints_of
from seadet_ros.pod.monitor import View
from seadet_ros.tracking.cameras import Camera, Cameras
from seadet_ros.tracking.fusion import Fusion
from seadet_ros.tracking.reports import TrackBoxes

_CLEAR_SCORE = 0.4
"""A box that scores less may be a wave, and says nothing of the zoom."""


class BoxPlacer:
    def __init__(
        self, own_ship: OwnShip, cameras: Cameras, fusion: Fusion, controller: Controller
    ) -> None:
        self._own_ship, self._cameras = own_ship, cameras
        self._fusion, self._controller, self._pod = fusion, controller, controller.pod

    def add(self, found: Boxes, now_ns: int) -> TrackBoxes | None:
        """Boxes that cannot be placed are an error only if there is a track for them to name."""
        camera = self._cameras[found.frame_id]
        stamp_ns = found.stamp_ns - round(camera.settings.camera_delay_s * SECOND_NS)
        try:
            pose, on_pod = self.pose(found.frame_id, stamp_ns)
            if on_pod:
                self._cameras.pod = camera
            lens = self.lens(found.frame_id, found.stamp_ns)
            is_guessed = (
                on_pod and self._pod.is_only_assumed and not self._own_ship.places(found.frame_id)
            )
            if is_guessed and not camera.stated:
                raise InputError("boxes cannot be placed with no camera_info and no pose")
        except InputError as error:
            camera.fault = error
            if found.boxes and self._fusion.established:
                raise
            return None
        camera.heard_ns, camera.fault, owned = now_ns, None, []
        if camera.advance(stamp_ns, pose, lens.field_rad):
            watched = self._controller.watched if on_pod else None
            owned = self._fusion.add_boxes(replace(found, stamp_ns=stamp_ns), lens, camera, watched)
            if on_pod:
                self._controller.add_view(camera)
        if on_pod:
            self._check_pod(found, camera, lens, owned)
        return TrackBoxes(found.stamp_ns, found.frame_id, owned)

    def lens(self, frame: str, stamp_ns: int) -> Lens:
        camera, lens = self._cameras[frame], self._cameras.lens(frame, stamp_ns)
        if camera is not self._cameras.pod or not self._is_scaled(camera):
            return lens
        return self._pod.lens(lens, stamp_ns - round(camera.settings.camera_delay_s * SECOND_NS))

    def pose(self, frame: str, stamp_ns: int) -> tuple[Pose, bool]:
        """The camera's pose, and whether it is on the pod. One that static transforms fix to the boat
        is not."""
        camera, own_ship = self._cameras[frame], self._own_ship
        base, transforms = own_ship.settings.base_frame, own_ship.transforms
        # A simulator may repeat a fixed camera's link as if it moved. With no pod, none is on it.
        turns = transforms.span_ns(base, frame) and transforms.joined(
            base, own_ship.settings.pod_frame
        )
        is_fixed = transforms.joined(base, frame) and not turns
        on_pod = not (camera.named or is_fixed)
        if on_pod or camera.rides_pod:
            stated = self._pod.camera(frame, stamp_ns)
        else:
            stated = own_ship.pose(frame, stamp_ns)
        optical = as_optical(stated)
        camera.has_body_frame = optical is not stated
        return optical @ askew(*camera.settings.boresight_rad), on_pod

    def findings(self) -> list[Finding]:
        own_ship, found = self._own_ship, self._cameras.findings()
        base = own_ship.settings.base_frame
        for frame, camera in self._cameras.all.items():
            is_loose = not (own_ship.transforms.joined(base, frame) or self._pod.is_known)
            if camera.fault and is_loose:
                text = (
                    f"no transform from {base} to the camera's frame '{frame}', and no joint states"
                )
                found.append(Finding(f"camera {frame} pose", text))
            elif camera.fault and not isinstance(camera.fault, MissingTransformError):
                found.append(Finding(f"camera {frame} lens", str(camera.fault)))
        if self._pod.zoom.magnifies and self._cameras.pod.settings.info_follows_zoom:
            text = "camera_info does not follow the zoom, so it is scaled by the zoom commanded"
            found.append(Finding("zoom", text, Level.NOTE, "info_follows_zoom: false"))
        return found

    def _is_scaled(self, camera: Camera) -> bool:
        shown = self._pod.zoom.magnifies and not camera.lenses.has_zoomed
        return shown or not camera.settings.info_follows_zoom

    def _check_pod(self, found: Boxes, camera: Camera, lens: Lens, owned: list[Box]) -> None:
        pod, stamp_ns = self._pod, camera.image_ns
        best = max(found.boxes, key=lambda box: box.score, default=None)
        may_hide_zoom = camera.settings.info_follows_zoom and not camera.lenses.has_zoomed
        if best and best.score >= _CLEAR_SCORE and may_hide_zoom:
            watched = self._controller.watched
            is_claimed = not (watched and watched.ranged) or any(b.id == watched.id for b in owned)
            told_ns = stamp_ns - round(pod.meter.lag_s * SECOND_NS)
            pod.zoom.add_look(told_ns, camera.pose.rotation[:, 2], best, is_claimed)
        if (joints_rad := pod.reported(stamp_ns)) is None:
            return
        with suppress(MissingTransformError):
            own_ship = self._own_ship
            by_tf = own_ship.transforms.pose(own_ship.settings.pod_frame, found.frame_id, stamp_ns)
            pod.monitor.compare(joints_rad, joints_of(as_optical(by_tf)))
            return
        if best:
            box_rad = np.arctan(lens.rays(best.centre)[0, :2]) * (-1, 1)
            pod.monitor.add_view(View(joints_rad, joints_of(camera.pose), best, box_rad))
