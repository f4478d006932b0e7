import csv

import cv2
import numpy as np
import pytest
from making import START, seascape

from seadet_ros.camera.boxes import Image
from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.inference.loading import load_detector
from seadet_ros.recordings.pictures import read_pictures

MS = 1_000_000
BLANK = np.zeros((64, 64, 3), np.uint8)


@pytest.fixture
def video(tmp_path):
    path = tmp_path / "sea.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 20, (1280, 720))
    for step in range(8):
        writer.write(seascape(1280, 720, 0.2 * step, 1500)[0])
    writer.release()
    return path


def test_the_command_gives_a_video_the_boxes_of_a_stream_and_draws_them(tmp_path, seadet, video):
    table, drawn = tmp_path / "boxes.csv", tmp_path / "drawn.mp4"
    assert seadet("camera", "detect", video, "-o", table, "--annotated", drawn)[0] == 0
    detector = load_detector(DetectorSettings())
    stream = [
        box
        for step, picture in enumerate(read_pictures(video)[1])
        for box in detector.detect(Image(START + 50 * step * MS, "camera", picture.pixels)).boxes
    ]
    written = [(row["score"], row["x1"]) for row in csv.DictReader(table.read_text().splitlines())]
    assert written == [(f"{box.score:.4f}", f"{box.corners[0]:.1f}") for box in stream]
    assert len(written) == 8

    frames = list(read_pictures(drawn)[1])
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(8) / 20)
    x1, y1, x2, y2 = np.round(stream[-1].corners).astype(int)
    around = frames[-1].pixels[y1 - 3 : y2 + 3, x1 - 3 : x2 + 3].astype(int)
    assert (around[..., 2] - around[..., 1]).max() > 50, "magenta"


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("sea.avi", "sea.avi", "is taken"),
        ("sea.avi", "drawn.gif", "must end in one of .mp4"),
        ("a.png", "drawn.mp4", "--annotated needs a video"),
    ],
)
def test_an_annotated_video_that_cannot_be_written_is_refused_and_leaves_nothing(
    tmp_path, seadet, source, name, message
):
    writer = cv2.VideoWriter(
        str(tmp_path / "sea.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 5, (64, 64)
    )
    writer.write(BLANK)
    writer.release()
    cv2.imwrite(str(tmp_path / "a.png"), BLANK)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    options = ("-o", tmp_path / "boxes.csv", "--annotated", tmp_path / name)
    assert message in seadet("camera", "detect", tmp_path / source, *options)[0]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
