"""Reduces an image of more than 8 bits, whose encoding does not say how much of its range is used."""

import cv2
import numpy as np

_FULL_SCALES = (2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
"""The largest values that the usual sensors give."""
_OUTLYING_PERCENT = 0.05
"""This much is ignored at each end of the histogram, because of dead and hot pixels."""
_NARROW_SHARE = 0.25
"""An image that spans less of its full scale is stretched. Thermal counts span a few percent."""
_SAMPLES = 50_000


def eight_bit(pixels: np.ndarray) -> np.ndarray:
    """Scales an image by the least bit depth that holds it, or stretches it if it fills little of
    that.

    One count never becomes more than one grey level, so the noise of a blank image is not
    amplified.
    """
    if pixels.dtype == np.uint8:
        return pixels
    counts = pixels.dtype.kind != "f"
    pixels = pixels if pixels.dtype == np.uint16 else np.nan_to_num(pixels.astype(np.float32))
    every = int(np.sqrt(pixels.size / _SAMPLES)) | 1  # Odd, to meet each colour of a Bayer mosaic.
    ends = np.percentile(pixels[::every, ::every], [_OUTLYING_PERCENT, 100 - _OUTLYING_PERCENT])
    low, high = ends.tolist()
    full = next((each for each in _FULL_SCALES if high <= each), high)
    if counts and low >= 0 and not 0 < high - low < _NARROW_SHARE * full:
        low, high = 0, full
    span = max(high - low, 255 if counts else 1e-6)
    gain, middle = 255 / span, (low + high) / 2
    levels = cv2.addWeighted(pixels, gain, pixels, 0, 127.5 - gain * middle, dtype=cv2.CV_8U)
    return levels.reshape(pixels.shape)
