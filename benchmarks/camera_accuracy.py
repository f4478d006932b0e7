"""`python -m benchmarks.camera_accuracy DATA SPLIT [MODEL [VIEWS]]`. DATA holds the folder camera.

MODEL may also be `detr`, which needs the package `transformers`, `MODEL:float` for one of ours without
8 bits, or `MODEL:fast` for one without its second look.
VIEWS may also be a number: one view of that many pixels.
Photos have no attitude, so the detector finds the horizon in the picture.
"""

import csv
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from seadet_ros.camera.boxes import Box, Image
from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.evaluation.camera_scores import LEAST_SCORE, detect_in_photos, score
from seadet_ros.inference.loading import load_detector
from seadet_ros.recordings.labelled import read_labelled_photos
from seadet_ros.recordings.pictures import photos_in, read_photo

VARIANTS = {"": {}, "float": {"camera_int8": False}, "fast": {"second_look": False}}
FIGURES = ("ap25", "ap50", "ap50_95", "recall_25", "false_a_frame_25")
OTHER_VESSELS = ("pixabay_mcoe", "robotx_lake", "flow_sample", "smd_sample")
"""Sources that are also scored together."""
LEAST_BOXES = 5
"""A class with fewer in a source gets no row."""
DETR_PX, DETR_CONFIDENCE = 800, 0.9
"""The longest side that DETR gets, and the confidence in its own examples."""
CLIP_PERIOD_NS = 100_000_000
NEAR_SHARE = 0.25
"""The cruiser in `camera_clip` is the only vessel there to span this much of a frame's width."""


def load(model, views="auto"):
    """What gives a photo's boxes, down to the faintest, and the model's own confidence."""
    if model == "detr":
        return load_detr(), DETR_CONFIDENCE
    model, _, variant = model.partition(":")
    choices = {"camera_model": model, "views": "whole" if views.isdigit() else views}
    detector = load_detector(
        DetectorSettings(confidence=LEAST_SCORE, **choices, **VARIANTS[variant]), for_photos=True
    )
    if views.isdigit():
        detector.network = replace(detector.network, whole_px=int(views))
    return detector.boxes_in, detector.own_confidence


def load_detr():
    from seadet_ros.training.camera_teacher import BoxTeacher

    teacher = BoxTeacher()

    def boxes_in(pixels):
        height, width = pixels.shape[:2]
        boats = teacher.boats(pixels, DETR_PX) * (width, height, width, height, 1)
        return [Box("vessel", row[4], tuple(row[:4])) for row in boats if row[4] >= LEAST_SCORE]

    return boxes_in


def results_by_source(data, split, boxes_in):
    """Also returns the names of the classes."""
    labelled = read_labelled_photos(Path(data, "camera"))
    with Path(data, "camera/manifest.csv").open() as table:
        sources = {Path(row["image"]).name: row["source"] for row in csv.DictReader(table)}
    groups = defaultdict(list)
    for result in detect_in_photos(labelled.split(split), labelled.names, boxes_in):
        source = sources[result.path.name]
        groups["thermal" if source.startswith("thermal") else source].append(result)
    return dict(sorted(groups.items())), labelled.names


def false_a_frame(empty, confidence):
    return np.mean([(result.found[:, 5] >= confidence).sum() for result in empty])


def print_scores(title, groups, names, confidence):
    together = [result for source in OTHER_VESSELS for result in groups.get(source, [])]
    rows = []
    for source, results in (groups | {"other vessels' sources": together}).items():
        for kind, name in enumerate(names):
            if (found := score(results, kind, confidence)) and found.boxes >= LEAST_BOXES:
                figures = (f"{found.figures[figure]:.3f}" for figure in FIGURES)
                rows.append((source, name, found.boxes, *figures))
    headings = ("Source", "Class", "Boxes", "AP25", "AP50", "AP50-95", "Recall", "False a frame")
    print_table(f"{title}, confidence {confidence}", headings, rows)
    print(f"\n{false_a_frame(groups['empty_sea'], confidence):.3f} boxes a frame on empty sea")


def print_clip(data, boxes_in, confidence, model):
    frames = [read_photo(path) for path in photos_in(Path(data, "camera_clip"))]
    ways = {"each taken as a photo": map(boxes_in, frames)}
    if model == DetectorSettings.camera_model:
        detector = load_detector(DetectorSettings())
        images = (Image(step * CLIP_PERIOD_NS, "", pixels) for step, pixels in enumerate(frames))
        ways["as a stream"] = (detector.detect(image).boxes for image in images)
    for way, answers in ways.items():
        found = parts = 0
        for boxes in ([box for box in each if box.score >= confidence] for each in answers):
            vessels = (box for box in boxes if box.name == "vessel")
            cruiser = max(vessels, key=lambda box: box.size[0], default=None)
            if cruiser and cruiser.size[0] > NEAR_SHARE * frames[0].shape[1]:
                inside = [
                    (abs(box.centre - cruiser.centre) < cruiser.size / 2).all() for box in boxes
                ]
                found, parts = found + 1, parts + (sum(inside) > 1)
        print(
            f"The near cruiser is boxed in {found} of {len(frames)} frames, {way}; "
            f"in {parts}, another box lies on it"
        )


def main(data, split, model=DetectorSettings.camera_model, views="auto"):
    boxes_in, confidence = load(model, views)
    groups, names = results_by_source(data, split, boxes_in)
    print_scores(f"{model}, views {views}, {split}", groups, names, confidence)
    if split == "test":
        print_clip(data, boxes_in, confidence, model)


if __name__ == "__main__":
    main(*sys.argv[1:])
