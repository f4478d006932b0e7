"""Detections to tracks and pod commands."""

from std_srvs.srv import SetBool

from seadet_ros.camera.boxes import Boxes
from seadet_ros.cueing.cueing import REPORT_S, Cueing, CueingSettings, Decision
from seadet_ros.cueing.steering import Order
from seadet_ros.frames import SECOND_NS
from seadet_ros.messages.navigation import transform_fields
from seadet_ros.messages.topics import COMMAND_TOPICS, NAVIGATION
from seadet_ros.nodes.parameters import declare
from seadet_ros.nodes.stage import StageNode
from seadet_ros.nodes.state_file import State, StateFile
from seadet_ros.radar.plots import Plots


class CueingNode(StageNode):
    def __init__(self) -> None:
        super().__init__("cueing")
        settings = declare(self, CueingSettings)
        self._kept = StateFile(settings.state_file)
        self._cueing = Cueing(settings, self._kept.state.last_id)
        self._cueing.enabled = self._kept.state.enabled
        self.advertise("pod/command", form=COMMAND_TOPICS[settings.pod_output])
        self.advertise("pod/aim", "pod/zoom", "cue/target", "tracks/boxes")
        self.advertise("tracks/odometry", "tracks/fix", "tracks/approach")
        self.advertise("tracks", "obstacles", "obstacles/former", "markers")
        if settings.mounting:
            self.advertise("/tf_static")
            self.publish(
                "/tf_static", {"transforms": list(map(transform_fields, settings.mounting))}
            )
        self.listen(
            self._cueing.add, *NAVIGATION, "camera/camera_info", "pod/joint_states", "pod/range"
        )
        self.listen(self._add_plots, "radar/detections")
        self.listen(self._cueing.add, "radar/land")
        self.listen(self._add_boxes, "camera/detections")
        self.listen(self._cueing.select, "cue/select")
        self.create_service(SetBool, "pod/enable", self._enable)
        self._tick = self.create_timer(1 / settings.command_rate_hz, self._decide)

    def _enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._cueing.enabled, response.success = request.data, True
        response.message = "the pod follows tracks" if request.data else "the pod gets no commands"
        self._keep_state()
        return response

    def _keep_state(self) -> None:
        with self.surviving("state_file"):
            self._kept.keep(State(self._cueing.enabled, self._cueing.fusion.tracker.last_id))

    def _add_plots(self, found: Plots) -> None:
        self._cueing.add(found)
        if found.plots:
            self._send_all(self._cueing.steer(self.now_ns()))

    def _add_boxes(self, found: Boxes) -> None:
        self.catch_up("/tf", "camera/camera_info", "pod/joint_states")
        self.send(self._cueing.add(found))

    def _decide(self) -> None:
        with self.surviving("deciding"):
            self._send_all(self._cueing.decide(self.now_ns()))
        self._keep_state()

    def _send_all(self, outputs: Order | Decision) -> None:
        if outputs.command:
            self.send(self._cueing.for_driver(outputs.command))
        for output in outputs:
            self.send(output)
        self._pace(busy=bool(outputs.command or self._cueing.fusion.tracks))

    def _pace(self, busy: bool) -> None:
        """With nothing to steer at, it wakes only to report."""
        period_s = max(1 / self._cueing.settings.command_rate_hz, 0 if busy else REPORT_S)
        if abs(period_s * SECOND_NS - self._tick.timer_period_ns) > 1:
            self._tick.timer_period_ns = round(period_s * SECOND_NS)
            if self._tick.time_until_next_call() > period_s * SECOND_NS:
                self._tick.reset()

    def facts(self) -> dict[str, object]:
        watched = self._cueing.steering.watched
        return {
            "tracks": len(self._cueing.fusion.tracks),
            "watched track": watched.id if watched else "",
            "pod lag s": self._cueing.steering.pod.meter.lag_s,
        }

    def problems(self) -> list[str]:
        holding = [f"the pod holds: {self._cueing.holding}"] if self._cueing.holding else []
        blind = self.silent("camera/detections") or self.silent("camera/camera_info")
        full = [
            "the tracker is full, so plots start no tracks"
        ] * self._cueing.fusion.tracker.is_full
        return holding + full + self.silent("radar/detections") + blind
