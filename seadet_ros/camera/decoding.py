"""Decodes compressed images, in the same way for a photo and for a message."""

from contextlib import suppress
from io import BytesIO

import cv2
import numpy as np
from PIL.Image import DecompressionBombError
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile

from seadet_ros.camera.bit_depth import eight_bit
from seadet_ros.errors import InputError

MAX_PIXELS = 64_000_000


def decode_picture(data: bytes | np.ndarray) -> np.ndarray:
    """JPEG, PNG and the like to upright 8-bit BGR."""
    encoded = np.frombuffer(data, np.uint8)
    whole = encoded.tobytes()
    if size := _stated_size(whole):
        refuse_oversize(*size)
    try:
        pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        pixels = None
    if pixels is None or _is_truncated_jpeg(whole):
        raise InputError("not a whole picture in a known format")
    refuse_oversize(*pixels.shape[1::-1])
    return eight_bit(pixels)


def refuse_oversize(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"a picture must have 1 to {MAX_PIXELS:,} pixels, not {width} x {height}")


def _stated_size(data: bytes) -> tuple[int, int] | None:
    """Reads the width and height from the header, before any memory is taken for the pixels.

    It avoids `Image.open`, because Ultralytics replaces that with a function that installs a
    package when it meets a bad file.
    """
    for kind in (JpegImageFile, PngImageFile, TiffImageFile):
        try:
            with suppress(SyntaxError, OSError, ValueError):
                return kind(BytesIO(data)).size
        except DecompressionBombError as error:
            raise InputError(f"a picture must have 1 to {MAX_PIXELS:,} pixels") from error
    return None


def _is_truncated_jpeg(data: bytes) -> bool:
    """OpenCV 4 fills in the rest of a truncated JPEG with grey, and reports no error."""
    if not data.startswith(b"\xff\xd8"):
        return False
    at = 2  # Step over the segments before the scan: a thumbnail there has an end of its own.
    while data[at : at + 1] == b"\xff" and data[at + 1 : at + 2] not in (b"\xda", b"\xff"):
        at += 2 + int.from_bytes(data[at + 2 : at + 4], "big")
    return data.rfind(b"\xff\xd9", at) < 0
