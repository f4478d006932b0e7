import resource

import cv2
import numpy as np
import pytest
from making import echoes, rows, seascape


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    good = echoes(1.1, 2)
    for name, array in {
        "good": good,
        "short": good[:500],
        "turned": good.T,
        "real": good.real[:, 0],
        "deep": good[..., None],
    }.items():
        np.save(name, array)
    np.save("objects", np.array([None, 1]))
    for name in ("empty.npy", "empty.jpg", "empty.mp4", "empty.mcap"):
        (tmp_path / name).touch()
    for name in ("text.npy", "text.cdf", "text.db3"):
        (tmp_path / name).write_text("not what its name says")
    (tmp_path / "cut.npy").write_bytes((tmp_path / "good.npy").read_bytes()[:999])
    for name in ("nothing", "photos"):
        (tmp_path / name).mkdir()
    cv2.imwrite("photos/1.jpg", seascape()[0])
    (tmp_path / "photos/2.jpg").write_bytes((tmp_path / "photos/1.jpg").read_bytes()[:3000])
    return tmp_path


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("radar detect absent.npy", "absent.npy: No such file"),
        ("radar detect empty.npy", "empty.npy is empty"),
        ("radar detect text.npy", "not a whole .npy"),
        ("radar detect cut.npy", "not a whole .npy"),
        ("radar detect objects.npy", "not a whole .npy"),
        ("radar detect text.cdf", "not a whole NetCDF-3"),
        ("radar detect real.npy", "holds float32 (1100,)"),
        ("radar detect deep.npy", "holds complex64 (1100, 2, 1)"),
        ("radar detect turned.npy", "pulses come first"),
        ("radar detect short.npy", "has 500 pulses, and one window needs 1024"),
        ("radar detect good.npy --pfa 0", "pfa must be from"),
        ("radar detect good.npy --prf 100", "100 pulses/s is too few"),
        ("radar detect good.npy --model mobilenet", "a camera model"),
        ("radar evaluate good.npy", "no file is labelled"),
        ("radar calibrate nothing", "holds no .npy or .cdf"),
        ("radar train --attention se", "add --encoding gadf_rp"),
        ("camera detect absent.jpg", "No such file"),
        ("camera detect empty.jpg", "empty.jpg: not a whole picture"),
        ("camera detect empty.mp4", "holds no video"),
        ("camera detect nothing", "holds no photos"),
        ("camera detect photos", "2.jpg: not a whole picture"),
        ("camera detect good.npy", "is not a photo"),
        ("convert good.npy photos", "2.jpg: not a whole picture"),
        ("convert good.npy real.npy", "holds float32"),
        ("convert short.npy", "one window needs"),
        ("replay absent", "No such file"),
        ("replay nothing", "does not hold, an .mcap or .db3"),
        ("replay empty.mcap", "cannot be read as a bag"),
        ("replay text.db3", "cannot be read as a bag"),
        ("replay good.npy", "cannot be read as a bag"),
        ("simulate buoy_50m", "no scenario 'buoy_50m'"),
        ("simulate buoy_500m --set pfaa=1", "did you mean 'pfa'"),
        ("run --bag nothing", "does not hold, an .mcap or .db3"),
        ("run --sim buoy_500m --bag nothing", "not both"),
        ("run --sim buoy_500m --set camera_model=text.npy", "not a whole ONNX file"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_nothing(folder, seadet, command, complaint):
    before = sorted(folder.rglob("*"))
    error, _ = seadet(*command.split(), "-o", "new/out")
    assert error.startswith("error: ")
    assert complaint in error
    assert "\n" not in error
    assert sorted(folder.rglob("*")) == before


def test_an_input_or_a_folder_is_never_written_over(folder, seadet):
    assert "is an input" in seadet("radar", "detect", "good.npy", "-o", "good.npy")[0]
    assert "not a plain file" in seadet("radar", "detect", "good.npy", "-o", "photos")[0]
    assert "already exists" in seadet("convert", "good.npy", "-o", "photos")[0]


def test_a_file_name_stays_text_in_the_csv(folder, seadet):
    (folder / "photos/1.jpg").rename('=1+1,"å".jpg')
    seadet("camera", "detect", '=1+1,"å".jpg', "-o", "boxes.csv")
    assert [row["image"] for row in rows("boxes.csv")] == ['\'=1+1,"å".jpg']


def test_a_full_disk_gives_one_line_and_keeps_the_earlier_result(folder, seadet):
    (folder / "out.csv").write_text("earlier")
    before, limits = sorted(folder.rglob("*")), resource.getrlimit(resource.RLIMIT_FSIZE)
    commands = ("radar detect good.npy -o out.csv", "convert good.npy -o bag")
    for command in commands:
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            error, _ = seadet(*command.split())
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert error.startswith("error: ")
        assert "File too large" in error
    assert sorted(folder.rglob("*")) == before
    assert (folder / "out.csv").read_text() == "earlier"
