"""Photos with boxes, in the Ultralytics layout."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.recordings.documents import read_yaml
from seadet_ros.recordings.pictures import photos_in


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    classes: np.ndarray
    corners: np.ndarray
    """(boxes, 4): x1, y1, x2, y2, as shares of the photo's width and height."""


def read_split(data_yaml: Path, split: str) -> tuple[list[str], list[LabelledPhoto]]:
    """The class names, and the photos of "train", "val" or "test"."""
    data = read_yaml(data_yaml)
    for key in ("names", split):
        if not data.get(key):
            raise InputError(f"{data_yaml} has no '{key}' entry")
    names = data["names"]
    names = [
        str(names[index])
        for index in (sorted(names) if isinstance(names, dict) else range(len(names)))
    ]
    folder = data_yaml.parent / data.get("path", "") / data[split]
    if "images" not in folder.parts:
        raise InputError(f"{folder} is not under a folder 'images', so its labels cannot be found")
    at = len(folder.parts) - 1 - folder.parts[::-1].index("images")
    labels = Path(*folder.parts[:at], "labels", *folder.parts[at + 1 :])
    photos = [
        _labelled(path, labels / f"{path.stem}.txt", len(names)) for path in photos_in(folder)
    ]
    if not any(len(photo.classes) for photo in photos):
        raise InputError(f"{labels} holds no box for any photo in {folder}")
    return names, photos


def _labelled(photo: Path, label: Path, class_count: int) -> LabelledPhoto:
    """A photo with no label file has nothing in it."""
    lines = label.read_text("utf-8-sig", "replace").splitlines() if label.exists() else []
    rows = []
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                kind, x, y, width, height = map(float, line.split())
                valid = kind in range(class_count) and all(
                    0 <= v <= 1.01 for v in (x, y, width, height)
                )
            except ValueError:
                valid = False
            if not valid:
                raise InputError(
                    f"{label}, line {number}: expected a class below {class_count}, then x, y, "
                    f"width and height from 0 to 1, not '{line.strip():.60}'"
                )
            rows.append((kind, x - width / 2, y - height / 2, x + width / 2, y + height / 2))
    table = np.array(rows).reshape(-1, 5)
    return LabelledPhoto(photo, table[:, 0].astype(int), table[:, 1:])
