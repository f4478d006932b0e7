"""`python -m benchmarks.camera_accuracy DATA SPLIT [MODEL [VIEWS]]`. DATA holds the folder camera.

MODEL may also be `detr`, which needs the package `transformers`, or `MODEL:float` for one of ours
without 8 bits. VIEWS may also be a number: one view of that many pixels.
Photos have no attitude, so the detector finds the horizon in the picture.
"""

import csv
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from seadet_ros.camera.boxes import Box
from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.evaluation.camera_scores import LEAST_SCORE, run_trials, score
from seadet_ros.inference.loading import load_detector
from seadet_ros.recordings.labelled import read_labelled_photos
from seadet_ros.recordings.pictures import photos_in, read_photo

FIGURES = ("ap25", "ap50", "ap50_95", "recall_25", "false_a_frame_25")
OTHER_VESSELS = ("pixabay_mcoe", "robotx_lake", "flow_sample", "smd_sample")
"""Sources that are also scored together."""
LEAST_BOXES = 5
"""A class with fewer in a source gets no row."""
DETR_PX, DETR_CONFIDENCE = 800, 0.9
"""The longest side that DETR gets, and the confidence in its own examples."""
NEAR_SHARE = 0.25
"""The cruiser in `camera_clip` is the only vessel there to span this much of a frame's width."""


def load(model, views="auto"):
    """What gives a photo's boxes, down to the faintest, and the model's own confidence."""
    if model == "detr":
        return load_detr(), DETR_CONFIDENCE
    model, int8 = model.removesuffix(":float"), not model.endswith(":float")
    choices = {"camera_model": model, "views": "whole" if views.isdigit() else views}
    detector = load_detector(DetectorSettings(confidence=LEAST_SCORE, camera_int8=int8, **choices))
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


def trials_by_source(data, split, boxes_in):
    """Also returns the names of the classes."""
    labelled = read_labelled_photos(Path(data, "camera"))
    with Path(data, "camera/manifest.csv").open() as table:
        sources = {Path(row["image"]).name: row["source"] for row in csv.DictReader(table)}
    groups = defaultdict(list)
    for trial in run_trials(labelled.split(split), labelled.names, boxes_in):
        source = sources[trial.path.name]
        groups["thermal" if source.startswith("thermal") else source].append(trial)
    return dict(sorted(groups.items())), labelled.names


def false_a_frame(empty, confidence):
    return np.mean([(trial.found[:, 5] >= confidence).sum() for trial in empty])


def print_scores(title, groups, names, confidence):
    together = [trial for source in OTHER_VESSELS for trial in groups.get(source, [])]
    rows = []
    for source, trials in (groups | {"other vessels' sources": together}).items():
        for kind, name in enumerate(names):
            if (found := score(trials, kind, confidence)) and found.boxes >= LEAST_BOXES:
                figures = (f"{found.figures[figure]:.3f}" for figure in FIGURES)
                rows.append((source, name, found.boxes, *figures))
    headings = ("Source", "Class", "Boxes", "AP25", "AP50", "AP50-95", "Recall", "False a frame")
    print_table(f"{title}, confidence {confidence}", headings, rows)
    print(f"\n{false_a_frame(groups['empty_sea'], confidence):.3f} boxes a frame on empty sea")


def print_clip(data, boxes_in, confidence):
    frames = [read_photo(path) for path in photos_in(Path(data, "camera_clip"))]
    found = sum(
        any(
            box.name == "vessel"
            and box.score >= confidence
            and box.size[0] > NEAR_SHARE * pixels.shape[1]
            for box in boxes_in(pixels)
        )
        for pixels in frames
    )
    print(f"The near cruiser is boxed in {found} of {len(frames)} frames, each taken as a photo")


def main(data, split, model=DetectorSettings.camera_model, views="auto"):
    boxes_in, confidence = load(model, views)
    groups, names = trials_by_source(data, split, boxes_in)
    print_scores(f"{model}, views {views}, {split}", groups, names, confidence)
    if split == "test":
        print_clip(data, boxes_in, confidence)


if __name__ == "__main__":
    main(*sys.argv[1:])
