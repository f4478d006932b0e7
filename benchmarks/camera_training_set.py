"""`python -m benchmarks.camera_training_set DATA SHIPS SPLIT OUTPUT`: the default model's photos.

DATA holds the folder camera. SHIPS and SPLIT are checkouts of `gopichand7202/ship_dataset2` and
`MucaMuci/YOLOv4-boat-detection`. OUTPUT becomes a COCO set, in which DETR has boxed the boats that
the sources left out, and crowds mark what is not known to be background. DETR's answers are kept
there, so the command can be run again cheaply.
"""

import csv
import hashlib
import json
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from seadet_ros.recordings.labelled import LabelledPhoto, read_labelled_photos
from seadet_ros.recordings.pictures import read_photo
from seadet_ros.training.camera_teacher import BoxTeacher, unlabelled_boats

VESSEL, BUOY = 0, 1
TEACHER_PX = {
    "pixabay_mcoe": 640,
    "ship_portraits": 640,
    "marks": 640,
    "more_portraits": 640,
    "ship_types": 640,
    "split_photos": 640,
    "split_video": 1280,
}
"""The sources that leave boats out, and the size at which the teacher sees their photos."""
WITHOUT_BUOYS = ("livecams", "harbour_cams", "split_video")
"""The sources that show buoys and label none."""
PORTRAIT_SIZE = (480, 336)
"""The usual shape of the portraits, which their source has stretched square."""
SPLIT_FRAME_SIZE, SPLIT_FRAME_STEP = (1920, 1088), 6
"""Frames of its videos are this size. Neighbours are much alike, so few are taken."""
LEFT_OUT = {
    "ship_portraits_0047",
    "ship_portraits_0340",
    "ship_portraits_0396",
    "more_portraits_2904596",
    "ship_types_3481529",
}
"""Photos that may show the Bay of Kotor, where val's `usv_bay` was taken.

A model picked them from the 48 photos whose features were most like that bay's.
"""
THUMBNAIL_PX, SAME_PHOTO_CORRELATION = 16, 0.85


def yolo_boxes(label):
    """Classes and corners."""
    rows = [line.split() for line in label.read_text().splitlines()]
    table = np.array([row for row in rows if len(row) == 5], float).reshape(-1, 5)
    centres, halves = table[:, 1:3], table[:, 3:] / 2
    return table[:, 0].astype(int), np.c_[centres - halves, centres + halves].clip(0, 1)


def roboflow_photos(folder, unwanted):
    """One copy of each photo that has boxes, and none of the `unwanted` classes."""
    copies = {path.name.split("_jpg")[0]: path for path in sorted(folder.glob("*/images/*.jpg"))}
    for name, path in sorted(copies.items()):
        classes, corners = yolo_boxes(path.parents[1] / "labels" / f"{path.stem}.txt")
        if len(classes) and not np.isin(classes, unwanted).any():
            yield name, path, corners


def without_black_edges(pixels, corners):
    lit, size = pixels.max(axis=2) > 40, np.array(pixels.shape[1::-1])
    columns, rows = (np.flatnonzero(lit.mean(axis=axis) > 0.2) for axis in (0, 1))
    low, high = np.array([columns[0], rows[0]]), np.array([columns[-1], rows[-1]]) + 1
    corners = (corners * np.tile(size, 2) - np.tile(low, 2)) / np.tile(high - low, 2)
    return pixels[low[1] : high[1], low[0] : high[0]], corners.clip(0, 1)


def further_photos(ships, split, known):
    """The source, name, pixels and vessels of photos whose names are not among those `known`."""
    cruise_ship = 2  # Many are photographed at Kotor.
    portraits = roboflow_photos(ships / "YOLOv5.v1i.yolov5pytorch", [cruise_ship])
    for name, path, corners in [each for each in portraits if each[0] not in known][::2]:
        pixels = cv2.resize(read_photo(path), PORTRAIT_SIZE, interpolation=cv2.INTER_AREA)
        yield "more_portraits", name, pixels, corners
    buoy, kayak = 2, 5  # These come from Pixabay, as much of val and test does.
    types = roboflow_photos(ships / "typesofships.v6i.yolov5pytorch", [buoy, kayak])
    for name, path, corners in types:
        if name not in known:
            yield "ship_types", name, *without_black_edges(read_photo(path), corners)
    for number, path in enumerate(sorted(split.glob("*/Luka_*.jpg"))):
        pixels, corners = read_photo(path), yolo_boxes(path.with_suffix(".txt"))[1]
        is_frame = pixels.shape[1::-1] == SPLIT_FRAME_SIZE
        if not is_frame or number % SPLIT_FRAME_STEP == 0:
            scale = min(1, 1280 / max(pixels.shape))
            pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            yield "split_video" if is_frame else "split_photos", path.stem, pixels, corners


def thumbnail(pixels):
    """A unit vector, whose product with another is the correlation of the two photos' edges."""
    size = (THUMBNAIL_PX + 1, THUMBNAIL_PX)
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).mean(axis=2)
    steps = np.diff(small, axis=1).ravel()
    return steps / (np.linalg.norm(steps) + 1e-9)


def completed(photo, source, answers):
    """With the teacher's boats, and with crowds where the labels say nothing."""
    sure, unsure = np.zeros((2, 0, 4))
    if source in TEACHER_PX:
        kept = answers / f"{hashlib.sha256(photo.path.read_bytes()).hexdigest()[:16]}.npy"
        if not kept.exists():
            np.save(kept, teacher().boats(read_photo(photo.path), TEACHER_PX[source]))
        sure, unsure = unlabelled_boats(photo.corners, np.load(kept))
    crowds = [[*box, VESSEL] for box in unsure] + [[0, 0, 1, 1, BUOY]] * (source in WITHOUT_BUOYS)
    return replace(
        photo,
        classes=np.r_[photo.classes, np.full(len(sure), VESSEL)],
        corners=np.r_[photo.corners, sure],
        crowds=np.reshape(crowds, (-1, 5)),
    )


teacher = cache(BoxTeacher)


def write_coco(photos, names, path):
    images, annotations = [], []
    for number, photo in enumerate(photos):
        height, width = read_photo(photo.path).shape[:2]
        images.append(
            {"id": number, "file_name": photo.path.name, "width": width, "height": height}
        )
        for crowd, rows in enumerate((np.c_[photo.corners, photo.classes], photo.crowds)):
            for x1, y1, x2, y2, kind in (rows * (width, height, width, height, 1)).tolist():
                box = {"bbox": [x1, y1, x2 - x1, y2 - y1], "iscrowd": crowd}
                if x2 > x1 and y2 > y1:
                    annotations.append({"image_id": number, "category_id": int(kind), **box})
    categories = [{"id": number, "name": name} for number, name in enumerate(names)]
    path.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )


def main(data, ships, split, output):
    labelled = read_labelled_photos(data / "camera")
    with (data / "camera/manifest.csv").open() as table:
        manifest = {Path(row["image"]).name: row for row in csv.DictReader(table)}
    for folder in ("images", "teacher"):
        (output / folder).mkdir(parents=True, exist_ok=True)
    for photo in labelled.splits["train"] + labelled.splits["val"]:
        if not (link := output / "images" / photo.path.name).exists():
            link.symlink_to(photo.path.resolve())

    photos = [(photo, manifest[photo.path.name]["source"]) for photo in labelled.splits["train"]]
    known = {Path(row["original_name"]).stem.split("_")[-1] for row in manifest.values()}
    known |= {name.lstrip("0") for name in known}
    held_out = labelled.splits["val"] + labelled.splits["test"]
    held_out = np.array([thumbnail(read_photo(photo.path)) for photo in held_out])
    for source, name, pixels, corners in further_photos(ships, split, known):
        likeness = max((held_out @ thumbnail(seen)).max() for seen in (pixels, pixels[:, ::-1]))
        if likeness < SAME_PHOTO_CORRELATION:
            path = output / "images" / f"{source}_{name}.jpg"
            cv2.imwrite(str(path), pixels)
            photos.append((LabelledPhoto(path, np.full(len(corners), VESSEL), corners), source))

    photos = [(photo, source) for photo, source in photos if photo.path.stem not in LEFT_OUT]
    train = [completed(photo, source, output / "teacher") for photo, source in photos]
    write_coco(train, labelled.names, output / "train.json")
    write_coco(labelled.splits["val"], labelled.names, output / "val.json")
    for source in sorted({source for _, source in photos}):
        pairs = [(old, new) for (old, its), new in zip(photos, train, strict=True) if its == source]
        own = sum(len(old.classes) for old, _ in pairs)
        added = sum(len(new.classes) for _, new in pairs) - own
        print(f"{source}: {len(pairs)} photos, {own} boxes, and {added} model-labelled boxes")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
