"""Where the horizon crosses a frame: from the camera's attitude, and from the picture."""

from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.camera.lens import Lens
from seadet_ros.navigation.transforms import Pose

_ATTITUDE_ERROR_RAD = np.radians(0.5)
_STRIPS = 31
_STEEPEST = np.tan(np.radians(30))
_STEP = np.array([[-1, -2, -2, 0, 2, 2, 1]], np.float32).T / 5
_SHARP_STEP = np.array([[1, 1, -4, 0, 4, -1, -1]], np.float32).T / 4
_FAINTEST = 0.5
_RUNNER_UP_SHARE = 0.6


class Horizon(NamedTuple):
    """The horizon's rows at the frame's left and right edges, and their possible error, in pixels."""

    left: float
    right: float
    spread: float = 0.0

    def holds(self, other: "Horizon") -> bool:
        return max(abs(self.left - other.left), abs(self.right - other.right)) <= self.spread


def horizon_of(lens: Lens, camera: Pose) -> Horizon | None:
    """The horizon by the camera's attitude, or None if the camera is rolled by 45 degrees or more."""
    right, down, ahead = camera.rotation[2]
    if -down <= abs(right):
        return None
    across = (np.array([0, lens.width]) - lens.centre_px[0]) / lens.focal_px[0]
    rows = lens.centre_px[1] - lens.focal_px[1] * (right * across + ahead) / down
    return Horizon(rows[0], rows[1], lens.focal_px[1] * _ATTITUDE_ERROR_RAD)


def find_horizons(pixels: np.ndarray) -> list[Horizon]:
    """The likeliest horizon in an image about 640 px wide, and a second if that is nearly as likely.

    The horizon and the far water under it are seen so nearly edge on that they change sharply
    from row to row and hardly at all along one. Ridges, clouds and near waves change both ways.
    """
    height, width = pixels.shape[:2]
    if min(height, width) < 2 * _STRIPS:
        return []
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY).astype(np.float32)
    drop = _drop(_strips(grey), width)
    if drop:
        shear = np.array([[1, 0, 0], [-drop / width, 1, drop / 2]])
        grey = cv2.warpAffine(grey, shear, (width, height), borderMode=cv2.BORDER_REPLICATE)
    steps = np.abs(_median(cv2.filter2D(_strips(grey), -1, _SHARP_STEP)))
    roughness = _median(_strips(cv2.absdiff(grey[:, 2:], grey[:, :-2])))
    window = np.hanning(15)
    evidence = (steps / (np.convolve(roughness, np.ones(7) / 7, "same") + 0.2)) ** 2
    evidence[:4] = evidence[-4:] = 0
    evidence = np.sqrt(np.convolve(evidence, window / window.sum(), "same"))

    best = evidence.argmax()
    apart = evidence * (np.abs(np.arange(height) - best) > 20)
    rows = [best, apart.argmax()] if apart.max() > _RUNNER_UP_SHARE * evidence[best] else [best]
    return [Horizon(row - drop / 2, row + drop / 2) for row in rows if evidence[row] > _FAINTEST]


def _strips(grey: np.ndarray) -> np.ndarray:
    """(rows, strips): the mean of each row in each vertical strip."""
    height, width = grey.shape
    whole = grey[:, width % _STRIPS // 2 :][:, : width - width % _STRIPS]
    return cv2.resize(whole, (_STRIPS, height), interpolation=cv2.INTER_AREA)


def _median(strips: np.ndarray) -> np.ndarray:
    return np.sort(strips, axis=1)[:, _STRIPS // 2]


def _drop(strips: np.ndarray, width: int) -> float:
    """How many rows the longest straight edge falls from left to right, by a Hough transform.

    Each strip's clearest steps of brightness vote for the lines through them.
    """
    height = len(strips)
    steps = cv2.filter2D(strips, -1, _STEP)
    sizes = np.abs(steps)
    clarity = sizes / (cv2.blur(sizes, (1, height // 8 | 1)) + 0.5)
    clarity[sizes < cv2.dilate(sizes, np.ones((5, 1), np.uint8))] = 0
    rows, columns = np.argpartition(-clarity, 6, axis=0)[:6], np.arange(_STRIPS)
    votes = (np.sign(steps) * np.minimum(clarity / 3, 1))[rows, columns].ravel()

    reach = int(_STEEPEST * width / 4)
    drops = 4 * np.array(sorted(range(-reach, reach + 1), key=abs))  # A tie goes to the levellest.
    across = (columns + 0.5) / _STRIPS - 0.5
    middles = (rows + 0.5 - drops[:, None, None] * across).clip(0, height - 1).astype(int)
    cells = middles + height * np.arange(len(drops))[:, None, None]
    tally = np.bincount(cells.ravel(), np.tile(votes, len(drops)), len(drops) * height)
    support = np.abs(cv2.blur(tally.reshape(-1, height)[:, 1:-1], (3, 1)))
    return float(drops[support.max(axis=1).argmax()])
