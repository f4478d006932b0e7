"""A video file's frames, upright and on a clock that only goes forward."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
import av.filter
import numpy as np

from seadet_ros.camera.decoding import MAX_PIXELS
from seadet_ros.errors import InputError

DECODER_OPTIONS: dict[str, Any] = {"max_pixels": str(MAX_PIXELS)}
_OPEN_OPTIONS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)
"""A camera's tags may not be UTF-8. PyAV 19 always allows that, and Python 3.10 has an older PyAV."""
_USUAL_RATE_HZ = 25.0
_LONGEST_GAP_S = 3600.0
"""A longer one is a restart: FFmpeg reads a transport stream's step back as a leap of 26 hours."""
_SLACK_S = 1.0
"""A whole video may end this long before it says, since its last frame may be held."""


class UprightBgr:
    """Converts frames. A filter graph reuses its buffers, which halves the time of `reformat`."""

    def __init__(self) -> None:
        self._graph, self._form = av.filter.Graph(), (0, 0, "")

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        if (form := (frame.width, frame.height, frame.format.name)) != self._form:
            self._graph, self._form = (graph := av.filter.Graph()), form
            source = graph.add("buffer", "video_size={}x{}:pix_fmt={}:time_base=1".format(*form))
            graph.link_nodes(source, graph.add("format", "bgr24"), graph.add("buffersink"))
        self._graph.vpush(frame)
        upright = np.rot90(self._graph.vpull().to_ndarray(), round(frame.rotation / 90))
        return np.ascontiguousarray(upright)


class Video:
    def __init__(self, path: Path) -> None:
        self._path, self._pixels = path, UprightBgr()
        try:
            with self._open() as container:
                stream = container.streams.video[0]
                rate_hz = float(
                    (container.duration and stream.average_rate) or stream.guessed_rate or 0
                )
                self.rate_hz = rate_hz if 0.01 <= rate_hz <= 600 else _USUAL_RATE_HZ
                self._duration_s = _duration_s(container)
                self._stated_count = stream.frames
                self.count = stream.frames or round(self._duration_s * self.rate_hz)
                self.size = self._pixels(next(filter(None, _decoded(container)))).shape[1::-1]
        except (av.FFmpegError, IndexError, StopIteration) as error:
            raise InputError(f"{path} holds no video that can be read") from error

    def frames(self, note: Callable[[str], None]) -> Iterator[tuple[float, np.ndarray]]:
        """Seconds from the first, and BGR. At the end `note` is told of any damage."""
        time_s, last_s, count, damaged, restarts = 0.0, None, 0, 0, 0
        with self._open() as container:
            # AVI has no presentation times, and FFmpeg's guesses at them can be out of order.
            in_order = container.format.name == "avi"
            for frame in _decoded(container):
                damaged += frame is None or frame.is_corrupt
                if frame is None:
                    continue
                ticks = frame.dts if in_order else frame.pts
                stamp_s = None if ticks is None else float(ticks * (frame.time_base or 0))
                step_s = 1 / self.rate_hz
                if stamp_s is not None and last_s is not None:
                    if 0 < stamp_s - last_s <= _LONGEST_GAP_S:
                        step_s = stamp_s - last_s
                    else:
                        restarts += stamp_s != last_s
                if count:
                    time_s += step_s
                last_s, count = stamp_s, count + 1
                yield time_s, self._pixels(frame)
        name, end_s = self._path.name, time_s + 1 / self.rate_hz
        stated_s = max(self._duration_s, self._stated_count / self.rate_hz if in_order else 0)
        if restarts:
            note(f"{name}: its clock restarts at {restarts} of its frames, which are kept in order")
        if end_s < stated_s - _SLACK_S and count != self._stated_count:
            note(f"{name} is damaged or cut short: it ends at {end_s:.1f} s of {stated_s:.1f} s")
        elif damaged:
            note(f"{name} is damaged: at least {damaged} of its frames are spoilt or lost")

    def _open(self) -> "av.container.InputContainer":
        return av.open(str(self._path.resolve()), **_OPEN_OPTIONS)


def _duration_s(container: "av.container.InputContainer") -> float:
    """Of the pictures alone, since the sound may go on. 0 if the file does not say."""
    stream = container.streams.video[0]
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        return 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])  # As Matroska has it.
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0


def _decoded(container: "av.container.InputContainer") -> Iterator[av.VideoFrame | None]:
    """None stands for a packet that is damaged. Decoding goes on past it."""
    stream = container.streams.video[0]
    if stream.codec_context is None:
        return
    stream.codec_context.thread_type, stream.codec_context.options = "AUTO", DECODER_OPTIONS
    try:
        for packet in container.demux(stream):
            frames: list[av.VideoFrame | None] = [None]
            with suppress(av.FFmpegError):
                frames = [*packet.decode()]
                if packet.is_corrupt:
                    frames.append(None)
            yield from frames
    except (av.FFmpegError, IndexError):  # Damage can make a stream appear part way.
        yield None
