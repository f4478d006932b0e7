"""`python -m benchmarks.camera_accuracy DATA SPLIT [MODEL]`, where DATA holds the folder camera.

Photos have no attitude, so the detector looks at every pixel.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from seadet_ros.camera.boxes import overlaps
from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.pipeline import load_detector
from seadet_ros.recordings.labelled import read_split
from seadet_ros.recordings.pictures import read_photo

GROUPS = {
    "Tiny boats (coral)": ("vessel", lambda name: name.startswith("coral")),
    "Vessels, other sources": ("vessel", lambda name: not name.startswith("coral")),
    "Buoys (pixabay_mcoe)": ("buoy", lambda name: name.startswith("pixabay")),
    "Buoys (robotx_lake)": ("buoy", lambda name: name.startswith("robotx")),
}


def matched(frames, least_overlap):
    """Each box's score and whether it hit, best first. `frames` holds (true corners, boxes)."""
    marks = []
    for truth, boxes in frames:
        free = np.ones(len(truth), bool)
        for box in boxes:
            overlap = overlaps(np.array(box.corners), truth) * free
            hit = overlap.max(initial=0) >= least_overlap
            if hit:
                free[overlap.argmax()] = False
            marks.append((box.score, hit))
    return np.reshape(sorted(marks, key=lambda mark: -mark[0]), (-1, 2)).T


def average_precision(hits, count):
    """At 101 recalls, as COCO takes it."""
    found = np.cumsum(hits)
    best_after = np.maximum.accumulate((found / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return np.r_[best_after, 0][np.searchsorted(found / count, np.linspace(0, 1, 101))].mean()


def main(data, split, model=DetectorSettings.camera_model):
    names, photos = read_split(Path(data, "camera/data.yaml"), split)
    detector, seen, rows = (
        load_detector(DetectorSettings(camera_model=model, confidence=0.02)),
        [],
        [],
    )
    for photo in photos:
        pixels = read_photo(photo.path)
        seen.append(
            (photo, photo.corners * np.tile(pixels.shape[1::-1], 2), detector.boxes_in(pixels))
        )
    for title, (kind, belongs) in GROUPS.items():
        frames = [
            (truth[photo.classes == names.index(kind)], [box for box in boxes if box.name == kind])
            for photo, truth, boxes in seen
            if belongs(photo.path.name)
        ]
        if count := sum(len(truth) for truth, _ in frames):
            (scores, hits), (_, close_hits) = matched(frames, 0.25), matched(frames, 0.5)
            shown = hits[scores >= DetectorSettings.confidence]
            figures = (average_precision(hits, count), average_precision(close_hits, count))
            figures += (shown.sum() / count, (1 - shown).sum() / len(frames))
            rows.append((title, count, *(f"{figure:.2f}" for figure in figures)))
    print_table(
        f"Camera, {split}",
        ("Group", "Boxes", "AP25", "AP50", "Recall", "False boxes a frame"),
        rows,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
