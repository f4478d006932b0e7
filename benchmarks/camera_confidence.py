"""`python -m benchmarks.camera_confidence DATA MODEL.onnx`: chooses a model's own confidence.

It is the lowest with about the best F1 on val, at an overlap of 0.25, averaged so that each class of each
source counts alike. It must also keep empty sea quiet. The choice is written into the model's card,
or into that of its second look, whose scores it applies to. `MODEL.onnx:fast` leaves that look out.
"""

import sys

import numpy as np

from benchmarks.camera_accuracy import LEAST_BOXES, false_a_frame, load, results_by_source
from benchmarks.common import print_table
from seadet_ros.evaluation.camera_scores import score
from seadet_ros.inference.models import SECOND_LOOK, Model, save_model

CONFIDENCES = np.arange(20, 75, 5) / 100
MOST_FALSE_A_FRAME = 0.03
"""On empty sea. The aim is under 0.05 on other water, so this leaves room for chance."""
F1_NOISE = 0.01
"""A box or two of val. Among confidences this close, the lowest wins, since a miss costs more."""


def mean_f1(groups, class_count, confidence):
    values = []
    for results in groups.values():
        for kind in range(class_count):
            if (found := score(results, kind, confidence)) and found.boxes >= LEAST_BOXES:
                precision, recall = found.precision[0], found.recall[0]
                values.append(2 * precision * recall / max(precision + recall, 1e-9))
    return np.mean(values)


def main(data, model):
    groups, names = results_by_source(data, "val", load(model)[0])
    rows = [
        (each, mean_f1(groups, len(names), each), false_a_frame(groups["empty_sea"], each))
        for each in CONFIDENCES.tolist()
    ]
    shown = [(each, f"{f1:.3f}", f"{false:.3f}") for each, f1, false in rows]
    print_table(model, ("Confidence", "Mean F1", "Boxes a frame on empty sea"), shown)
    quiet = [row for row in rows if row[2] <= MOST_FALSE_A_FRAME] or rows[-1:]
    best = max(f1 for _, f1, _ in quiet)
    chosen = min(each for each, f1, _ in quiet if f1 >= best - F1_NOISE)
    owner = Model(model.removesuffix(":fast"), "camera")
    if "second_look" in owner.card and not model.endswith(":fast"):
        owner = Model(owner.card["second_look"], SECOND_LOOK)
    save_model(owner.path, owner.card | {"confidence": chosen}, owner.path)
    print(f"\nThe card of {owner.path} now gives {chosen}")


if __name__ == "__main__":
    main(*sys.argv[1:])
