"""Labelled photos as Ultralytics' trainer wants them: in crops, or whole."""

from collections.abc import Sequence
from math import ceil, floor
from typing import Any

import cv2
import numpy as np
import torch
from ultralytics.data import YOLODataset
from ultralytics.utils.ops import xyxy2xywh

from seadet_ros.recordings.labelled import LabelledPhoto
from seadet_ros.recordings.pictures import read_photo
from seadet_ros.training.camera_examples import Examples
from seadet_ros.training.cropping import Example

_GRID_PX = 4
"""The finest stride of any of the networks."""
_MARGIN_PX = 8
"""The loss may assign a tiny object to anchors this far outside its box."""


class Crops(torch.utils.data.Dataset):
    """New examples every epoch for training, and the same ones for validation."""

    def __init__(self, examples: Examples, count: int, fresh: bool) -> None:
        self._examples, self._count = examples, count
        seeds = range(0 if fresh else count)
        self._fixed = [examples.draw(np.random.default_rng(seed)) for seed in seeds]
        self.labels: list[dict[str, Any]] = [{"cls": np.zeros((1, 1))}]

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> dict[str, Any]:
        source = self._examples
        example = self._fixed[index] if self._fixed else source.draw(np.random.default_rng())
        table, side = torch.from_numpy(example.boxes).float(), source.size_px
        rgb = cv2.cvtColor(example.pixels, cv2.COLOR_BGR2RGB)
        item = {
            "img": torch.from_numpy(rgb).permute(2, 0, 1),
            "unlabelled": torch.from_numpy(unlabelled_cells(example, source.class_count)),
            "cls": table[:, 4:],
            "bboxes": xyxy2xywh(table[:, :4]) / side,
            "batch_idx": torch.zeros(len(table)),
            "im_file": f"{index}.jpg",
            "ori_shape": (side, side),
            "ratio_pad": ((1.0, 1.0), (0, 0)),
        }
        if example.features is not None:
            item["features"] = torch.from_numpy(example.features).permute(2, 0, 1)
        return item

    @staticmethod
    def collate_fn(items: list[dict[str, Any]]) -> dict[str, Any]:
        batch = YOLODataset.collate_fn(items)
        maps = batch.keys() & {"unlabelled", "features"}
        return batch | {key: torch.stack(batch[key]) for key in maps}


def unlabelled_cells(example: Example, class_count: int) -> np.ndarray:
    """(classes, rows, columns): where a class may be present with no box.

    That is in its crowds, but not on a boxed object, whose class and extent are known.
    """
    cells = np.zeros((class_count, *(side // _GRID_PX for side in example.pixels.shape[:2])), bool)
    for *corners, kind in example.crowds:
        cells[int(kind)][_cells_of(np.array(corners))] = True
    for corners in example.boxes[:, :4] + _MARGIN_PX * np.array([-1, -1, 1, 1]):
        for layer in cells:
            layer[_cells_of(corners)] = False
    return cells


def _cells_of(corners: np.ndarray) -> tuple[slice, slice]:
    x1, y1, x2, y2 = corners.clip(min=0) / _GRID_PX
    return slice(floor(y1), ceil(y2)), slice(floor(x1), ceil(x2))


class WholePhotos(YOLODataset):
    """Ultralytics' own augmentation, on labels that were read from any layout.

    Ultralytics' reader is not used, since that writes caches among the photos and rewrites some JPEGs.
    """

    def __init__(self, photos: Sequence[LabelledPhoto], **options: Any) -> None:
        self._photos = photos
        super().__init__(img_path="", **options)

    def get_img_files(self, img_path: str) -> list[str]:
        return [str(photo.path) for photo in self._photos]

    def get_labels(self) -> list[dict[str, Any]]:
        return [
            {
                "im_file": str(photo.path),
                "shape": read_photo(photo.path).shape[:2],
                "cls": photo.classes[:, None].astype(np.float32),
                "bboxes": xyxy2xywh(photo.corners).astype(np.float32),
                "segments": [],
                "keypoints": None,
                "normalized": True,
                "bbox_format": "xywh",
            }
            for photo in self._photos
        ]
