"""Photos, folders of photos, and video."""

import re
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from seadet_ros.camera.decoding import decode_picture
from seadet_ros.errors import InputError

if TYPE_CHECKING:
    from seadet_ros.recordings.video import Video

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff"),
    *(".webp", ".avif", ".jp2", ".pgm", ".ppm"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".avi", ".mov", ".mkv", ".m4v", ".webm", ".ts", ".mts", ".m2ts"),
    *(".mpg", ".mpeg", ".wmv", ".flv", ".h264", ".h265", ".hevc"),
)
_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
"""Those that every build of OpenCV can write."""
_MOST_NAMED = 3


@dataclass(frozen=True)
class Picture:
    name: str
    pixels: np.ndarray
    photo: Path | None = None
    time_s: float | None = None
    """From the start of its video."""


def natural_order(path: Path) -> str:
    """A key by which 2.jpg comes before 10.jpg."""
    return re.sub(r"\d+", lambda number: number[0].zfill(24), str(path))


def photos_in(folder: Path) -> list[Path]:
    """In natural order. Hidden files are left out."""
    photos = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in PHOTO_SUFFIXES and not path.name.startswith(".")
    ]
    if not photos:
        raise InputError(f"{folder} holds no photos ({', '.join(PHOTO_SUFFIXES)})")
    return sorted(photos, key=natural_order)


def read_photo(path: Path) -> np.ndarray:
    try:
        return decode_picture(path.read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_pictures(
    path: Path, note: Callable[[str], None] = lambda _: None
) -> tuple[int, Iterator[Picture]]:
    """How many pictures a photo, a folder or a video holds, and those pictures.

    `note` is told of whatever is passed over. A video that does not say its length counts 0.
    """
    path.stat()
    if path.is_dir() or path.suffix.lower() in PHOTO_SUFFIXES:
        photos = photos_in(path) if path.is_dir() else [path]
        shown = set(path.glob("[!.]*")) if path.is_dir() else set()
        if others := shown.difference(photos):
            note(f"Not photos of a known kind, and passed over: {some_names(others)}")
        return len(photos), _read_ahead(Picture(p.name, read_photo(p), p) for p in photos)
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(f"{path} is not a photo, a folder of photos or a video")
    video = _open_video(path)
    frames = video.frames(note)
    return video.count, _read_ahead(Picture(f"{t:.3f}", pixels, time_s=t) for t, pixels in frames)


def some_names(paths: Collection[Path]) -> str:
    names = [path.name for path in sorted(paths, key=natural_order)[:_MOST_NAMED]]
    rest = len(paths) - len(names)
    return ", ".join(names) + (f" and {rest} more" if rest else "")


@contextmanager
def write_video(path: Path, like: Path) -> Iterator[Callable[[np.ndarray], None]]:
    """Gives what adds a frame to a new video, of the same size and frame rate as the video `like`."""
    if (codec := _CODECS.get(path.suffix.lower())) is None:
        raise InputError(f"{path.name} must end in one of {', '.join(_CODECS)}")
    source = _open_video(like)
    # MPEG-4 takes no time base finer than 1/65535 s, which a rate with more decimals would need.
    rate_hz, size = round(source.rate_hz, 2), source.size
    writer = cv2.VideoWriter(
        str(path), cv2.CAP_FFMPEG, cv2.VideoWriter_fourcc(*codec), rate_hz, size
    )
    if not writer.isOpened():
        raise InputError(f"{path.name} cannot be written as {codec} video")
    try:
        yield writer.write
    finally:
        writer.release()


def _open_video(path: Path) -> "Video":
    from seadet_ros.recordings.video import Video  # FFmpeg is slow to load.

    return Video(path)


def _read_ahead(pictures: Iterator[Picture]) -> Iterator[Picture]:
    """Each is decoded while the one before is in use."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, pictures, None)
        while (picture := coming.result()) is not None:
            coming = reader.submit(next, pictures, None)
            yield picture
