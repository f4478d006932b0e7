"""A trial's items over time, kept on disk, and thinned evenly so that the report stays small."""

import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import cv2
import numpy as np

from seadet_ros.camera.previews import as_jpeg
from seadet_ros.console.scene import CAMERA, HEALTH, RADAR, SITUATION, VIDEO, Item

MOST_BYTES = 14_000_000
"""In base 64, and with the portraits, this makes a report of under 25 MB."""
_INTERVALS_S = {SITUATION: 0.9, HEALTH: 0.9, RADAR: 0.9, VIDEO: 1.9, CAMERA: 0.0}
_HALVED_FROM_S, _HALVED_QUALITY = 1.5, 60
"""Once a camera's pictures are thinned to this interval, many small ones serve better than few large."""
_OVERHEAD_BYTES = 100
"""Of a record, in memory and in the page."""
_LAST_BLOCK = b"\x03\x00"


class _Record(NamedTuple):
    time_s: float
    offset: int
    text_bytes: int
    jpeg_bytes: int

    @property
    def size(self) -> int:
        return self.text_bytes + self.jpeg_bytes + _OVERHEAD_BYTES


@dataclass
class _Reel:
    interval_s: float
    records: list[_Record] = field(default_factory=list)
    size: int = 0

    def is_due(self, time_s: float) -> bool:
        return not self.records or time_s - self.records[-1].time_s > self.interval_s

    def thin(self) -> None:
        span_s = self.records[-1].time_s - self.records[0].time_s
        self.interval_s = max(self.interval_s, 1.9 * span_s / len(self.records))
        self.records = self.records[::2]
        self.size = sum(record.size for record in self.records)


class Film:
    """Each kind and name of item has a reel. When they are too large together, the largest is thinned."""

    def __init__(self, spool: IO[bytes], most_bytes: int = MOST_BYTES) -> None:
        self._spool, self._most_bytes, self._end = spool.fileno(), most_bytes, 0
        self._reels: dict[tuple[str, str], _Reel] = {}
        self._last: tuple[float, Item] | None = None
        """The latest situation, if it was not due. A report ends with it all the same."""

    def add(self, time_s: float, item: Item) -> None:
        reel = self._reels.setdefault((item.kind, item.name), _Reel(_INTERVALS_S[item.kind]))
        is_due = reel.is_due(time_s)
        if item.kind == SITUATION:
            self._last = None if is_due else (time_s, item)
        if not is_due:
            return
        text, jpeg = _deflated(time_s, item), item.jpeg
        if item.kind == CAMERA and reel.interval_s >= _HALVED_FROM_S:
            halved = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_REDUCED_COLOR_2)
            jpeg = as_jpeg(halved, _HALVED_QUALITY)
        if os.pwrite(self._spool, text + jpeg, self._end) < len(text) + len(jpeg):
            raise OSError("the disk is full")
        reel.records.append(record := _Record(time_s, self._end, len(text), len(jpeg)))
        reel.size, self._end = reel.size + record.size, self._end + len(text) + len(jpeg)
        if sum(each.size for each in self._reels.values()) > self._most_bytes:
            max(self._reels.values(), key=lambda each: each.size).thin()

    def texts(self) -> bytes:
        """One raw deflate stream, with a line `[time_s, item]` for each record, reel by reel."""
        parts = [os.pread(self._spool, each.text_bytes, each.offset) for each in self._records()]
        return b"".join([*parts, _deflated(*self._last) if self._last else b"", _LAST_BLOCK])

    def jpegs(self) -> Iterator[bytes]:
        """Of each record, in the same order. Empty where it has no picture."""
        for each in self._records():
            yield os.pread(self._spool, each.jpeg_bytes, each.offset + each.text_bytes)

    def _records(self) -> Iterator[_Record]:
        return (record for reel in self._reels.values() for record in reel.records)


def _deflated(time_s: float, item: Item) -> bytes:
    """Blocks that refer to nothing before them, so any choice of records makes one valid stream."""
    packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    return packer.compress(f"[{time_s:.3f},{item.text}]\n".encode()) + packer.flush(
        zlib.Z_FULL_FLUSH
    )
