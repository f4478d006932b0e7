"""Ultralytics' layout: a data.yaml, and a text file under labels/ for each photo under images/."""

from pathlib import Path

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.recordings.documents import read_lines, read_yaml
from seadet_ros.recordings.labelled.sets import LabelledPhoto, LabelledSet, files_under, split_named
from seadet_ros.recordings.pictures import PHOTO_SUFFIXES, some_names


def read_yolo(data_yaml: Path) -> LabelledSet:
    data = read_yaml(data_yaml)
    names = data.get("names")
    if isinstance(names, dict):
        numbered = {str(number): name for number, name in names.items()}
        names = [numbered.get(str(number)) for number in range(len(names))]
    if not names or not isinstance(names, list) or None in names:
        raise InputError(f"{data_yaml}: 'names' must list the classes, or number them from 0")
    splits = {}
    for split in ("train", "val", "test"):
        entries = data.get(split) or []
        photos = [
            photo
            for entry in (entries if isinstance(entries, list) else [entries])
            for photo in _photos(data_yaml, str(data.get("path") or ""), str(entry), split)
        ]
        if photos:
            splits[split] = [_labelled(photo, len(names)) for photo in photos]
    if not splits:
        raise InputError(f"{data_yaml} gives no photos for train, val or test")
    notes = _unmatched([photo.path for split in splits.values() for photo in split])
    return LabelledSet([str(name) for name in names], splits, notes)


def _photos(data_yaml: Path, root: str, entry: str, split: str) -> list[Path]:
    """Paths often date from another machine, or start with ../ or the set's own folder, as Roboflow's do.

    So leading folders are dropped until it is found, as long as what is left still names a split.
    """
    entry, here = entry.replace("\\", "/"), data_yaml.parent
    parts = Path(entry).parts
    tails = (Path(*parts[start:]) for start in range(1, len(parts)))
    places = (
        here / Path(root).expanduser() / entry,
        here / entry,
        here / entry.removeprefix("../"),
        *(here / tail for tail in tails if split_named(tail)),
    )
    place = next((place for place in places if place.exists()), None)
    if place is None:
        if split == "test":  # Roboflow names it whether or not there is one.
            return []
        raise InputError(f"{data_yaml}: its {split} entry, {places[0]}, does not exist")
    if place.is_dir():
        return files_under(place, PHOTO_SUFFIXES)
    return [place.parent / line.replace("\\", "/") for line in read_lines(place) if line]


def _label_of(photo: Path) -> Path:
    """Under labels/ in place of the last images/, or else beside the photo."""
    beside = photo.absolute().with_suffix(".txt")
    head, found, tail = str(beside).rpartition("/images/")
    apart = Path(f"{head}/labels/{tail}")
    return apart if found and apart.exists() else beside


def _unmatched(photos: list[Path]) -> list[str]:
    """Notes on the photos with no label file, and the label files beside theirs with no photo."""
    labels = {photo: label for photo in photos if (label := _label_of(photo)).exists()}
    folders = {label.parent for label in labels.values()}
    spare = {each for folder in folders for each in folder.glob("[!.]*.txt")} - {*labels.values()}
    kinds = {
        "No label file, so taken to hold nothing": set(photos) - labels.keys(),
        "No photo in any split, so passed over": [p for p in spare if p.name != "classes.txt"],
    }
    return [f"{what}: {some_names(paths)}" for what, paths in kinds.items() if paths]


def _labelled(photo: Path, class_count: int) -> LabelledPhoto:
    """A photo with no label file has nothing in it. An outline counts as the box round it."""
    label, rows = _label_of(photo), []
    for number, line in enumerate(read_lines(label) if label.exists() else [], 1):
        if not line:
            continue
        try:
            kind, *values = map(float, line.split())
            points = np.reshape(values, (-1, 2))
            valid = kind in range(class_count) and len(points) > 1
        except ValueError:
            valid = False
        if not valid or not ((points > -0.01) & (points < 1.01)).all():
            raise InputError(
                f"{label}, line {number}: expected a class below {class_count}, then x, y, "
                f"width and height from 0 to 1, not '{line:.60}'"
            )
        if len(points) == 2:
            points = points[0] + points[1] * [[-0.5], [0.5]]
        rows.append((kind, *points.min(axis=0), *points.max(axis=0)))
    table = np.array(rows).reshape(-1, 5)
    return LabelledPhoto(photo, table[:, 0].astype(int), table[:, 1:].clip(0, 1))
