"""The plain slew-to-cue that ours is measured against."""

import numpy as np

from seadet_ros.camera.detector import Cue
from seadet_ros.cueing.stage import Cueing
from seadet_ros.pod.controller import Order
from seadet_ros.pod.conventions import Joints
from seadet_ros.pod.framing import first_look_rad, zoom_for
from seadet_ros.pod.model import PodCommand
from seadet_ros.tracking.measurements import Measurements


class SlewToCue(Cueing):
    """Points at the latest hit on a radar track, as it lay from the boat, with no stabilisation.

    The tracker, the naming and the rule for the first zoom are ours, so only the pointing differs.
    """

    _hits = None

    def add(self, value):
        if not isinstance(value, Measurements):
            return super().add(value)
        self._hits = (self._hits or {}) | dict(
            zip(self.fusion.add_measurements(value), value.measurements, strict=True)
        )
        return []

    def steer(self, now_ns):
        self.fusion.tracker.expire(now_ns)
        settings, camera, pod_settings = (
            self.settings.own_ship,
            self.settings.pod_camera,
            self.settings.controller.pod,
        )
        tracks = [t for t in self.fusion.tracker.established if t in (self._hits or {})]
        if not tracks:
            return Order()
        track = max(tracks, key=lambda each: each.heard_ns)
        plot = self._hits[track]
        range_m = np.linalg.norm(plot.position)
        pod = self.own_ship.transforms.pose(settings.base_frame, settings.pod_frame, now_ns)
        pan, tilt = np.arctan2(*plot.position[::-1]), np.arctan2(pod.position[2], range_m)
        across_rad = np.sqrt(np.linalg.eigvalsh(plot.covariance)[1]) / range_m
        spread_rad = np.hypot([across_rad, 0], camera.error_rad)
        joints = Joints(now_ns, {"pan": float(pan), "tilt": float(tilt)})
        return Order(
            PodCommand(joints, zoom_for(pod_settings, first_look_rad(spread_rad)), track.id),
            Cue(now_ns, settings.fixed_frame, np.append(track.mean[:2], 0)),
        )
