"""Detections to tracks and pod commands."""

from std_srvs.srv import SetBool

from seadet_ros.cueing.cueing import Cueing, CueingSettings
from seadet_ros.messages.topics import NAVIGATION
from seadet_ros.nodes.parameters import declare
from seadet_ros.nodes.stage import StageNode


class CueingNode(StageNode):
    def __init__(self) -> None:
        super().__init__("cueing")
        settings = declare(self, CueingSettings)
        self._cueing = Cueing(settings)
        self.advertise("pod/command", "pod/zoom", "cue/target")
        self.advertise("tracks/odometry", "tracks/fix", "tracks", "obstacles", "markers")
        self.listen(
            self._cueing.add, *NAVIGATION, "camera/camera_info", "pod/joint_states", "pod/range"
        )
        self.listen(self._cueing.add, "radar/detections", "camera/detections")
        self.listen(self._cueing.select, "cue/select")
        self.create_service(SetBool, "pod/enable", self._enable)
        self.create_timer(1 / settings.command_rate_hz, self._decide)

    def _enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._cueing.enabled, response.success = request.data, True
        response.message = "the pod follows tracks" if request.data else "the pod gets no commands"
        return response

    def _decide(self) -> None:
        with self.surviving("deciding"):
            for output in self._cueing.decide(self.now_ns()):
                self.send(output)

    def problems(self) -> list[str]:
        holding = [f"the pod holds: {self._cueing.holding}"] if self._cueing.holding else []
        return holding + self.silent("radar/detections") + self.silent("camera/detections")
