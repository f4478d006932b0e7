"""Compressed pictures to pixels, the same way for a photo and for a message."""

import cv2
import numpy as np

from seadet_ros.errors import InputError

MAX_PIXELS = 64_000_000


def decode_picture(data: bytes | np.ndarray) -> np.ndarray:
    """JPEG, PNG and the like to upright 8-bit BGR."""
    encoded = np.frombuffer(data, np.uint8)
    try:
        pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError("not a whole picture in a known format")
    refuse_oversize(*pixels.shape[1::-1])
    return pixels


def refuse_oversize(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"a picture must have 1 to {MAX_PIXELS:,} pixels, not {width} x {height}")
