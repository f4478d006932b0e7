"""Each kind of file, with bytes changed, lost or doubled, is read or refused and nothing else.

SEADET_FUZZ gives the number of tries at each, for a longer run.
"""

import os

import cv2
import numpy as np
import pytest
from making import START, blocks, echoes, seascape

from seadet_ros.errors import InputError
from seadet_ros.inference.models import Model
from seadet_ros.recordings.bags import create_bag, open_bag
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.convert import convert
from seadet_ros.recordings.mounting import default_mounting
from seadet_ros.recordings.pictures import read_photo
from seadet_ros.resources import share_folder
from seadet_ros.settings.parameters import Parameters
from seadet_ros.sim.scenario import load_scenario
from seadet_ros.sim.world import World
from seadet_ros.trials.offline import Pipeline

TRIES = int(os.environ.get("SEADET_FUZZ", 25))
WORDS = (b"nan", b".inf", b"-1", b"1e999", b"[", b"{", b"~", b"\0", b"\xff", b"9" * 30, b"*a", b",")
LOG = """$GPRMC,120000,A,4430.0,N,06324.0,W,5,0,010127,,
$HEHDT,10.0,T
$RATTM,01,0.5,300.0,T,1,2,T,,,N,x,T,,120001,A
$RATLL,02,4431.0,N,06324.0,W,y,120002,T,
"""


def damaged(whole, rng):
    data = bytearray(whole)
    for _ in range(rng.integers(1, 4)):
        # Headers and indexes lie at the ends.
        at = int(len(data) * rng.choice([rng.random(), rng.random() ** 6, 1 - rng.random() ** 6]))
        span = slice(at, at + rng.choice([1, 1, 4, 40, 10**9]))
        word = WORDS[rng.integers(len(WORDS))]
        data[span] = [b"", 2 * data[span], rng.bytes(len(data[span])), word][rng.integers(4)]
    return bytes(data)


def to_bag(path):
    bag = path.with_name(f"bag{len(os.listdir(path.parent))}")
    convert([path], bag, Capture(), 1.0, lambda *_: None)


def read_bag(path):
    with open_bag(path) as bag:
        pipeline = Pipeline(Parameters(), bag.topics)
        list(pipeline.run(bag.steps(pipeline.skipped, lambda *_: None)))


def write_bag(path):
    with create_bag(path.parent / "whole") as bag:
        for reading in (*default_mounting(), *blocks(echoes(0.2), 20)):
            bag.write(START, reading)
    next((path.parent / "whole").glob("*.mcap")).rename(path)


def write_spokes(path):
    turn = np.arange(64.0)
    np.savez(path, time_s=turn / 9, bearing_deg=turn, range_m=0 * turn + 900, echo=np.eye(64, 8))


def copy(name):
    return lambda path: path.write_bytes((share_folder() / name).read_bytes())


def write_photo(path):
    cv2.imwrite(str(path), seascape(96, 64)[0])


FILES = {
    "boat.yaml": (copy("config/pods/flir_ptu.yaml"), lambda path: Parameters().load(path)),
    "scene.yaml": (copy("config/scenarios/busy.yaml"), lambda p: World(load_scenario(str(p)), 0)),
    "model.onnx": (copy("models/doppler.onnx"), lambda path: Model(str(path), "radar").runtime),
    "pulses.npy": (lambda path: np.save(path, echoes(1.03)), to_bag),
    "spokes.npz": (write_spokes, to_bag),
    "log.nmea": (lambda path: path.write_text(LOG), to_bag),
    "bag.mcap": (write_bag, read_bag),
    "photo.jpg": (write_photo, read_photo),
    "photo.png": (write_photo, read_photo),
    "photo.tif": (write_photo, read_photo),
}


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    (write, read), path, refused = FILES[name], tmp_path / name, 0
    write(path)
    read(path)
    whole = path.read_bytes()
    for seed in range(TRIES):
        path.write_bytes(damaged(whole, np.random.default_rng(seed)))
        try:
            read(path)
        except InputError:
            refused += 1
    assert refused


def test_a_picture_too_large_is_refused_by_its_header(tmp_path):
    data = bytearray(cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1])
    size = data.index(b"\xff\xc0") + 5
    for side in (9000, 60_000):
        data[size : size + 4] = side.to_bytes(2, "big") * 2
        (tmp_path / "huge.jpg").write_bytes(data)
        with pytest.raises(InputError, match="64,000,000 pixels"):
            read_photo(tmp_path / "huge.jpg")
