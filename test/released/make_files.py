"""Writes the files in the folder 0.2.0, from simulated data alone, with that release's own code.

From an empty folder, with release 0.2.0 (commit f051e47) checked out at OLD:

    PYTHONPATH=OLD:OLD/test python make_files.py FOLDER

Each model is written by that release's own command. The one change is to the camera's network,
which is given a few narrow layers so that its file is small. `expected` holds what 0.2.0 then made
of these files. Training is not repeatable to the bit, so keep the files that are there.
"""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from making import echoes, seascape
from ruamel.yaml import YAML

from seadet_ros import parameters
from seadet_ros.cli.main import main
from seadet_ros.training import camera, yolo

SCENARIO = """\
duration_s: 5
radar: {bearing_deg: 10, first_range_m: 270, cells: 5}
pod: {width_px: 320, height_px: 192, frames_per_s: 2, widest_deg: 20, joints_per_s: 10}
targets:
  - {name: boat, kind: vessel, size_m: 12, range_m: 300, bearing_deg: 10, echo_db: 15}
"""
LAYERS = [(8, 2), (16, 2), (24, 2), (24, 1), (32, 2), (32, 1)]
"""Each convolution's channels and stride."""


def seadet(command):
    sys.argv = ["seadet", *command.split()]
    with suppress(SystemExit):
        main()


def small_network(_design, classes, _pretrained):
    backbone = [[-1, 1, "Conv", [channels, 3, stride]] for channels, stride in LAYERS]
    head = [[[3, 5], 1, "Detect", [classes]]]
    return yolo.Detector({"nc": classes, "backbone": backbone, "head": head}, verbose=False)


def write_photos(split, count, rng):
    for kind in ("images", "labels"):
        Path(kind, split).mkdir(parents=True)
    for number in range(count):
        pixels, box = seascape(320, 192, rng.uniform(-15, 15), rng.uniform(600, 1800))
        corners = np.reshape(box, (2, 2)) / (320, 192)
        row = (0, *corners.mean(axis=0), *(corners[1] - corners[0]))
        cv2.imwrite(f"images/{split}/{number}.png", pixels)
        Path(f"labels/{split}/{number}.txt").write_text(" ".join(map(str, row)))


def write_models(folder):
    seadet("radar train --steps 120 --calibration-windows 3000 -o radar.onnx")
    np.save("sea.npy", echoes(31, 100, sea_state=4))
    seadet("radar calibrate sea.npy --model radar.onnx -o calibrated.onnx")
    rng = np.random.default_rng(0)
    write_photos("train", 12, rng)
    write_photos("val", 2, rng)
    Path("data.yaml").write_text("train: images/train\nval: images/val\nnames: [boat]")
    camera.build_network = small_network
    seadet(
        "camera train data.yaml --model yolov8n --recipe crops --epochs 4 --crops 800 -o camera.onnx"
    )
    for name in ("radar", "calibrated", "camera"):
        shutil.copy(f"{name}.onnx", folder)


def write_parameters(folder):
    """The file that users were told to copy, and one that gives every parameter its default."""
    shutil.copy(Path(parameters.__file__).parents[1] / "config/usv.yaml", folder)
    sections = {
        node: {
            "ros__parameters": {n: parameters.ros_value(getattr(kind(), n)) for n in kind.names()}
        }
        for node, kind in parameters.NODES.items()
    }
    writer = YAML(typ="safe")
    writer.default_flow_style = False
    writer.dump(sections, folder / "every_parameter.yaml")


def write_bag_and_results(folder):
    (expected := folder / "expected").mkdir(exist_ok=True)
    (folder / "scenario.yaml").write_text(SCENARIO)
    seadet(f"simulate {folder}/scenario.yaml -o trial")
    shutil.copytree("trial/bag", folder / "bag")
    cv2.imwrite(f"{folder}/photo.jpg", seascape(320, 192, 5, 1200)[0])
    seadet(f"camera detect {folder}/photo.jpg --model camera.onnx -o {expected}/boxes.csv")
    for name in ("radar", "calibrated"):
        seadet(f"replay {folder}/bag --set radar_model={name}.onnx -o {name}")
        shutil.copy(f"{name}/radar_detections.csv", expected / f"{name}_detections.csv")
    shutil.copy("radar/tracks.csv", expected)


def write_all(folder):
    for write in (write_models, write_parameters, write_bag_and_results):
        write(folder)


if __name__ == "__main__":
    write_all(Path(sys.argv[1]).resolve())
