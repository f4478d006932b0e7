"""Trains the camera model with Ultralytics' trainer, on crops."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from ultralytics.data import YOLODataset
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.nn.tasks import load_checkpoint
from ultralytics.utils.ops import xyxy2xywh

from seadet_ros.recordings.labelled import LabelledPhoto, read_split
from seadet_ros.training.camera_examples import CROP_PX, Examples
from seadet_ros.training.camera_network import BACKBONE, STRIDES, Exported, SeaDetector
from seadet_ros.training.export import export
from seadet_ros.training.precision import best_device
from seadet_ros.training.resuming import fingerprint, refuse_another_run

_BATCH = 16
_VALIDATION_SHARE = 0.1

Splits = dict[str, tuple[list[str], list[LabelledPhoto]]]


class Crops(torch.utils.data.Dataset):
    """Examples in Ultralytics' form: new ones every epoch for training, the same for validation."""

    collate_fn = staticmethod(YOLODataset.collate_fn)

    def __init__(self, examples: Examples, count: int, fresh: bool) -> None:
        self._examples, self._count, self._fresh = examples, count, fresh
        self.labels: list[dict[str, Any]] = [{"cls": np.zeros((1, 1))}]

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> dict[str, Any]:
        pixels, boxes = self._examples.draw(np.random.default_rng(None if self._fresh else index))
        table = torch.from_numpy(boxes).float()
        return {
            "img": torch.from_numpy(pixels[..., ::-1].copy()).permute(2, 0, 1),
            "cls": table[:, 4:],
            "bboxes": xyxy2xywh(table[:, :4]) / CROP_PX,
            "batch_idx": torch.zeros(len(table)),
            "im_file": f"{index}.jpg",
            "ori_shape": (CROP_PX, CROP_PX),
            "ratio_pad": ((1.0, 1.0), (0, 0)),
        }


class CropTrainer(DetectionTrainer):
    def __init__(
        self, splits: Splits, crops: int, pretrained: bool, overrides: dict[str, Any]
    ) -> None:
        self._splits, self._crops, self._pretrained = splits, crops, pretrained
        super().__init__(overrides=overrides)

    def get_dataset(self) -> dict[str, Any]:
        names = dict(enumerate(self._splits["train"][0]))
        return {"train": "train", "val": "val", "names": names, "nc": len(names), "channels": 3}

    def build_dataset(self, img_path: str, mode: str = "train", batch: int | None = None) -> Crops:
        names, photos = self._splits[mode]
        training = mode == "train"
        count = self._crops if training else max(_BATCH, round(self._crops * _VALIDATION_SHARE))
        return Crops(Examples(photos, names, augment=training), count, fresh=training)

    def get_model(
        self, cfg: object = None, weights: Any = None, verbose: bool = True
    ) -> SeaDetector:
        model = SeaDetector(self.data["nc"], self._pretrained and weights is None)
        if weights is not None:
            model.load_state_dict(weights.float().state_dict())
        return model

    def final_eval(self) -> None:
        """Left out: Ultralytics' own would strip the checkpoints of what resuming needs."""


def train_camera(
    data_yaml: Path, run: Path, output: Path, epochs: int, crops: int, pretrained: bool = True
) -> None:
    """Train for `epochs` of `crops` each, keeping checkpoints in `run` and resuming from them."""
    splits = {split: read_split(data_yaml, split) for split in ("train", "val")}
    names, photos = splits["train"]
    settings = (names, [photo.path.name for photo in photos], epochs, crops, pretrained)
    wanted = fingerprint(settings, (np.c_[photo.classes, photo.corners] for photo in photos))
    last, mark = run / "weights/last.pt", run / "fingerprint"
    if last.exists():
        refuse_another_run(run, mark.read_text(), wanted)
    run.mkdir(parents=True, exist_ok=True)
    mark.write_text(wanted)
    overrides = {
        "model": "sea_detector.yaml",
        "data": str(data_yaml),
        "save_dir": str(run),
        "device": best_device().type,
        "epochs": epochs,
        "imgsz": CROP_PX,
        "batch": _BATCH,
        "nbs": _BATCH,
        "optimizer": "AdamW",
        "lr0": 7e-4,
        "lrf": 0.02,
        "cos_lr": True,
        "momentum": 0.9,
        "weight_decay": 0.03,
        "warmup_epochs": 1,
        "warmup_bias_lr": 0.0,
        "cls": 1.0,
        "freeze": 1,
        "conf": 0.02,
        "close_mosaic": 0,
        "amp": False,
        "plots": False,
        "deterministic": False,
    }
    done = load_checkpoint(last)[1] if last.exists() else None
    if done is None or done["epoch"] + 1 < done["train_args"]["epochs"]:
        resume = {"resume": str(last)} if done else {}
        CropTrainer(splits, crops, pretrained, overrides | resume).train()
    export_best(run, output, crops)


def export_best(run: Path, output: Path, crops: int) -> None:
    """The checkpoint that scored best on the validation crops."""
    detector, saved = load_checkpoint(run / "weights/best.pt")
    card = {
        "kind": "camera",
        "classes": list(detector.names.values()),
        "strides": STRIDES,
        "origin": {"backbone": BACKBONE, "crops_seen": (saved["epoch"] + 1) * crops},
    }
    example = torch.zeros(1, CROP_PX, CROP_PX, 3, dtype=torch.uint8)
    export(Exported(detector), example, {1: "height", 2: "width"}, card, output)
