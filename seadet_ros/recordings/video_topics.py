"""A bag's H.264, H.265, VP9 and AV1 topics, as the CompressedImage topics that the stages take."""

from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace

import av

from seadet_ros.camera.boxes import Image
from seadet_ros.errors import InputError
from seadet_ros.recordings.video import DECODER_OPTIONS, UprightBgr
from seadet_ros.ros.messages.cdr import deserialise, serialise
from seadet_ros.ros.messages.common import origin_of
from seadet_ros.ros.messages.images import CompressedImage, video_codec, write_compressed

PICTURES = "sensor_msgs/msg/CompressedImage"
_FOXGLOVE, _FFMPEG = (
    "foxglove_msgs/msg/CompressedVideo",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
)
VIDEO_TYPES = (PICTURES, _FOXGLOVE, _FFMPEG)
_MOST_DELAYED = 64
"""Packets. H.264 and H.265 hold at most 16 frames back."""


def video_format(kind: str, data: bytes) -> str | None:
    """As a message names it. None for a CompressedImage that holds a still picture."""
    with suppress(InputError):
        message = deserialise(kind, data)
        format: str = message.encoding if kind == _FFMPEG else message.format
        return format if kind != PICTURES or video_codec(format) else None
    return None if kind == PICTURES else "an unknown format"


class VideoTopic:
    """Decodes one topic from its start. Each frame keeps the stamp of its own packet."""

    def __init__(self, kind: str, codec: str) -> None:
        self._kind, self._decoder = kind, av.CodecContext.create(codec, "r")
        self._decoder.options = DECODER_OPTIONS
        self._origins: dict[int, tuple[int, str]] = {}
        self._pixels = UprightBgr()
        self.packets = self.frames = 0

    def pictures(self, data: bytes | None) -> Iterator[bytes]:
        """The messages that this one completes. None ends the video."""
        with suppress(InputError, av.FFmpegError):
            for frame in self._decoder.decode(None if data is None else self._packet(data)):  # type: ignore[attr-defined]
                if origin := self._origins.pop(frame.pts, None):
                    self.frames += 1
                    # BMP loses nothing, and takes almost no time to write and read.
                    still = CompressedImage.of(Image(*origin, self._pixels(frame)), "bmp")
                    yield serialise(PICTURES, *write_compressed(still))

    def _packet(self, data: bytes) -> av.Packet:
        self.packets += 1
        message = deserialise(self._kind, data)
        if not len(message.data):  # To FFmpeg, that would be the end.
            raise InputError("an empty packet")
        if self._kind == _FOXGLOVE:
            message = SimpleNamespace(
                header=SimpleNamespace(stamp=message.timestamp, frame_id=message.frame_id),
                data=message.data,
            )
        self._origins[self.packets] = origin_of(message)
        self._origins.pop(self.packets - _MOST_DELAYED, None)
        packet = av.Packet(message.data.tobytes())
        packet.pts = self.packets
        return packet
