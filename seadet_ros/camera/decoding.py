"""Compressed pictures to pixels, the same way for a photo and for a message."""

import warnings
from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from seadet_ros.errors import InputError

MAX_PIXELS = 64_000_000
_UNREADABLE = "not a whole picture in a known format"


def decode_picture(data: bytes | np.ndarray) -> np.ndarray:
    """JPEG, PNG and the like to upright 8-bit BGR."""
    encoded = np.frombuffer(data, np.uint8)
    whole = encoded.tobytes()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            size = Image.open(BytesIO(whole)).size  # From the header, before any memory is taken.
    except Image.DecompressionBombError as error:
        raise InputError(f"a picture must have at most {MAX_PIXELS:,} pixels") from error
    except (OSError, ValueError) as error:
        raise InputError(_UNREADABLE) from error
    refuse_oversize(*size)
    pixels = None if _is_cut_jpeg(whole) else cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    if pixels is None:
        raise InputError(_UNREADABLE)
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
