"""Which camera network to train, and how. This module needs no torch."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from seadet_ros.errors import InputError

BATCH = 16
CROP_PX, PAPER_PX = 256, 640


class Network(str, Enum):
    mobilenet = "mobilenet"
    yolov8_std = "yolov8_std"
    yolov8n = "yolov8n"


CARD_NAMES = {
    "SeaDetector": Network.mobilenet,
    "Yolov8Std": Network.yolov8_std,
    "Yolov8n": Network.yolov8n,
}
"""How a model's card names each architecture."""


class Method(str, Enum):
    """`paper` trains on whole photos at 640 px. `crops` learns far more in an hour of a CPU."""

    crops = "crops"
    paper = "paper"


@dataclass(frozen=True)
class Recipe:
    network: Network
    method: Method
    epochs: int
    crops: int = 6400
    """The number of crops in an epoch."""
    pretrained: bool = True
    start: str | None = None
    """A model of the same architecture, whose weights training starts from."""
    distil: bool = False
    """Whether the crops also teach DINOv2's features."""

    @classmethod
    def usual(
        cls,
        network: Network,
        method: Method | None,
        epochs: int | None,
        crops: int,
        pretrained: bool,
        start: str | None = None,
        distil: bool = False,
    ) -> "Recipe":
        """A recipe in which a method or epoch count of None takes the network's default."""
        method = method or (Method.crops if network is Network.mobilenet else Method.paper)
        epochs = epochs or (100 if method is Method.paper else 40)
        if distil and method is Method.paper:
            raise InputError("--distil needs --recipe crops")
        return cls(network, method, epochs, crops, pretrained, start, distil)

    @property
    def size_px(self) -> int:
        return PAPER_PX if self.method is Method.paper else CROP_PX

    @property
    def options(self) -> dict[str, Any]:
        """The recipe as options for Ultralytics' trainer."""
        shared = {"epochs": self.epochs, "imgsz": self.size_px, "batch": BATCH}
        frozen = {"freeze": 1} if self.network is Network.mobilenet else {}
        if self.method is Method.paper:
            descent = {"optimizer": "SGD", "lr0": 0.01, "momentum": 0.937, "weight_decay": 0.0005}
            return shared | frozen | descent | {"mosaic": 1.0, "fliplr": 0.0, "flipud": 0.0}
        return {
            **shared,
            **frozen,
            "nbs": BATCH,
            "optimizer": "AdamW",
            "lr0": 1e-3 if self.network is Network.mobilenet else 1.5e-3,
            "lrf": 0.02,
            "cos_lr": True,
            "momentum": 0.9,
            "weight_decay": 0.03,
            "warmup_epochs": 1,
            "warmup_bias_lr": 0.0,
            "cls": 1.0,
            "conf": 0.02,
            "close_mosaic": 0,
        }
