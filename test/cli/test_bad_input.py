import resource

import cv2
import numpy as np
import pytest
from making import echoes, rows, seascape

from seadet_ros.errors import InputError
from seadet_ros.outputs import staged_folder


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
        ("replay nothing", "does not hold, an .mcap, .db3 or .bag"),
        ("replay empty.mcap", "cannot be read as a bag"),
        ("replay text.db3", "cannot be read as a bag"),
        ("replay good.npy", "cannot be read as a bag"),
        ("simulate buoy_50m", "no scenario 'buoy_50m'"),
        ("simulate buoy_500m --set pfaa=1", "did you mean 'pfa'"),
        ("run --bag nothing", "does not hold, an .mcap, .db3 or .bag"),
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


@pytest.mark.parametrize(
    ("command", "theirs"),
    [
        ("camera detect photos/1.jpg -o mine.jpg", "mine.jpg"),
        ("radar detect good.npy -o mine.csv", "mine.csv"),
        ("radar calibrate good.npy -o mine.onnx", "mine.onnx"),
        ("radar train -o mine.onnx", "mine.checkpoint"),
        ("camera train data.yaml -o mine.onnx", "mine.run/results.csv"),
        ("simulate buoy_500m --duration 0.1 --replace -o out", "out/bag/trial_0.mcap"),
        ("simulate buoy_500m --duration 0.1 --replace -o out", "out/tracks.csv"),
        ("run --sim buoy_500m --duration 0.1 --replace -o out", "out/report.html"),
        ("radar evaluate good.npy --replace -o out", "out/roc.png"),
    ],
)
def test_no_command_removes_or_overwrites_a_file_that_it_did_not_write(
    folder, seadet, command, theirs
):
    (folder / theirs).parent.mkdir(parents=True, exist_ok=True)
    (folder / theirs).write_text("time_s,id\nthe user's own")
    assert "is not an earlier output" in str(seadet(*command.split())[0])
    assert (folder / theirs).read_text() == "time_s,id\nthe user's own"


def test_a_converted_bag_is_not_taken_for_a_simulations_own(folder, seadet):
    seadet("convert", "good.npy", "-o", "out/bag")
    error, _ = seadet("simulate", "buoy_500m", "--duration", 0.1, "--replace", "-o", "out")
    assert "out/bag is not an earlier output" in str(error)


def test_a_file_that_appears_during_a_command_is_kept_and_so_are_the_results(tmp_path):
    def work():
        with staged_folder(tmp_path, {"a.txt": b"ours"}, replace=True) as scratch:
            (scratch / "a.txt").write_text("ours")
            (tmp_path / "a.txt").write_text("theirs")

    with pytest.raises(InputError, match="appeared meanwhile"):
        work()
    assert sorted(path.read_text() for path in tmp_path.rglob("a.txt")) == ["ours", "theirs"]


def test_each_command_may_write_over_its_own_earlier_output(folder, seadet, data_yaml):
    np.save("a_target", echoes(40, 1, [0]))
    np.save("a_clutter", echoes(40, 1))
    for command in (
        "camera detect photos/1.jpg -o boxes.csv",
        "radar detect good.npy -o cells.csv",
        "radar calibrate a_clutter.npy --dwell 256 --pfa 0.1 -o mine.onnx",
        "radar evaluate a_target.npy a_clutter.npy --hop 1000 --replace -o radar",
        "camera evaluate data.yaml --rename drum=buoy --replace -o camera",
    ):
        assert [seadet(*command.split())[0] for _ in range(2)] == [0, 0]


def test_a_file_name_stays_text_in_the_csv(folder, seadet):
    (folder / "photos/1.jpg").rename('=1+1,"å".jpg')
    seadet("camera", "detect", '=1+1,"å".jpg', "-o", "boxes.csv")
    assert [row["image"] for row in rows("boxes.csv")] == ['\'=1+1,"å".jpg']


def test_a_full_disk_gives_one_line_and_keeps_the_earlier_result(folder, seadet):
    seadet("radar", "detect", "good.npy", "-o", "out.csv")
    earlier = (folder / "out.csv").read_text()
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
    assert (folder / "out.csv").read_text() == earlier
