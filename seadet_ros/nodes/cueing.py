"""Detections to tracks and pod commands."""

from std_srvs.srv import SetBool

from seadet_ros.cueing.cueing import Cueing, CueingSettings
from seadet_ros.messages.topics import NAVIGATION
from seadet_ros.nodes.parameters import declare
from seadet_ros.nodes.stage import StageNode
from seadet_ros.radar.plots import Plots


class CueingNode(StageNode):
    def __init__(self) -> None:
        super().__init__("cueing")
        settings = declare(self, CueingSettings)
        self._cueing = Cueing(settings)
        self.advertise("pod/command", "pod/zoom", "cue/target")
        self.advertise("tracks/odometry", "tracks/fix", "tracks/approach")
        self.advertise("tracks", "obstacles", "markers")
        self.listen(
            self._cueing.add, *NAVIGATION, "camera/camera_info", "pod/joint_states", "pod/range"
        )
        self.listen(self._add_plots, "radar/detections")
        self.listen(self._cueing.add, "camera/detections")
        self.listen(self._cueing.select, "cue/select")
        self.create_service(SetBool, "pod/enable", self._enable)
        self.create_timer(1 / settings.command_rate_hz, self._decide)

    def _enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._cueing.enabled, response.success = request.data, True
        response.message = "the pod follows tracks" if request.data else "the pod gets no commands"
        return response

    def _add_plots(self, found: Plots) -> None:
        self._cueing.add(found)
        if found.plots:
            for output in self._cueing.steer(self.now_ns()):
                self.send(output)

    def _decide(self) -> None:
        with self.surviving("deciding"):
            for output in self._cueing.decide(self.now_ns()):
                self.send(output)

    def facts(self) -> dict[str, object]:
        watched = self._cueing.steering.watched
        return {
            "tracks": len(self._cueing.fusion.tracks),
            "watched track": watched.id if watched else "",
            "pod lag s": self._cueing.steering.pod.meter.lag_s,
        }

    def problems(self) -> list[str]:
        holding = [f"the pod holds: {self._cueing.holding}"] if self._cueing.holding else []
        return holding + self.silent("radar/detections") + self.silent("camera/detections")
