"""What the second look's head should answer at each cell, and the loss on its answers."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seadet_ros.camera.boxes import areas
from seadet_ros.camera.second_look import CELL_PX
from seadet_ros.training.cropping import Example

_SPREAD = 0.45
"""The standard deviation of the peak at an object's centre, as a share of its half size."""
_PLATEAU = 1.4
"""The peak is cut flat at 1, since the centre of a large object is not known to a cell."""
_BOX_GAIN = 2.0
_USUAL_CELLS = 10
"""A box longer than this weighs more in the loss.

Small boxes get their corners from the fast network.
"""


def targets(example: Example, classes: int) -> np.ndarray:
    """(5 + 2 classes, rows, columns): distances, their weight, heat maps and their weights.

    A cell belongs to the smallest object that it lies in. A large object's many cells weigh less.
    """
    height, width = (side // CELL_PX for side in example.pixels.shape[:2])
    cells = np.mgrid[:height, :width][::-1] + 0.5
    table = np.zeros((5 + 2 * classes, height, width), np.float32)
    distances, box_weight, heat, weight = table[:4], table[4], table[5:-classes], table[-classes:]
    weight[:] = 1
    for *corners, kind in example.crowds:
        x1, y1, x2, y2 = np.divide(corners, CELL_PX)
        weight[int(kind), int(y1) : int(y2) + 1, int(x1) : int(x2) + 1] = 0
    for *corners, kind in example.boxes[np.argsort(-areas(example.boxes[:, :4]))]:
        low, high = np.reshape(corners, (2, 2, 1, 1)) / CELL_PX
        offsets = (cells - (low + high) / 2) / np.maximum((high - low) / 2, 1.5)
        own = (np.abs(offsets) <= 1).all(axis=0)
        peak = np.exp(-(offsets**2).sum(axis=0)[own] / (2 * _SPREAD**2))
        heat[:, own] = 0
        heat[int(kind), own] = np.minimum(_PLATEAU * peak, 1)
        weight[:, own] = min(1, 4 / np.sqrt(own.sum()))
        distances[:, own] = np.r_[cells - low, high - cells][:, own]
        box_weight[own] = peak / peak.sum() * np.clip((high - low).max() / _USUAL_CELLS, 0.4, 2.5)
    return table


def loss(output: Tensor, wanted: Tensor) -> Tensor:
    """Quality focal loss on the heat maps and generalised IoU on the boxes, for each object."""
    classes = output.shape[1] - 4
    distances, box_weight, heat, weight = wanted.split([4, 1, classes, classes], 1)
    given, logits = output.split([4, classes], 1)
    errors = functional.binary_cross_entropy_with_logits(logits, heat, reduction="none")
    errors = errors * (logits.sigmoid() - heat).abs() * weight

    shared, hull = _area(given.minimum(distances)), _area(given.maximum(distances))
    union = _area(given) + _area(distances) - shared
    misfits = 2 - shared / union - union / hull
    return (errors.sum() / 4 + _BOX_GAIN * (misfits * box_weight).sum()) / box_weight.sum().clamp(
        min=1
    )


def _area(distances: Tensor) -> Tensor:
    return torch.prod((distances[:, :2] + distances[:, 2:]).clamp(min=1e-3), 1, keepdim=True)
