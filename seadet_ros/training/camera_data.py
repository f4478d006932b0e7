"""Labelled photos as Ultralytics' trainer wants them: in crops, or whole."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from ultralytics.data import YOLODataset
from ultralytics.utils.ops import xyxy2xywh

from seadet_ros.recordings.labelled import LabelledPhoto
from seadet_ros.recordings.pictures import read_photo
from seadet_ros.training.camera_examples import Examples


class Crops(torch.utils.data.Dataset):
    """New examples every epoch for training, and the same ones for validation."""

    collate_fn = staticmethod(YOLODataset.collate_fn)

    def __init__(self, examples: Examples, count: int, fresh: bool) -> None:
        self._examples, self._count, self._fresh = examples, count, fresh
        self.labels: list[dict[str, Any]] = [{"cls": np.zeros((1, 1))}]

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> dict[str, Any]:
        pixels, boxes = self._examples.draw(np.random.default_rng(None if self._fresh else index))
        table, side = torch.from_numpy(boxes).float(), self._examples.size_px
        return {
            "img": torch.from_numpy(pixels[..., ::-1].copy()).permute(2, 0, 1),
            "cls": table[:, 4:],
            "bboxes": xyxy2xywh(table[:, :4]) / side,
            "batch_idx": torch.zeros(len(table)),
            "im_file": f"{index}.jpg",
            "ori_shape": (side, side),
            "ratio_pad": ((1.0, 1.0), (0, 0)),
        }


class WholePhotos(YOLODataset):
    """Ultralytics' own augmentation, on labels that were read from any layout.

    Its own reader is left out, since that writes caches among the photos and rewrites some JPEGs.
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
