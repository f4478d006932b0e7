"""Blocks of I/Q pulses to images, for every range cell."""

from seadet_ros.messages.radar import read_block
from seadet_ros.messages.topics import FEATURES, PULSES
from seadet_ros.nodes.backlog import Backlog
from seadet_ros.nodes.parameters import declare
from seadet_ros.nodes.stage import StageNode
from seadet_ros.pipeline import load_encoder
from seadet_ros.radar.encoder import EncoderSettings
from seadet_ros.radar.pulses import PulseBlock


class ClutterEncoderNode(StageNode):
    def __init__(self) -> None:
        super().__init__("clutter_encoder")
        self._encoder = load_encoder(declare(self, EncoderSettings))
        self._encoder.warm_up()
        self._gaps_reported = 0
        self.advertise(*FEATURES, "radar/markers")
        backlog = Backlog(self, "windows", ("odom", *PULSES), self._encode, self._encoder.skip)
        self.listen_to_pair(backlog.add, PULSES, read_block)
        self.listen(self._encoder.motion.add, "odom")
        self.listen(self._encoder.motion.mounting.add, "/tf_static")

    def _encode(self, block: PulseBlock) -> None:
        for tiles in self._encoder.encode(block):
            self.send(tiles)

    def problems(self) -> list[str]:
        encoder, problems = self._encoder, [each for name in PULSES for each in self.silent(name)]
        if gaps := encoder.windows.gaps - self._gaps_reported:
            problems.append(
                f"pulses lost {gaps} times; if stamps merely jitter, set stamp_jitter_s"
            )
            self._gaps_reported += gaps
        if encoder.unusable_cells:
            problems.append(f"{encoder.unusable_cells} cells are constant, saturated or not finite")
        if not encoder.motion.mounting_known:
            problems.append("no static transform to the radar: it is taken to face forward")
        return problems
