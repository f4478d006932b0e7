"""`python -m benchmarks.radar_refit MODEL OUTPUT CLUTTER...`: a new screen and calibration with memory.

It runs the last steps of `seadet radar train` on a network that is already trained.
"""

import sys
from pathlib import Path

from seadet_ros.evaluation.calibrating import save_calibrated, simulated_sequences
from seadet_ros.evaluation.radar_scores import training_cells
from seadet_ros.inference.models import Model
from seadet_ros.outputs import MODEL, refuse_foreign
from seadet_ros.radar.coherent.recipe import RadarRecipe
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.radar_labels import read_labelled
from seadet_ros.training.radar import add_screen

WINDOWS = 100_000


def main(name, output, *recordings):
    refuse_foreign(output := Path(output), MODEL)
    labelled = read_labelled([*map(Path, recordings)], Capture(), print, "clutter")
    clutter = [cell for each in labelled for cell in training_cells(each.recording, each.clutter)]
    trained = Model(name, "radar")
    add_screen(trained, RadarRecipe.among(trained.card["origin"]), clutter, [], output)
    screened = Model(str(output), "radar")
    save_calibrated(screened, {}, simulated_sequences(screened, WINDOWS, lambda *_: None), output)


if __name__ == "__main__":
    main(*sys.argv[1:])
