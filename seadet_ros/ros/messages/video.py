"""The message types that carry H.264, H.265, VP9 or AV1 video."""

from contextlib import suppress

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.ros.messages.cdr import deserialise
from seadet_ros.ros.messages.common import origin_of
from seadet_ros.ros.messages.images import video_codec

PICTURES = "sensor_msgs/msg/CompressedImage"
_FOXGLOVE = "foxglove_msgs/msg/CompressedVideo"
_FFMPEG = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
VIDEO_TYPES = (PICTURES, _FOXGLOVE, _FFMPEG)


def video_format(kind: str, data: bytes) -> str | None:
    """As a message names it. None for a CompressedImage that holds a still picture."""
    with suppress(InputError):
        message = deserialise(kind, data)
        format: str = message.encoding if kind == _FFMPEG else message.format
        return format if kind != PICTURES or video_codec(format) else None
    return None if kind == PICTURES else "an unknown format"


def read_packet(kind: str, data: bytes) -> tuple[tuple[int, str], bytes]:
    """Its stamp and frame, and its part of the video."""
    message = deserialise(kind, data)
    if not len(message.data):  # To FFmpeg, that would be the end.
        raise InputError("an empty packet")
    if kind != _FOXGLOVE:
        return origin_of(message), message.data.tobytes()
    stamp_ns = message.timestamp.sec * SECOND_NS + message.timestamp.nanosec
    return (stamp_ns, message.frame_id.lstrip("/")), message.data.tobytes()
