"""`python -m benchmarks.camera_blend SET CHECKPOINT START OUTPUT.onnx`: the default model's last step.

It averages a checkpoint with the model file that its run started from. SET is the run's data set.
"""

import sys
from pathlib import Path

from seadet_ros.inference.models import Model
from seadet_ros.recordings.labelled import read_labelled_photos
from seadet_ros.training.blending import blend
from seadet_ros.training.camera import export_checkpoint, sample_crops

RANGE_CROPS = 320


def main(data, checkpoint, start, output):
    export_checkpoint(Path(checkpoint), Path(output), start)
    crops = sample_crops(read_labelled_photos(Path(data)), RANGE_CROPS)
    blend(Model(output, "camera"), Model(start, "camera"), crops, Path(output))


if __name__ == "__main__":
    main(*sys.argv[1:])
