"""`python -m benchmarks.camera_accuracy DATA SPLIT [MODEL [VIEWS]]`. DATA holds the folder camera.

Photos have no attitude, so the detector finds the horizon in the picture.
"""

import sys
from pathlib import Path

from benchmarks.common import print_table
from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.evaluation.camera_scores import LEAST_SCORE, run_trials, score
from seadet_ros.inference.loading import load_detector
from seadet_ros.recordings.labelled import read_labelled_photos

GROUPS = {
    "Tiny boats (coral)": ("vessel", lambda name: name.startswith("coral")),
    "Vessels, other sources": ("vessel", lambda name: not name.startswith("coral")),
    "Buoys": ("buoy", lambda name: True),
    "Buoys (pixabay_mcoe)": ("buoy", lambda name: name.startswith("pixabay")),
    "Buoys (robotx_lake)": ("buoy", lambda name: name.startswith("robotx")),
}
FIGURES = ("ap25", "ap50", "ap50_95", "recall_25", "false_a_frame_25")


def main(data, split, model=DetectorSettings.camera_model, views="auto"):
    labelled = read_labelled_photos(Path(data, "camera"))
    settings = DetectorSettings(camera_model=model, confidence=LEAST_SCORE, views=views)
    detector = load_detector(settings)
    trials = run_trials(labelled.split(split), labelled.names, detector.boxes_in)
    confidence, rows = detector.own_confidence, []
    for title, (kind, belongs) in GROUPS.items():
        group = [trial for trial in trials if belongs(trial.path.name)]
        if found := score(group, labelled.names.index(kind), confidence):
            rows.append((title, found.boxes, *(f"{found.figures[name]:.3f}" for name in FIGURES)))
    headings = ("Group", "Boxes", "AP25", "AP50", "AP50-95", "Recall", "False boxes a frame")
    print_table(f"{model}, views {views}, {split}", headings, rows)
    empty = [trial for trial in trials if not len(trial.truth)]
    false = sum((trial.found[:, 5] >= confidence).sum() for trial in empty)
    print(f"\n{false} boxes in the {len(empty)} photos of empty sea")


if __name__ == "__main__":
    main(*sys.argv[1:])
