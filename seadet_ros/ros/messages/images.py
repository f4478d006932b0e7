"""Image and CompressedImage."""

import re
from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np

from seadet_ros.camera.boxes import Image
from seadet_ros.camera.decoding import decode_picture, refuse_oversize
from seadet_ros.errors import InputError
from seadet_ros.ros.messages.common import Fields, Message, header, origin_of

try:
    from cv_bridge import CvBridge
except ModuleNotFoundError:
    from seadet_ros.ros.standalone.cv_bridge import CvBridge

_BRIDGE = CvBridge()
_COLOUR = re.compile(r"(mono|rgba?|bgra?|bayer_(?:rggb|bggr|gbrg|grbg))(8|16)|yuv422(?:_yuy2)?")
_ALIASES = {
    "uyvy": "yuv422",
    "yuyv": "yuv422_yuy2",
    "8UC1": "mono8",
    "8UC3": "bgr8",
    "8UC4": "bgra8",
}


@dataclass(frozen=True)
class CompressedImage:
    stamp_ns: int
    frame_id: str
    format: str
    data: bytes

    @classmethod
    def of(cls, frame: Image, format: str = "jpeg") -> "CompressedImage":
        data = cv2.imencode(f".{format}", frame.pixels)[1].tobytes()
        return cls(frame.stamp_ns, frame.frame_id, format, data)


def array_of(image: Message, dtype: type, channels: int) -> np.ndarray:
    """(height, width, channels) in this machine's byte order, with no padding after the rows."""
    kind = np.dtype(dtype).newbyteorder(">" if image.is_bigendian else "<")
    row_bytes = image.width * channels * kind.itemsize
    if image.step < row_bytes or len(image.data) != image.height * image.step:
        raise InputError(
            f"a {image.width} x {image.height} {image.encoding} image with step {image.step} "
            f"cannot have {len(image.data)} bytes"
        )
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)[:, :row_bytes]
    values: np.ndarray = np.ascontiguousarray(rows).view(kind).astype(dtype, copy=False)
    return values.reshape(image.height, image.width, channels)


def image_fields(stamp_ns: int, frame: str, array: np.ndarray, encoding: str) -> Fields:
    data = np.ascontiguousarray(array).view(np.uint8).ravel()
    height, width = array.shape[:2]
    shape = {"height": height, "width": width, "step": len(data) // height}
    return {"header": header(stamp_ns, frame), "encoding": encoding, "data": data, **shape}


def is_picture(image: Message) -> bool:
    return bool(_COLOUR.fullmatch(_ALIASES.get(image.encoding, image.encoding)))


def read_image(image: Message) -> list[Image]:
    encoding = _ALIASES.get(image.encoding, image.encoding)
    if not (parts := _COLOUR.fullmatch(encoding)):
        raise InputError(f"the image encoding '{image.encoding:.30}' is not one of colour or grey")
    refuse_oversize(image.width, image.height)
    family = parts[1] or "yuv"
    channels = {"yuv": 2, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}.get(family, 1)
    # cv_bridge shears rows whose padding is not a whole pixel, so it gets them with none.
    pixels = array_of(image, np.uint16 if parts[2] == "16" else np.uint8, channels)
    if family == "yuv" and image.width % 2:
        raise InputError(f"a {encoding} image cannot have an odd width")
    tidy = SimpleNamespace(is_bigendian=0, **image_fields(0, "", pixels, encoding))
    return [
        Image(
            *origin_of(image), pixels if encoding == "bgr8" else _BRIDGE.imgmsg_to_cv2(tidy, "bgr8")
        )
    ]


def write_image(frame: Image) -> list[Fields]:
    return [image_fields(frame.stamp_ns, frame.frame_id, frame.pixels, "bgr8")]


def read_compressed(image: Message) -> list[Image]:
    return [Image(*origin_of(image), decode_picture(image.data))]


def write_compressed(frame: CompressedImage) -> list[Fields]:
    data = np.frombuffer(frame.data, np.uint8)
    return [
        {"header": header(frame.stamp_ns, frame.frame_id), "format": frame.format, "data": data}
    ]
