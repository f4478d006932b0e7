"""Photos, folders of photos, and video."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from seadet_ros.camera.decoding import decode_picture
from seadet_ros.errors import InputError

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".m4v", ".webm", ".ts", ".mts")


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
        return len(photos), _read_ahead(photos)
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(f"{path} is not a photo, a folder of photos or a video")
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    if not video.grab():
        raise InputError(f"{path} holds no video that can be read")
    return int(video.get(cv2.CAP_PROP_FRAME_COUNT)), _frames(video)


def _read_ahead(photos: list[Path]) -> Iterator[Picture]:
    """Each is decoded while the one before is in use."""
    with ThreadPoolExecutor(1) as reader:
        reads = (
            reader.submit(lambda p: Picture(p.name, read_photo(p), p), each) for each in photos
        )
        coming = next(reads)
        for following in reads:
            yield coming.result()
            coming = following
        yield coming.result()


def _frames(video: cv2.VideoCapture) -> Iterator[Picture]:
    """From the frame that has already been grabbed."""
    while True:
        time_s = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        yield Picture(f"{time_s:.3f}", video.retrieve()[1], time_s=time_s)
        if not video.grab():
            return
