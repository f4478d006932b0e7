"""Photos, folders of photos, and video."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from seadet_ros.camera.decoding import decode_picture
from seadet_ros.errors import InputError

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".m4v", ".webm", ".ts", ".mts")
_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
"""Those that every build of OpenCV can write."""
_USUAL_FRAME_RATE_HZ = 25.0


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


def read_pictures(path: Path) -> tuple[int, Iterator[Picture]]:
    """How many pictures a photo, a folder or a video holds, and those pictures."""
    path.stat()
    if path.is_dir() or path.suffix.lower() in PHOTO_SUFFIXES:
        photos = photos_in(path) if path.is_dir() else [path]
        return len(photos), _read_ahead(Picture(p.name, read_photo(p), p) for p in photos)
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(f"{path} is not a photo, a folder of photos or a video")
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    if not video.grab():
        raise InputError(f"{path} holds no video that can be read")
    return int(video.get(cv2.CAP_PROP_FRAME_COUNT)), _read_ahead(_frames(video))


@contextmanager
def write_video(path: Path, like: Path) -> Iterator[Callable[[np.ndarray], None]]:
    """Gives what adds a frame to a new video, of the same size and frame rate as the video `like`."""
    if (codec := _CODECS.get(path.suffix.lower())) is None:
        raise InputError(f"{path.name} must end in one of {', '.join(_CODECS)}")
    source = cv2.VideoCapture(str(like.resolve()), cv2.CAP_FFMPEG)
    rate_hz, size = source.get(cv2.CAP_PROP_FPS), source.read()[1].shape[1::-1]
    source.release()
    # MPEG-4 takes no time base finer than 1/65535 s, which a rate with more decimals would need.
    rate_hz = round(rate_hz, 2) if 0.01 <= rate_hz <= 600 else _USUAL_FRAME_RATE_HZ
    writer = cv2.VideoWriter(
        str(path), cv2.CAP_FFMPEG, cv2.VideoWriter_fourcc(*codec), rate_hz, size
    )
    if not writer.isOpened():
        raise InputError(f"{path.name} cannot be written as {codec} video")
    try:
        yield writer.write
    finally:
        writer.release()


def _read_ahead(pictures: Iterator[Picture]) -> Iterator[Picture]:
    """Each is decoded while the one before is in use."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, pictures, None)
        while (picture := coming.result()) is not None:
            coming = reader.submit(next, pictures, None)
            yield picture


def _frames(video: cv2.VideoCapture) -> Iterator[Picture]:
    """From the frame that has already been grabbed."""
    while True:
        time_s = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        yield Picture(f"{time_s:.3f}", video.retrieve()[1], time_s=time_s)
        if not video.grab():
            return
