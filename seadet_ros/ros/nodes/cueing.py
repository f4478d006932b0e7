"""The cueing node, with the operator's switch, and the state that it keeps for a restart."""

from std_srvs.srv import SetBool

from seadet_ros.findings import Finding
from seadet_ros.pod.conventions import DriverCommand
from seadet_ros.ros.messages.topics import COMMAND_TOPICS, Topic
from seadet_ros.ros.nodes.commanders import CommanderWatch
from seadet_ros.ros.nodes.state_file import State, StateFile
from seadet_ros.ros.nodes.wired import WiredNode


class CueingNode(WiredNode):
    def __init__(self) -> None:
        super().__init__("cueing")
        cueing, self._kept = self.stage, StateFile(self.settings.state_file)
        cueing.enabled, cueing.fusion.tracker.last_id, cueing.localiser.origin_deg = (
            self._kept.state
        )
        self.create_service(SetBool, "pod/enable", self._enable)
        self._commanders = CommanderWatch(self, self.outlets["pod/command"])

    def send(self, value: object) -> None:
        if isinstance(value, DriverCommand):
            self._commanders.sent += 1
        super().send(value)

    def findings(self) -> list[Finding]:
        found = super().findings() + self._commanders.review(self.stage.enabled)
        if self.get_clock().ros_time_is_active or not self.count_publishers("/clock"):
            return found
        mend = "use_sim_time: true"
        return [f._replace(setting=mend) if f.key.endswith(" clock") else f for f in found]

    def form_of(self, output: str) -> Topic | None:
        kind = self.settings.controller.pod.driver.pod_output
        return COMMAND_TOPICS[kind] if output == "pod/command" else None

    def tick(self) -> None:
        super().tick()
        self._keep_state()

    def _enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self.stage.enabled, response.success = request.data, True
        response.message = "the pod follows tracks" if request.data else "the pod gets no commands"
        self._keep_state()
        return response

    def _keep_state(self) -> None:
        cueing = self.stage
        with self.surviving("state_file"):
            self._kept.keep(
                State(cueing.enabled, cueing.fusion.tracker.last_id, cueing.localiser.origin_deg)
            )
