import numpy as np
import pytest
from making import echoes, rows, write_ipix

from seadet_ros import detect_pulses
from seadet_ros.inference.models import Model
from seadet_ros.recordings.capture import POLARISATIONS
from seadet_ros.recordings.radar_labels import IPIX_TARGETS


def test_detect_writes_every_window_of_every_cell(tmp_path, seadet):
    np.save(tmp_path / "a.npy", echoes(1.3, 2, [1]))
    assert (
        seadet("radar", "detect", tmp_path / "a.npy", "--hop", 100, "-o", tmp_path / "a.csv")[0]
        == 0
    )
    found = [
        (float(r["time_s"]), r["cell"], r["range_m"], r["detected"])
        for r in rows(tmp_path / "a.csv")
    ]
    assert found == [
        (t, *cell) for t in (0, 0.1, 0.2) for cell in (("0", "2664.0", "0"), ("1", "2679.0", "1"))
    ]
    assert [float(r["window_score"]) > 3 for r in rows(tmp_path / "a.csv")] == [False, True] * 3


def test_calibrating_on_too_little_says_what_it_supports_and_needs(tmp_path, seadet):
    np.save(tmp_path / "sea.npy", echoes(10.3, 10))
    error, _ = seadet("radar", "calibrate", tmp_path / "sea.npy", "-o", tmp_path / "mine.onnx")
    assert "100 independent windows support a false-alarm rate of 0.03" in error
    assert "needs 2,895 more, which is 297 s more of 10 cells" in error
    assert not (tmp_path / "mine.onnx").exists()


def calibrate_and_try(folder, seadet, seconds, cells):
    """For a rate of 0.1. Returns what the command said, the card, and the rate on other clutter."""
    np.save(fit := folder / "fit.npy", echoes(seconds, cells, sea_state=1))
    model, other = folder / "mine.onnx", echoes(200, 4, sea_state=1, seed=1)
    _, said = seadet("radar", "calibrate", fit, "--pfa", 0.1, "-o", model)
    found = detect_pulses(other, pfa=0.1, radar_model=str(model))
    return said, Model(str(model), "radar").card, found["detected"].mean()


def test_a_calibrated_model_holds_its_rate_on_other_clutter_of_that_sea(tmp_path, seadet):
    _, card, rate = calibrate_and_try(tmp_path, seadet, 103, 10)
    assert 0.05 < rate < 0.15
    for kind, windows in (("calibration", 1000), ("sequence_calibration", 510)):
        shipped = Model("doppler", "radar").card[kind]
        assert (card[kind]["1024"]["windows"], card[kind]["512"]) == (windows, shipped["512"])


def test_clutter_enough_for_one_window_but_not_for_memory_gives_a_model_without(tmp_path, seadet):
    said, card, rate = calibrate_and_try(tmp_path, seadet, 10.3, 4)
    assert "each window alone. With memory, 19 independent windows" in said
    assert "needs 10 more, which is 6 s more of 4 cells" in said
    assert set(card["sequence_calibration"]) == {"256", "512"}
    assert 0.025 < rate < 0.25, "the 95% interval for a threshold from 40 windows"


@pytest.fixture(scope="module")
def ipix_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ipix")
    for seed, (stamp, (_, target, *_)) in enumerate(list(IPIX_TARGETS.items())[:10]):
        iq = echoes(8, 14, [target - 1], seed=seed)
        write_ipix(folder / f"{stamp}_starea.cdf", dict.fromkeys(POLARISATIONS, iq))
    return folder


def test_a_folder_of_ipix_files_gives_the_papers_table(tmp_path, seadet, ipix_folder):
    assert seadet("radar", "evaluate", ipix_folder, "--hop", 500, "-o", tmp_path)[0] == 0
    table = (
        (tmp_path / "table.md").read_text().split("## doppler\n\n")[1].split("\n\n")[0].splitlines()
    )
    assert table[0] == "| Recording | HH | HV | VH | VV |"
    assert [line.split()[1] for line in table[2:]] == [
        f"#{n}" for n in (17, 18, 19, 25, 26, 30, 31, 40, 54, 280)
    ]
    metrics = rows(tmp_path / "metrics.csv")
    detectors = {
        "doppler",
        "doppler, stored threshold",
        "doppler, with memory",
        "doppler, with memory, stored threshold",
        "cell-averaging CFAR",
        "Doppler CFAR",
        "three-feature",
    }
    assert {row["detector"] for row in metrics} == detectors
    assert len(metrics) == 40 * len(detectors)
    for detector in detectors:
        pd = np.mean([float(row["pd"]) for row in metrics if row["detector"] == detector])
        assert pd > (0.95 if detector.startswith("doppler") else 0.6), "spikes cost the others"
    assert all(
        (tmp_path / name).read_bytes().startswith(b"\x89PNG")
        for name in ("roc.png", "confusion.png")
    )


def test_the_papers_random_split_is_labelled_as_leaking(tmp_path, seadet, ipix_folder):
    _, said = seadet(
        "radar",
        "evaluate",
        min(ipix_folder.iterdir()),
        "--split",
        "random",
        "--hop",
        250,
        "-o",
        tmp_path,
    )
    assert "LEAKING" in said
    assert {row["split"] for row in rows(tmp_path / "metrics.csv")} == {"random (leaking)"}


def test_the_default_beats_every_classical_detector_on_real_targets(tmp_path, seadet, data):
    assert (
        seadet("radar", "evaluate", *data.glob("ipix/ipix0[34]0*"), "--hop", 250, "-o", tmp_path)[0]
        == 0
    )
    for recording in ("ipix030", "ipix040"):
        pd = {
            r["detector"]: float(r["roc_pd"])
            for r in rows(tmp_path / "metrics.csv")
            if r["recording"] == recording
        }
        assert pd["doppler"] > 0.1 + max(
            pd[name] for name in ("cell-averaging CFAR", "Doppler CFAR", "three-feature")
        )
