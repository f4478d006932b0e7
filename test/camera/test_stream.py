from functools import partial

import cv2
import numpy as np
import pytest
from making import START

from seadet_ros.camera.boxes import Box, Image
from seadet_ros.camera.detector import CameraDetector, DetectorSettings
from seadet_ros.camera.evidence import Evidence
from seadet_ros.camera.networks import OwnNetwork
from seadet_ros.camera.searching import is_blank
from seadet_ros.camera.sweep import Interval, Sweep

MS = 1_000_000
BLANK = np.zeros((1080, 1920, 3), np.uint8)


class SpeckFinder:
    """Stands in for a network with one stride of 8: boxes each white patch, and counts pixels."""

    def __init__(self):
        self.pixels_seen = 0

    def __call__(self, batch):
        height, width = batch.shape[1:3]
        self.pixels_seen += height * width
        output = np.full((5, height // 8, width // 8), -20.0)
        patches = cv2.connectedComponentsWithStats((batch[0, ..., 0] > 250).view(np.uint8))[2]
        for x, y, across, down, area in patches[1:]:
            column, row = (x + across // 2) // 8, (y + down // 2) // 8
            edges = np.array([x, y, x + across, y + down]) / 8 - (column + 0.5, row + 0.5) * 2
            output[:, row, column] = *(edges * (-1, -1, 1, 1)), 3 if area > 12 else -20
        return output.reshape(5, -1)


def speck_detector(helper=False):
    finder = SpeckFinder()
    network = OwnNetwork(finder, ["speck"], [8])
    return CameraDetector(DetectorSettings(), network, helper), finder


def fog(*patches, horizon=1080):
    pixels = np.full_like(BLANK, 150)
    pixels[horizon:] = 60
    for x, y, side in patches:
        pixels[y : y + side, x : x + side] = 255
    return pixels


sea = partial(fog, horizon=500)


def test_views_take_turns_evenly_and_each_has_one_in_a_sweep():
    turns = [Interval(start * MS, (start + 100) * MS) for start in range(0, 400, 100)]
    assert [turn.due(list("abcdefgh")) for turn in turns] == [*map(list, ("bc", "de", "fg", "ah"))]


@pytest.mark.parametrize(
    ("later_ms", "pixels", "turn"),
    [
        (50, BLANK, Interval(0, 50 * MS)),
        (0, BLANK, None),
        (-50, BLANK, None),
        (800, BLANK, None),
        (50, BLANK[1:], None),
    ],
)
def test_only_a_frame_that_closely_follows_the_last_takes_a_turn(later_ms, pixels, turn):
    sweep = Sweep()
    assert sweep.advance(Image(START, "", BLANK)) is None
    assert sweep.advance(Image(START + later_ms * MS, "", pixels)) == turn


def test_a_node_that_is_behind_goes_on_with_its_stream_and_misses_nothing():
    sweep, detector = Sweep(), speck_detector()[0]
    first, late = Image(START, "", sea()), Image(START + 2000 * MS, "", sea((900, 700, 5)), True)
    assert [sweep.advance(first), sweep.advance(late)] == [None, Interval(0, 2000 * MS)]
    assert [len(detector.detect(image).boxes) for image in (first, late)] == [0, 1]


@pytest.mark.parametrize("period_ms", [33, 100, 200])
@pytest.mark.parametrize(("x", "y"), [(3, 3), (650, 360), (1000, 700), (1900, 1000)])
def test_a_speck_that_appears_anywhere_is_found_in_half_a_second_and_then_in_every_frame(
    period_ms, x, y
):
    detector, found = speck_detector()[0], []
    detector.detect(Image(START - period_ms * MS, "", sea()))
    for step, time_ms in enumerate(range(0, 900, period_ms)):
        boxes = detector.detect(Image(START + time_ms * MS, "", sea((x, y + 2 * step, 5)))).boxes
        if boxes or found or time_ms + period_ms > 500:
            found += boxes
            top = y + 2 * step
            truth = pytest.approx((x, top, x + 5, top + 5))
            assert [(box.id, box.corners) for box in boxes] == [(1, truth)]
    assert found


@pytest.mark.parametrize("side", [20, 60, 100, 150, 300, 700])
def test_an_object_of_any_size_is_boxed_in_every_frame(side):
    detector = speck_detector(helper=True)[0]
    for step in range(14):
        x = 400 + 6 * step
        (box,) = detector.detect(Image(START + 33 * step * MS, "", fog((x, 300, side)))).boxes
        assert box.corners == pytest.approx((x, 300, x + side, 300 + side), abs=7)


@pytest.mark.parametrize("count", [2, 7])
def test_windows_that_share_a_run_keep_their_own_boxes(count):
    detector = speck_detector(helper=True)[0]
    for step in range(4):
        patches = [(250 * n + 3 * step, 140 * n, 6 + 8 * n) for n in range(count)]
        boxes = detector.detect(Image(START + 33 * step * MS, "", fog(*patches))).boxes
        truth = [(x, y, x + side, y + side) for x, y, side in patches]
        assert sorted(box.corners for box in boxes) == pytest.approx(np.array(truth), abs=2)


@pytest.mark.parametrize(("scene", "tiles"), [(fog, 0), (sea, 3)])
def test_a_sweep_spends_nothing_on_blank_tiles(scene, tiles):
    detector, finder = speck_detector()
    for step in range(18):
        detector.detect(Image(START + 25 * step * MS, "", scene()))
        finder.pixels_seen *= step > 1
    assert finder.pixels_seen == 2 * 192 * 320 + 384 * 640 + tiles * 384 * 672


@pytest.mark.parametrize(("levels", "blank"), [(0, True), (-8, False), (8, False)])
def test_noisy_fog_is_blank_unless_it_holds_a_faint_speck(levels, blank):
    pixels = np.random.default_rng(0).normal(150, 2, (384, 512, 3))
    pixels[101:106, 201:212] += levels
    assert is_blank(pixels.astype(np.uint8)) == blank


@pytest.mark.parametrize("side", [20, 150, 700])
def test_an_object_that_appears_is_found_in_half_a_second_with_or_without_a_helper(side):
    streams = []
    for helper in (False, True):
        detector = speck_detector(helper)[0]
        frames = [sea(), *[sea((480, 300, side))] * 5]
        images = (Image(START + 100 * step * MS, "", each) for step, each in enumerate(frames))
        streams.append([detector.detect(image).boxes for image in images])
    assert streams[0] == streams[1]
    (box,) = streams[0][-1]
    assert box.corners == pytest.approx((480, 300, 480 + side, 300 + side), abs=6)


def weighed(scores, step_px=0):
    """What comes of a box with these scores, at 20 frames a second. 0 is a miss."""
    evidence, results = Evidence(), []
    for step, score in enumerate(scores):
        x = 100 + step * step_px
        boxes = [Box("buoy", score, (x, 50, x + 8, 58))] * (score > 0)
        found = evidence.weigh(Image(START + 50 * step * MS, "", BLANK), boxes, None, 0.5)
        results.append(found[0].score if found else 0)
    return results


def test_a_steady_weak_box_gains_up_to_the_chance_of_one_and_a_half_looks():
    scores = weighed([0.4] * 40)
    assert (scores[0], scores[-1]) == pytest.approx((0.4, 1 - 0.6**1.5), abs=1e-3)
    assert scores[8] > 0.5


@pytest.mark.parametrize(("scores", "step_px"), [([0.4, 0, 0] * 5, 0), ([0.4] * 15, 100)])
def test_glints_that_flicker_or_jump_gain_nothing(scores, step_px):
    assert max(weighed(scores, step_px)) == pytest.approx(0.4)


def test_a_known_object_is_carried_through_a_weak_frame_but_not_invented():
    assert weighed([0.8] * 5 + [0.3, 0])[-2:] == [pytest.approx(0.8, abs=0.05), 0]
