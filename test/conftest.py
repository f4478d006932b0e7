import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings

# Before anything imports rclpy: no test may be heard beyond this machine, or by another test run.
os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
    ROS_STATIC_PEERS="",
    ROS_DOMAIN_ID=str(20 + 2 * (os.getpid() % 31)),
)

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def state_home(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


@pytest.fixture(scope="session")
def data():
    if "SEADET_DATA" not in os.environ:
        pytest.skip("SEADET_DATA does not name a folder of real recordings")
    return Path(os.environ["SEADET_DATA"])


@pytest.fixture
def seadet(monkeypatch, capsys):
    """Runs the command in this process. Returns its exit code, or its error line; and its output."""
    from seadet_ros.cli.main import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["seadet", *map(str, arguments)])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr().out

    return run


@pytest.fixture
def data_yaml(tmp_path):
    """A data set of one photo a split, with one white drum."""
    for split in ("train", "val"):
        for kind in ("images", "labels"):
            (tmp_path / kind / split).mkdir(parents=True)
        pixels = np.zeros((300, 400, 3), np.uint8)
        pixels[90:150, 40:120] = 255
        cv2.imwrite(str(tmp_path / f"images/{split}/a.png"), pixels)
        (tmp_path / f"labels/{split}/a.txt").write_text("1 0.2 0.4 0.2 0.2\r\n\r\n")
    (tmp_path / "data.yaml").write_text(
        "train: images/train\nval: images/val\nnames: [kayak, drum]"
    )
    return tmp_path / "data.yaml"
