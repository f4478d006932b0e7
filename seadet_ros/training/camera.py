"""Trains a camera model with Ultralytics' trainer, and exports it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.nn.tasks import load_checkpoint
from ultralytics.utils.torch_utils import get_flops, get_num_params

from seadet_ros.inference.models import Model
from seadet_ros.inference.runtimes import activation_ranges
from seadet_ros.recordings.labelled import LabelledSet
from seadet_ros.training.camera_data import Crops, WholePhotos
from seadet_ros.training.camera_examples import Examples
from seadet_ros.training.camera_network import SeaDetector
from seadet_ros.training.camera_recipes import BATCH, CROP_PX, PAPER_PX, Method, Network, Recipe
from seadet_ros.training.distilling import FeatureMaps
from seadet_ros.training.export import export
from seadet_ros.training.precision import best_device, tune_for_cpu
from seadet_ros.training.resuming import fingerprint, refuse_another_run
from seadet_ros.training.std_network import Yolov8n, Yolov8Std
from seadet_ros.training.unfolding import unfold
from seadet_ros.training.yolo import Detector, Exported

_VALIDATION_SHARE, _MOST_VALIDATION_CROPS = 0.08, 800
_RANGE_CROPS = (32, 320)
"""The fewest and most crops over which the ranges of the activations are measured."""


def build_network(network: Network, classes: int, pretrained: bool) -> Detector:
    if network is Network.mobilenet:
        return SeaDetector(classes, pretrained)
    return Yolov8Std(classes) if network is Network.yolov8_std else Yolov8n(classes)


class Trainer(DetectionTrainer):
    def __init__(self, labelled: LabelledSet, recipe: Recipe, overrides: dict[str, Any]) -> None:
        self._labelled, self._recipe = labelled, recipe
        super().__init__(overrides=overrides)

    def get_dataset(self) -> dict[str, Any]:
        names = dict(enumerate(self._labelled.names))
        return {"train": "train", "val": "val", "names": names, "nc": len(names), "channels": 3}

    def build_dataset(
        self, img_path: str, mode: str = "train", batch: int | None = None
    ) -> torch.utils.data.Dataset:
        names, photos = self._labelled.names, self._labelled.splits[mode]
        recipe, training = self._recipe, mode == "train"
        if recipe.method is Method.paper:
            options = {"augment": training, "rect": not training, "hyp": self.args}
            return WholePhotos(
                photos, data=self.data, imgsz=recipe.size_px, batch_size=batch, **options
            )
        if not training:
            count = np.clip(recipe.crops * _VALIDATION_SHARE, BATCH, _MOST_VALIDATION_CROPS)
            return Crops(Examples(photos, names, recipe.size_px, False), int(count), fresh=False)
        paths = [photo.path for photo in photos]
        features = FeatureMaps(paths, self.save_dir / "features") if recipe.distil else None
        return Crops(Examples(photos, names, recipe.size_px, True, features), recipe.crops, True)

    def get_model(self, cfg: object = None, weights: Any = None, verbose: bool = True) -> Any:
        recipe = self._recipe
        pretrained = recipe.pretrained and weights is None and not recipe.start
        model = build_network(recipe.network, self.data["nc"], pretrained)
        if recipe.distil:
            model.add_feature_head()
        if weights is not None:
            model.load_state_dict(weights.float().state_dict())
        elif recipe.start:
            self._start_from(Model(recipe.start, "camera"), model)
        return tune_for_cpu(model)

    def _start_from(self, start: Model, model: Detector) -> None:
        known = {name.casefold(): row for row, name in enumerate(start.card["classes"])}
        rows = [known.get(name.casefold()) for name in self._labelled.names]
        rgb = np.array(sample_crops(self._labelled, 2 * BATCH))[..., ::-1] / np.float32(255)
        unfold(start.path, model, rows, torch.from_numpy(rgb).permute(0, 3, 1, 2))

    def final_eval(self) -> None:
        """Does nothing. Ultralytics' version would strip the checkpoints of what resuming needs."""


def sample_crops(data: LabelledSet, count: int) -> list[np.ndarray]:
    examples = Examples(data.splits["train"], data.names, CROP_PX, augment=True)
    return [examples.draw(np.random.default_rng(seed)).pixels for seed in range(count)]


def train_camera(data: LabelledSet, run: Path, output: Path, recipe: Recipe) -> None:
    """Checkpoints are kept in the folder `run`, and training resumes from them."""
    names, photos = data.names, data.splits["train"]
    settings = (names, [photo.path.name for photo in photos], recipe)
    labels = (np.r_[np.c_[photo.corners, photo.classes], photo.crowds] for photo in photos)
    wanted = fingerprint(settings, labels)
    last, mark = run / "weights/last.pt", run / "fingerprint"
    if last.exists():
        refuse_another_run(run, mark.read_text(), wanted)
    run.mkdir(parents=True, exist_ok=True)
    mark.write_text(wanted)
    overrides = recipe.options | {
        "model": f"{recipe.network.value}.yaml",
        "data": "data.yaml",
        "save_dir": str(run),
        "device": best_device().type,
        "amp": False,
        "plots": False,
        "deterministic": False,
    }
    done = load_checkpoint(last)[1] if last.exists() else None
    if done is None or done["epoch"] + 1 < done["train_args"]["epochs"]:
        resume = {"resume": str(last)} if done else {}
        Trainer(data, recipe, overrides | resume).train()
    crops = sample_crops(data, int(np.clip(4 * len(photos), *_RANGE_CROPS)))
    export_checkpoint(run / "weights/best.pt", output, recipe.start, crops)


def export_checkpoint(
    checkpoint: Path, output: Path, start: str | None = None, crops: Sequence[np.ndarray] = ()
) -> None:
    """With `crops` to measure its activations on, the model can also run in 8 bits."""
    detector, saved = load_checkpoint(checkpoint)
    options = saved["train_args"]
    folded = Exported(detector)
    card: dict[str, Any] = {
        "kind": "camera",
        "classes": list(detector.names.values()),
        "strides": detector.stride.int().tolist(),
        "origin": {
            "network": type(detector).__name__,
            "steps": saved["updates"],
            "parameters": get_num_params(folded),
            "gflops_at_640": round(get_flops(folded.detector), 1),
            "val_map50_by_epoch": saved["train_results"]["metrics/mAP50(B)"],
        },
    }
    if start:
        card["origin"]["started_from"] = Model(start, "camera").card["origin"]
    if options["imgsz"] == PAPER_PX:
        card["whole_px"] = PAPER_PX
    example = torch.zeros(1, options["imgsz"], options["imgsz"], 3, dtype=torch.uint8)

    def measure(graph: Path) -> dict[str, Any]:
        batches = (crop[None] for crop in crops)
        return {"ranges": activation_ranges(graph, "/detector/", batches)} if crops else {}

    export(folded, example, {1: "height", 2: "width"}, card, output, True, measure)
