"""`python -m benchmarks.camera_second_look SET OUTPUT.onnx FAST.onnx`: trains the default second look.

SET is the data set that `camera_training_set` writes. DINOv2's weights come from Hugging Face.
The card of the fast network FAST is made to name the new model, which must lie in models/.
"""

import sys
from pathlib import Path

from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.camera.fusing import LEAST_FAST_SCORE
from seadet_ros.inference.loading import load_detector
from seadet_ros.inference.models import Model, save_model
from seadet_ros.recordings.labelled import read_labelled_photos
from seadet_ros.training.second_look import Mix, train_second_look
from seadet_ros.training.second_network import Backbone, pretrained_weights

COUNTS, STEPS = Mix(scenes=7800, near_objects=2000, close_ups=19_500), 8000


def main(data, output, path):
    choices = {"camera_model": str(path), "confidence": LEAST_FAST_SCORE, "second_look": False}
    fast = load_detector(DetectorSettings(**choices))
    labelled, backbone = read_labelled_photos(data), Backbone(pretrained_weights())
    train_second_look(labelled, backbone, fast.boxes_in, COUNTS, STEPS, output)
    save_model(path, Model(str(path), "camera").card | {"second_look": output.stem}, path)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
