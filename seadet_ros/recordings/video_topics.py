"""A bag's H.264, H.265, VP9 and AV1 topics, as the CompressedImage topics that the stages take."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av

from seadet_ros.camera.boxes import Image
from seadet_ros.errors import InputError
from seadet_ros.recordings.video import DECODER_OPTIONS, UprightBgr
from seadet_ros.ros.messages.cdr import serialise
from seadet_ros.ros.messages.images import CompressedImage, write_compressed
from seadet_ros.ros.messages.video import PICTURES, read_packet

_MOST_DELAYED = 64
"""Packets. H.264 and H.265 hold at most 16 frames back."""


class VideoTopic:
    """Decodes one topic from its start. Each frame keeps the stamp of its own packet."""

    def __init__(self, kind: str, codec: str) -> None:
        self._kind = kind
        self._decoder: Any = av.CodecContext.create(codec, "r")
        self._decoder.options = DECODER_OPTIONS
        self._origins: dict[int, tuple[int, str]] = {}
        self._pixels = UprightBgr()
        self.packets = self.frames = 0

    def pictures(self, data: bytes | None) -> Iterator[bytes]:
        """The messages that this one completes. None ends the video."""
        with suppress(InputError, av.FFmpegError):
            for frame in self._decoder.decode(None if data is None else self._packet(data)):
                if origin := self._origins.pop(frame.pts, None):
                    self.frames += 1
                    # BMP loses nothing, and takes almost no time to write and read.
                    still = CompressedImage.of(Image(*origin, self._pixels(frame)), "bmp")
                    yield serialise(PICTURES, *write_compressed(still))

    def _packet(self, data: bytes) -> av.Packet:
        self.packets += 1
        self._origins[self.packets], payload = read_packet(self._kind, data)
        self._origins.pop(self.packets - _MOST_DELAYED, None)
        packet = av.Packet(payload)
        packet.pts = self.packets
        return packet
