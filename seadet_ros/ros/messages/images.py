"""Image and CompressedImage."""

import re
from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np

from seadet_ros.camera.bit_depth import eight_bit
from seadet_ros.camera.boxes import Image
from seadet_ros.camera.decoding import decode_picture, refuse_oversize
from seadet_ros.errors import InputError
from seadet_ros.ros.messages.common import Fields, Message, header, origin_of

try:
    from cv_bridge import CvBridge
except ModuleNotFoundError:
    from seadet_ros.ros.standalone.cv_bridge import CvBridge

_BRIDGE = CvBridge()
_PACKED = re.compile(
    r"(mono|rgba?|bgra?|bayer_(?:rggb|bggr|gbrg|grbg))(8|1[0246])|yuv422(?:_yuy2)?"
)
_PLANAR = {
    "nv12": cv2.COLOR_YUV2BGR_NV12,
    "nv21": cv2.COLOR_YUV2BGR_NV21,
    "i420": cv2.COLOR_YUV2BGR_I420,
    "yv12": cv2.COLOR_YUV2BGR_YV12,
}
"""YUV 4:2:0: the rows of luma, then half as many bytes of chroma."""
_ALIASES = {
    "uyvy": "yuv422",
    **dict.fromkeys(("yuyv", "yuy2"), "yuv422_yuy2"),
    **dict.fromkeys(("yuv420", "yuv420p", "yu12"), "i420"),
    **{
        f"{bits}uc{channels}": f"{family}{bits}"
        for bits in (8, 16)
        for channels, family in ((1, "mono"), (3, "bgr"), (4, "bgra"))
    },
}
_CODECS = {"[hx]264": "h264", "[hx]265|hevc": "hevc", "vp9": "vp9", "av1": "libdav1d"}
"""FFmpeg's decoder for a pattern in a format's or an encoder's name."""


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
    encoding = _encoding(image)
    return encoding in (*_PLANAR, "nv24") or bool(_PACKED.fullmatch(encoding))


def video_codec(format: str) -> str | None:
    return next((codec for name, codec in _CODECS.items() if re.search(name, format.lower())), None)


def read_image(image: Message) -> list[Image]:
    if not is_picture(image):
        raise InputError(f"the image encoding '{image.encoding:.30}' is not one of colour or grey")
    refuse_oversize(image.width, image.height)
    parts = _PACKED.fullmatch(_encoding(image))
    return [Image(*origin_of(image), _packed(image, parts) if parts else _planar(image))]


def _encoding(image: Message) -> str:
    return _ALIASES.get(image.encoding.lower(), image.encoding.lower())


def _packed(image: Message, parts: re.Match[str]) -> np.ndarray:
    family, encoding = parts[1] or "yuv", f"{parts[1]}8" if parts[1] else parts[0]
    channels = {"yuv": 2, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}.get(family, 1)
    # cv_bridge shears rows whose padding is not a whole pixel, so it gets them with none.
    pixels = array_of(image, np.uint8 if parts[2] in (None, "8") else np.uint16, channels)
    if family == "yuv" and image.width % 2:
        raise InputError(f"a {encoding} image cannot have an odd width")
    if channels == 4:  # Alpha says nothing of the depth.
        pixels, encoding = cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR), f"{family[:3]}8"
    pixels = eight_bit(pixels)
    tidy = SimpleNamespace(is_bigendian=0, **image_fields(0, "", pixels, encoding))
    return pixels if encoding == "bgr8" else _BRIDGE.imgmsg_to_cv2(tidy, "bgr8")


def _planar(image: Message) -> np.ndarray:
    """Drivers differ on whether `step`, `height` or neither counts the chroma too."""
    encoding, data = _encoding(image), np.frombuffer(image.data, np.uint8)
    width, height, step = image.width, image.height, image.step
    planes = 3 if encoding == "nv24" else 1.5
    if len(data) == height * step:
        height, step = (
            (height, step / planes) if step >= planes * width else (height / planes, step)
        )
    if len(data) != planes * height * step or step < width or any(np.mod([width, height, step], 2)):
        raise InputError(
            f"a {width} x {image.height} {image.encoding} image with step {image.step} "
            f"cannot have {len(data)} bytes"
        )
    rows = data.reshape(-1, int(step))
    if encoding != "nv24":
        return np.ascontiguousarray(cv2.cvtColor(rows, _PLANAR[encoding])[:, :width])
    luma, chroma = np.split(rows, [int(height)])
    chroma = np.ascontiguousarray(chroma.reshape(len(luma), -1, 2)[::2, :width:2])
    return cv2.cvtColorTwoPlane(luma[:, :width].copy(), chroma, _PLANAR["nv12"])


def write_image(frame: Image) -> list[Fields]:
    return [image_fields(frame.stamp_ns, frame.frame_id, frame.pixels, "bgr8")]


def read_compressed(image: Message) -> list[Image]:
    if video_codec(image.format):
        raise InputError(f"{image.format:.30} video is read only from bags: republish it as raw")
    return [Image(*origin_of(image), decode_picture(image.data))]


def write_compressed(frame: CompressedImage) -> list[Fields]:
    data = np.frombuffer(frame.data, np.uint8)
    return [
        {"header": header(frame.stamp_ns, frame.frame_id), "format": frame.format, "data": data}
    ]
