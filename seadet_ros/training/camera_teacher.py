"""Large pretrained models that teach the small one: DETR by its boxes, DINOv2 by its features.

They need the package `transformers`, and download their weights from Hugging Face.
"""

from typing import Any

import cv2
import numpy as np
import torch

from seadet_ros.camera.boxes import areas, intersections
from seadet_ros.errors import InputError
from seadet_ros.training.precision import best_device, mixed_precision, tune_for_cpu

BOX_TEACHER, FEATURE_TEACHER = "facebook/detr-resnet-50", "facebook/dinov2-small"
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_SURE_SCORE, _POSSIBLE_SCORE = 0.95, 0.4
"""DETR's scores run high: between these two, a box may as well be a quay or a hut as a boat."""
_SAME_OBJECT_SHARE = 0.5
"""A box that shares this much of its area with a label is that object, or a part of it."""


class BoxTeacher:
    def __init__(self) -> None:
        self._network = _load("DetrForObjectDetection", BOX_TEACHER)

    def boats(self, pixels: np.ndarray, longest_px: int) -> np.ndarray:
        """(100, 5), best first: corners as shares of the photo's size, then the score."""
        size = np.array(pixels.shape[1::-1]) * longest_px / max(pixels.shape[:2])
        output = _run(self._network, pixels, size.round())
        boat = self._network.config.label2id["boat"]
        scores = output.logits[0].float().softmax(-1)[:, boat].cpu().numpy()
        centres, sizes = np.split(output.pred_boxes[0].float().cpu().numpy(), 2, axis=1)
        corners = np.c_[centres - sizes / 2, centres + sizes / 2].clip(0, 1)
        return np.c_[corners, scores][np.argsort(-scores)]


class FeatureTeacher:
    def __init__(self) -> None:
        self._network = _load("Dinov2Model", FEATURE_TEACHER)

    def features(self, pixels: np.ndarray, longest_px: int) -> np.ndarray:
        """(rows, columns, 384): a vector for each patch of the photo, shrunk to `longest_px`."""
        patch_px = self._network.config.patch_size
        size = np.array(pixels.shape[1::-1]) * min(1, longest_px / max(pixels.shape[:2]))
        columns, rows = np.maximum(size / patch_px, 1).round().astype(int)
        output = _run(self._network, pixels, np.array([columns, rows]) * patch_px)
        return output.last_hidden_state[0, 1:].float().cpu().numpy().reshape(rows, columns, -1)


def unlabelled_boats(labelled: np.ndarray, boats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Finds the teacher's `boats` that are not among the corners `labelled`.

    Returns the corners of those to learn, and of those to count as neither boat nor background:
    the teacher is unsure of them, or they hold a labelled object and may be a group.
    """
    known, unsure = labelled, []
    for *corners, score in boats[boats[:, 4] >= _POSSIBLE_SCORE]:
        box = np.array(corners)
        shared = intersections(box, known)
        if (shared >= _SAME_OBJECT_SHARE * areas(box)).any():
            continue
        if score >= _SURE_SCORE and not (shared >= _SAME_OBJECT_SHARE * areas(known)).any():
            known = np.r_[known, [box]]
        else:
            unsure.append(box)
    return known[len(labelled) :], np.reshape(unsure, (-1, 4))


def _load(design: str, name: str) -> Any:
    try:
        import transformers
    except ModuleNotFoundError as error:
        raise InputError(f"{name} needs the package transformers: install it with pip") from error
    network = getattr(transformers, design).from_pretrained(name, use_kernels=False)
    return tune_for_cpu(network).to(best_device()).eval().requires_grad_(False)


def _run(network: Any, pixels: np.ndarray, size: np.ndarray) -> Any:
    method = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_LINEAR
    rgb = cv2.resize(pixels, size.astype(int).tolist(), interpolation=method)[..., ::-1] / 255
    batch = torch.from_numpy((rgb - IMAGENET_MEAN) / IMAGENET_SPREAD).float()[None]
    with mixed_precision(best_device()):
        return network(batch.permute(0, 3, 1, 2).to(best_device()))
