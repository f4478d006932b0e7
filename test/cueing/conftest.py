from dataclasses import replace

import numpy as np
import pytest

from seadet_ros.camera.boxes import Box, Boxes, Image
from seadet_ros.camera.detector import CameraDetector
from seadet_ros.camera.lens import PictureSize
from seadet_ros.settings.parameters import Parameters
from seadet_ros.sim.scenario import load_scenario
from seadet_ros.sim.truth import TrueBoxes
from seadet_ros.trials.simulating import close_the_loop


@pytest.fixture
def fly(monkeypatch, tmp_path):
    """A whole trial, but with nothing drawn: the camera boxes whatever is over 8 px, roughly."""
    canvas, seen, rng = np.zeros((1080, 1920, 3), np.uint8), {}, np.random.default_rng(0)
    monkeypatch.setattr("seadet_ros.sim.render._sea_and_sky", lambda *_: canvas)
    monkeypatch.setattr("seadet_ros.sim.render._sparkle", lambda *_: None)
    monkeypatch.setattr(
        CameraDetector, "detect", lambda _, f: Boxes(f.stamp_ns, f.frame_id, seen[f.stamp_ns])
    )

    monkeypatch.setattr(  # A bag's pictures are cut down to save time.
        "seadet_ros.camera.stage.PictureSize",
        lambda ns, frame, *_: PictureSize(ns, frame, 1920, 1080),
    )

    def fly(scenario, write=None, **settings):
        parameters = Parameters()
        parameters.set({"scenario": str(scenario), "radar_threads": 1, **settings})
        kinds = {target.name: target.kind for target in load_scenario(str(scenario)).targets}

        def record(now_ns, reading):
            if isinstance(reading, TrueBoxes):
                seen[reading.stamp_ns] = [
                    Box(kinds[box.name], 0.75, tuple(box.corners + rng.normal(0, 0.7, 4)))
                    for box in reading.boxes
                    if box.size.max() > 8 and rng.random() < 0.9
                ]
            if write:
                is_frame = isinstance(reading, Image)
                write(now_ns, replace(reading, pixels=canvas[:8, :8]) if is_frame else reading)

        made = []
        return close_the_loop(parameters, tmp_path, record=record, prepare=made.append), made[
            0
        ].cueing

    return fly
