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
    if pixels is None or _is_cut_jpeg(encoded.tobytes()):
        raise InputError("not a whole picture in a known format")
    refuse_oversize(*pixels.shape[1::-1])
    return pixels


def refuse_oversize(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"a picture must have 1 to {MAX_PIXELS:,} pixels, not {width} x {height}")


def _is_cut_jpeg(data: bytes) -> bool:
    """OpenCV 4 fills in the rest of one with grey, and says nothing."""
    if not data.startswith(b"\xff\xd8"):
        return False
    at = 2  # Step over the segments before the scan: a thumbnail there has an end of its own.
    while data[at : at + 1] == b"\xff" and data[at + 1 : at + 2] not in (b"\xda", b"\xff"):
        at += 2 + int.from_bytes(data[at + 2 : at + 4], "big")
    return data.rfind(b"\xff\xd9", at) < 0
