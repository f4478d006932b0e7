"""A simulated trial on the sensors' topics, with a pod that obeys commands."""

from seadet_ros.errors import InputError
from seadet_ros.ros.messages.common import Message
from seadet_ros.ros.messages.topics import TRUTH, routed, usual_name
from seadet_ros.ros.nodes.executor import Executor
from seadet_ros.ros.nodes.parameters import declare
from seadet_ros.ros.nodes.source import SourceNode
from seadet_ros.settings.parameters import SimulatorSettings
from seadet_ros.sim.scenario import load_scenario
from seadet_ros.sim.world import World


class SimulatorNode(SourceNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        settings = self._settings = declare(self, SimulatorSettings)
        self._world = World(load_scenario(settings.scenario, settings.duration_s), settings.seed)
        self.advertise(*self._world.topics, *TRUTH)
        self.listen(self._point, "pod/command")
        self.listen(lambda zoom: self._world.gimbal.zoom(zoom.factor), "pod/zoom")

    def run(self, executor: Executor) -> None:
        self.play(executor, self._settings, iter(self._world), self._send_all)

    def _send_all(self, readings: list[object]) -> None:
        for reading in readings:
            self.send(reading)

    def carries(self, name: str, value: object) -> bool:
        return name == routed(usual_name(name), value)

    def _point(self, command: Message) -> None:
        if len(command.position) != 2:
            raise InputError(f"a command has pan and tilt, not {len(command.position)} positions")
        self._world.gimbal.point(*command.position)
