"""Images to detections, at a set false-alarm rate."""

from seadet_ros.messages.radar import TileReader
from seadet_ros.messages.topics import FEATURES
from seadet_ros.nodes.backlog import Backlog
from seadet_ros.nodes.parameters import declare
from seadet_ros.nodes.stage import StageNode
from seadet_ros.pipeline import load_classifier
from seadet_ros.radar.classifier import ClassifierSettings
from seadet_ros.radar.encoder import Tiles


class RadarClassifierNode(StageNode):
    def __init__(self) -> None:
        super().__init__("radar_classifier")
        self._classifier = load_classifier(declare(self, ClassifierSettings, self._configure))
        self._classifier.warm_up()
        self.advertise("radar/detections", "radar/points")
        backlog = Backlog(self, "windows", FEATURES, self._classify)
        self.listen_to_pair(backlog.add, FEATURES, TileReader())

    def _configure(self, settings: ClassifierSettings) -> None:
        self._classifier.configure(settings)

    def _classify(self, tiles: Tiles) -> None:
        verdict = self._classifier.classify(tiles)
        self.send(verdict.plots)
        self.send(verdict.peaks)

    def problems(self) -> list[str]:
        return self.silent("radar/features")
