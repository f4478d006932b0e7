from pathlib import Path

import cv2
import numpy as np
import pytest
from making import rows, seascape
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from seadet_ros.evaluation.camera_scores import PhotoResult, score


def random_boxes(rng, count):
    low = rng.uniform(0, 200, (count, 2))
    return np.c_[low, low + np.exp(rng.uniform(2, 5.3, (count, 2))), rng.integers(2, size=count)]


def random_result(rng):
    truth, crowds = random_boxes(rng, rng.integers(9)), random_boxes(rng, rng.integers(2))
    near = truth[rng.integers(len(truth), size=12)] if len(truth) else truth
    near[:, :4] += rng.normal(0, 0.08, (len(near), 4)) * np.tile(near[:, 2:4] - near[:, :2], 2)
    found = rng.permutation(np.r_[near, random_boxes(rng, rng.choice([0, 3, 230]))])
    scores = np.sort(rng.uniform(0.01, 1, len(found)).round(2))[::-1]
    return PhotoResult(Path(), truth, crowds, np.c_[found, scores])


def as_coco(results, *parts):
    entries = [
        {"image_id": image, "category_id": int(row[4]), "bbox": [*row[:2], *row[2:4] - row[:2]]}
        | {"area": np.prod(row[2:4] - row[:2]), "iscrowd": part == "crowds", "score": row[-1]}
        for image, result in enumerate(results)
        for part in parts
        for row in getattr(result, part)
    ]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(len(results))],
        "categories": [{"id": 0}, {"id": 1}],
        "annotations": [entry | {"id": number} for number, entry in enumerate(entries, 1)],
    }
    coco.createIndex()
    return coco


@pytest.mark.parametrize("seed", range(3))
def test_every_curve_is_that_of_pycocotools(seed):
    rng = np.random.default_rng(seed)
    results = [random_result(rng) for _ in range(25)]
    theirs = COCOeval(as_coco(results, "truth", "crowds"), as_coco(results, "found"), "bbox")
    theirs.params.iouThrs = np.r_[0.25, theirs.params.iouThrs]
    theirs.evaluate()
    theirs.accumulate()
    for kind in (0, 1):
        for area, size in enumerate(("all", "small", "medium", "large")):
            curves = score(results, kind, 0.4, size).curves
            assert curves == pytest.approx(theirs.eval["precision"][:, :, kind, area, -1])
            assert 0 < curves[1].mean() < 1


def test_precision_and_recall_count_only_boxes_that_reach_the_confidence():
    truth = np.array([[0, 0, 10, 10, 0], [50, 0, 60, 10, 0]])
    found = np.array([[0, 0, 10, 9, 0, 0.9], [0, 0, 9, 10, 0, 0.5], [50, 0, 60, 10, 0, 0.3]])
    figures = score([PhotoResult(Path(), truth, np.zeros((0, 5)), found)], 0, 0.4).figures
    assert (figures["precision"], figures["recall"], figures["false_a_frame_25"]) == (0.5, 0.5, 1)


def test_evaluate_reports_a_hit_and_a_miss_under_the_users_own_class_name(
    tmp_path, seadet, data_yaml
):
    pixels, (x1, y1, x2, y2) = seascape()
    cv2.imwrite(str(tmp_path / "images/val/a.png"), pixels)
    cv2.imwrite(str(tmp_path / "images/val/$empty_{$.png"), seascape(across_m=500)[0])
    label = np.array([x1 + x2, y1 + y2, 2 * (x2 - x1), 2 * (y2 - y1)]) / 2 / (640, 360, 640, 360)
    (tmp_path / "labels/val/a.txt").write_text("0 {} {} {} {}".format(*label))
    (tmp_path / "labels/val/$empty_{$.txt").write_text("0 0.9 0.9 0.02 0.02")
    command = ("camera", "evaluate", data_yaml, "-o", tmp_path / "out")
    assert "none of the data's classes" in seadet(*command)[0]
    assert seadet(*command, "--rename", "kayak=Vessel")[0] == 0
    table = {(row["class"], row["size"]): row for row in rows(tmp_path / "out/metrics.csv")}
    assert [table["all", "all"][name] for name in ("boxes", "precision", "recall")] == [
        "2",
        "1.0000",
        "0.5000",
    ]
    assert float(table["Vessel", "tiny"]["ap50"]) == 0
    assert cv2.imread(str(tmp_path / "out/misses.png")).std() > 10
