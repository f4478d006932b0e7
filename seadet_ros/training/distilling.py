"""Feature distillation from DINOv2 into the detector.

Boxes say little about the land, water and sky that fill most of a photo, and a small network
overfits to its few locations. So it also learns to predict DINOv2's features, which tell those
things apart anywhere. They are computed once per photo, and cut and rotated with each crop.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from seadet_ros.outputs import staged
from seadet_ros.recordings.pictures import read_photo
from seadet_ros.training.camera_teacher import FeatureTeacher

CELL_PX = 16
"""The stride of the detector's level that predicts the features."""
CHANNELS = 48
"""The principal components that are kept: half as many as that level has channels."""
_TEACHER_PX = 392
"""28 patches across a photo, which makes a patch about a cell wide in a usual crop."""
_BASIS_PHOTOS = 150


class FeatureMaps:
    """The teacher's features for each photo, kept in `folder`. Missing ones are worked out now."""

    def __init__(self, photos: Sequence[Path], folder: Path) -> None:
        self._folder = folder
        if missing := [photo for photo in photos if not self._file(photo).exists()]:
            folder.mkdir(parents=True, exist_ok=True)
            teacher = FeatureTeacher()
            basis = self._basis(teacher, photos[:: len(photos) // _BASIS_PHOTOS + 1])
            for photo in missing:
                features = teacher.features(read_photo(photo), _TEACHER_PX)
                _save(self._file(photo), ((features - basis[0]) @ basis[1:].T).astype(np.float16))

    def cut(self, photo: Path, to_photo: np.ndarray, width: int, height: int) -> np.ndarray:
        """(rows, columns, CHANNELS) for the cells of a crop, and zero for those off the photo.

        `to_photo` (3, 3) takes the crop's pixels to shares of the photo's width and height.
        """
        features = np.load(self._file(photo)).astype(np.float32)
        rows, columns = features.shape[:2]
        from_cells = np.array([[CELL_PX, 0, CELL_PX / 2], [0, CELL_PX, CELL_PX / 2], [0, 0, 1]])
        to_patches = np.array([[columns, 0, -0.5], [0, rows, -0.5]]) @ to_photo @ from_cells
        patches_a_cell = int(abs(np.linalg.det(to_patches[:, :2])) ** 0.5) | 1
        features = cv2.blur(features, (patches_a_cell, patches_a_cell))
        size, flags = (width // CELL_PX, height // CELL_PX), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(features, to_patches, size, flags=flags)

    def _file(self, photo: Path) -> Path:
        return self._folder / f"{hashlib.sha256(bytes(photo.absolute())).hexdigest()[:16]}.npy"

    def _basis(self, teacher: FeatureTeacher, sample: Sequence[Path]) -> np.ndarray:
        """The mean, then the principal components, half whitened so sky and water do not dominate."""
        if not (path := self._folder / "basis.npy").exists():
            maps = (teacher.features(read_photo(photo), _TEACHER_PX) for photo in sample)
            patches = np.concatenate([each.reshape(-1, each.shape[2]) for each in maps])
            variances, axes = np.linalg.eigh(np.cov(patches.T, bias=True))
            components = (axes / variances.clip(min=1e-6) ** 0.25).T[-CHANNELS:]
            _save(path, np.r_[[patches.mean(axis=0)], components].astype(np.float32))
        return np.load(path)


class FeatureHead(nn.Sequential):
    """Predicts the teacher's features from a level of `width` channels. It is not exported."""

    def __init__(self, width: int) -> None:
        super().__init__(
            nn.Conv2d(width, 2 * width, 1), nn.ReLU(), nn.Conv2d(2 * width, CHANNELS, 1)
        )

    def loss(self, level: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        """The mean cosine distance, over the cells whose `wanted` features are not zero."""
        known = wanted.any(dim=1)
        distances = 1 - functional.cosine_similarity(self(level.float()), wanted)
        return (distances * known).sum() / known.sum().clamp(min=1)


def _save(path: Path, array: np.ndarray) -> None:
    with staged(path) as scratch, scratch.open("wb") as file:
        np.save(file, array)
