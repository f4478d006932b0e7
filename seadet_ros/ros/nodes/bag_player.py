"""Plays a bag's sensor topics on sim time. Outputs that were recorded in it stay silent."""

from itertools import takewhile
from pathlib import Path

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.recordings.bags import open_bag
from seadet_ros.ros.messages.topics import TRUTH
from seadet_ros.ros.nodes.executor import Executor
from seadet_ros.ros.nodes.parameters import declare
from seadet_ros.ros.nodes.source import SourceNode
from seadet_ros.settings.parameters import LaunchSettings, PlayerSettings


class BagPlayerNode(SourceNode):
    def __init__(self) -> None:
        super().__init__("bag_player")
        self._settings = declare(self, PlayerSettings)
        if not self._settings.bag:
            raise InputError("set the parameter 'bag'")

    def run(self, executor: Executor) -> None:
        with open_bag(
            Path(self._settings.bag), LaunchSettings(remap=self._settings.topics).remappings
        ) as bag:
            self.advertise(*(bag.topics - TRUTH.keys()))
            length_ns = self._settings.duration_s * SECOND_NS or bag.duration_ns
            messages = takewhile(lambda message: message[0] - bag.start_ns <= length_ns, bag)
            timeline = (
                (time_ns, (name, data)) for time_ns, name, data in messages if name not in TRUTH
            )
            self.play(executor, self._settings, timeline, self._publish_bytes)

    def _publish_bytes(self, message: tuple[str, bytes]) -> None:
        name, data = message
        self.outlets[name].publish(bytes(data))
