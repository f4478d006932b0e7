"""COCO: a JSON file a split."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from seadet_ros.errors import InputError
from seadet_ros.recordings.labelled.sets import LabelledPhoto, LabelledSet, PhotoIndex, split_of


def is_coco(path: Path) -> bool:
    """COCO's own captions and keypoints lie beside its boxes."""
    other = path.name.startswith(("captions", "person_keypoints"))
    return not other and b"annotations" in path.read_bytes().replace(b"\0", b"")


def read_coco(documents: list[Path], root: Path) -> LabelledSet:
    if root.resolve().name.lower().startswith("annotation"):  # The photos lie beside that folder.
        documents, root = [path.resolve() for path in documents], root.resolve().parent
    index = PhotoIndex(root)
    splits: dict[str, list[LabelledPhoto]] = defaultdict(list)
    names: list[str] = []
    for path in documents:
        try:
            photos = _photos(json.loads(path.read_bytes()), path, names, index)
        except KeyError as error:
            raise InputError(f"{path} is not a valid COCO file: it lacks {error}") from error
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path} is not a valid COCO file: {error}") from error
        splits[split_of(path.relative_to(root))] += photos
    return LabelledSet(names, dict(splits))


def _photos(document: Any, path: Path, names: list[str], index: PhotoIndex) -> list[LabelledPhoto]:
    """Adds to `names`: each file may number the classes in its own way."""
    numbers = {}
    for category in sorted(document["categories"], key=lambda each: each["id"]):
        if category["name"] is None or not (name := str(category["name"]).strip()):
            raise ValueError(f"category {category['id']} has no name")
        if name not in names:
            names.append(name)
        numbers[category["id"]] = names.index(name)
    rows: dict[Any, list[Any]] = {image["id"]: [] for image in document["images"]}
    for each in document["annotations"]:
        image, category = each["image_id"], each["category_id"]
        if image not in rows or category not in numbers:
            raise InputError(f"{path}: a box's image {image} or category {category} is not listed")
        x, y, width, height = map(float, each["bbox"])
        rows[image].append(
            (x, y, x + width, y + height, numbers[category], each.get("iscrowd") or 0)
        )
    return [
        LabelledPhoto.from_pixels(
            index.find(image["file_name"], path),
            [float(image.get(side) or 0) for side in ("width", "height")],
            rows[image["id"]],
            path,
        )
        for image in document["images"]
    ]
