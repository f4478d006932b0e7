"""Makes a daylight crop look as if a thermal camera had taken it."""

import cv2
import numpy as np

_MOST_GAIN = 3.0
"""The limit of the automatic contrast, which would otherwise turn flat water into noise."""
_COARSEST_PX = 4.0
"""The widest that a sensor's pixel appears: an 80 px frame, enlarged to 320."""
_LEAST_SENSOR_PIXELS = 6
"""The smallest target stays this many sensor pixels long, so that no box is left empty."""


def as_thermal(rng: np.random.Generator, pixels: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Grey in either polarity, stretched in contrast, coarse, and with stripes down the columns."""
    height, width = pixels.shape[:2]
    grey = cv2.transform(pixels, rng.dirichlet(np.ones(3))[None]).astype(np.float32)
    if rng.random() < 0.5:
        grey = 255 - grey
    if rng.random() < 0.5:  # A boat is warmer than the water, whether it is painted dark or light.
        level = np.median(grey[:, ::4], axis=1, keepdims=True)
        grey = level * rng.uniform(0.3, 1) + np.abs(grey - level)
    gain = min(_MOST_GAIN, rng.uniform(120, 280) / (np.ptp(grey) + 1))
    grey = (grey - grey.mean()) * gain + rng.uniform(60, 150)

    smallest_px = (corners[:, 2:] - corners[:, :2]).max(axis=1).min(initial=np.inf)
    sensor_px = rng.uniform(1, np.clip(smallest_px / _LEAST_SENSOR_PIXELS, 1, _COARSEST_PX))
    size = (round(width / sensor_px), round(height / sensor_px))
    grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    noise = rng.normal(0, rng.uniform(0, 4), grey.shape) + rng.normal(0, rng.uniform(0, 3), size[0])
    grey = cv2.resize((grey + noise).clip(0, 255).astype(np.uint8), (width, height))
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
