"""`python -m benchmarks.camera_second_look SET OUTPUT.onnx`: trains the default second look.

SET is the data set that `camera_training_set` writes. DINOv2's weights come from Hugging Face.
"""

import sys
from pathlib import Path

from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.camera.fusing import LEAST_FAST_SCORE
from seadet_ros.inference.loading import load_detector
from seadet_ros.recordings.labelled import read_labelled_photos
from seadet_ros.training.second_look import Mix, train_second_look
from seadet_ros.training.second_network import Backbone, pretrained_weights

COUNTS, STEPS = Mix(scenes=7000, near_objects=2000, close_ups=19_500), 7000


def main(data, output):
    fast = load_detector(DetectorSettings(confidence=LEAST_FAST_SCORE, second_look=False))
    labelled, backbone = read_labelled_photos(data), Backbone(pretrained_weights())
    train_second_look(labelled, backbone, fast.boxes_in, COUNTS, STEPS, output)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
