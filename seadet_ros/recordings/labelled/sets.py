"""What every layout is read into."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.recordings.pictures import PHOTO_SUFFIXES, natural_order, read_photo
from seadet_ros.settings.declaring import refuse_unknown

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    classes: np.ndarray
    corners: np.ndarray
    """(boxes, 4): x1, y1, x2, y2, as shares of the upright photo's width and height."""
    crowds: np.ndarray = field(default_factory=lambda: np.zeros((0, 5)))
    """(regions, 5): the same, then a class, for regions that hold many unboxed objects."""

    @classmethod
    def from_pixels(
        cls, path: Path, size: Sequence[float], rows: Sequence[Sequence[float]], source: Path
    ) -> "LabelledPhoto":
        """`rows` hold corners in pixels, a class, and 1 for a crowd. A size of 0 is unknown."""
        size = size if min(size) > 0 else read_photo(path).shape[1::-1]
        table = np.array(rows, float).reshape(-1, 6)
        table[:, :4] /= np.tile(size, 2)
        for box in table[:, :4]:
            if not ((box[:2] <= box[2:]) & (box[:2] < 1) & (box[2:] > 0)).all():
                raise InputError(
                    f"{source}: the box {(box * np.tile(size, 2)).round(1).tolist()} is inside "
                    f"out, or outside {path.name}, which is {size[0]:g} x {size[1]:g}"
                )
        boxes, crowds = table[table[:, 5] == 0], table[table[:, 5] != 0]
        return cls(path, boxes[:, 4].astype(int), boxes[:, :4].clip(0, 1), crowds[:, :5])

    def corners_in(self, pixels: np.ndarray) -> np.ndarray:
        return self.corners * np.tile(pixels.shape[1::-1], 2)


@dataclass(frozen=True)
class LabelledSet:
    names: list[str]
    splits: dict[str, list[LabelledPhoto]]
    """Any of train, val and test. Data that names no split is all train."""
    notes: list[str] = field(default_factory=list)
    """On what was passed over."""

    def split(self, name: str) -> list[LabelledPhoto]:
        refuse_unknown([name], self.splits, "split")
        if not any(len(photo.classes) for photo in self.splits[name]):
            raise InputError(f"no photo in the split '{name}' has a box")
        return self.splits[name]

    def for_training(self) -> "LabelledSet":
        """With no val, the last tenth of train serves: neighbours by name are often alike."""
        splits = {"train": self.split("train"), "val": self.splits.get("val", [])}
        if not splits["val"]:
            photos = sorted(splits["train"], key=lambda photo: natural_order(photo.path))
            kept = len(photos) - max(1, round(_VALIDATION_SHARE * len(photos)))
            splits = {"train": photos[:kept], "val": photos[kept:]}
        parted = LabelledSet(self.names, splits)
        return LabelledSet(self.names, {name: parted.split(name) for name in splits})

    def renamed(self, changes: Mapping[str, str]) -> "LabelledSet":
        """Classes that end up with one name become one."""
        refuse_unknown(changes, self.names, "class")
        new = [changes.get(name, name) for name in self.names]
        names = list(dict.fromkeys(new))
        numbers = np.array([names.index(name) for name in new], int)

        def changed(photo: LabelledPhoto) -> LabelledPhoto:
            crowds = np.c_[photo.crowds[:, :4], numbers[photo.crowds[:, 4].astype(int)]]
            return replace(photo, classes=numbers[photo.classes], crowds=crowds)

        return LabelledSet(names, {key: list(map(changed, p)) for key, p in self.splits.items()})


class PhotoIndex:
    """Finds the photo that a label file means, wherever under `root` the set keeps its photos."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._by_stem = defaultdict(list)
        for path in files_under(root, PHOTO_SUFFIXES):
            self._by_stem[path.stem].append(path)

    def __contains__(self, name: str) -> bool:
        return _as_path(name).stem in self._by_stem

    def find(self, name: str, label: Path) -> Path:
        """Of several with that name, the one whose folders are most like the label's."""
        given = _as_path(name)
        if not (photos := self._by_stem.get(given.stem)):
            raise InputError(f"{label}: there is no photo {given.name:.80} under {self._root}")
        split = split_of(label.relative_to(self._root))

        def likeness(photo: Path) -> tuple[int, ...]:
            return (
                photo.parts[-len(given.parts) :] == given.parts,
                split_of(photo.parent.relative_to(self._root)) == split,
                len(os.path.commonpath([photo, label])),
                photo.suffix.lower() != ".png",  # Masks are kept as PNG, under their photo's name.
            )

        best, *others = sorted(photos, key=likeness, reverse=True)
        if others and likeness(others[0]) == likeness(best):
            raise InputError(f"{label} could mean {best} or {others[0]}")
        return best


def _as_path(name: str) -> Path:
    return Path(name.replace("\\", "/"))


def files_under(root: Path, suffixes: Iterable[str]) -> list[Path]:
    """In natural order, through links to folders, and with nothing hidden."""
    found, seen = [], set()
    for folder, folders, names in os.walk(root, followlinks=True):
        seen.add(os.path.realpath(folder))
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__")) and os.path.realpath(Path(folder, name)) not in seen
        ]
        wanted = (n for n in names if n.lower().endswith(tuple(suffixes)) and n[0] != ".")
        found += [Path(folder, name) for name in wanted]
    return sorted(found, key=natural_order)


def split_named(path: Path) -> str | None:
    """By the last word in a path that names one, as in instances_val2017.json or training/."""
    words = re.findall("[a-z]+", str(path).lower())
    return next((_SPLIT_WORDS[word] for word in words[::-1] if word in _SPLIT_WORDS), None)


def split_of(path: Path) -> str:
    return split_named(path) or "train"
