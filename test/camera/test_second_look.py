import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import START

from seadet_ros.camera.boxes import Image
from seadet_ros.camera.flow import carried, thumbnail
from seadet_ros.camera.fusing import Overview, fuse
from seadet_ros.camera.rescoring import Candidates, Rescorer
from seadet_ros.camera.second_look import CELL_PX, SecondLook
from seadet_ros.camera.sweep import Interval

MS = 1_000_000
NONE = np.zeros((0, 6))


class RedFinder:
    """Stands in for the network: the cells in what is red all give its extent, as class 0."""

    def __init__(self):
        self.widths_px = []

    def __call__(self, batch):
        self.widths_px.append(batch.shape[2])
        red = batch[0, ..., 2] > 127
        cells = np.mgrid[: red.shape[0] // CELL_PX, : red.shape[1] // CELL_PX][::-1] + 0.5
        x, y, across, down = cv2.boundingRect(red.view(np.uint8))
        low, high = np.reshape([x, y, x + across, y + down], (2, 2, 1, 1)) / CELL_PX
        distances = np.r_[cells - low, high - cells]
        logits = np.where(distances.min(axis=0) > 0, np.log(9), -20)
        return np.r_[distances, [logits, np.full_like(logits, -20)]][None]


def scene(corners=None, shift_px=0):
    """Green mottling, with a red object. Both move to the right."""
    noise = np.random.default_rng(0).integers(0, 255, (18, 32), np.uint8)
    pixels = np.zeros((360, 640, 3), np.uint8)
    pixels[..., 1] = cv2.resize(noise, (640, 360), interpolation=cv2.INTER_CUBIC)
    if corners:
        pixels[corners[1] : corners[3], corners[0] : corners[2], 2] = 255
    return np.roll(pixels, shift_px, axis=1)


def fused(fast, close_ups, seen):
    overview = Overview(seen, 1, 2)
    return fuse(fast, np.array(close_ups), overview.scores_for(fast), overview)


def stream(frames, fast):
    """The boxes of each frame, at 20 a second, and the widths of the pictures looked at."""
    finder, ids = RedFinder(), list(range(1, len(fast) + 1))
    rescorer = Rescorer(SecondLook(finder), 2)
    found = [
        rescorer.first(
            Candidates(Image(START, "", frames[0]), fast, ids), rescorer.begin(frames[0])
        )
    ]
    for step, pixels in enumerate(frames[1:], 1):
        interval = Interval(50 * (step - 1) * MS, 50 * step * MS)
        found.append(
            rescorer.next(
                Candidates(Image(START + interval.stop_ns, "", pixels), fast, ids), interval
            )
        )
    return found, finder.widths_px


@given(st.integers(60, 2000), st.integers(200, 1100), st.floats(0, 0.5), st.floats(0, 0.5))
def test_an_overview_gives_one_box_in_the_frames_pixels(width, height, left, top):
    pixels, size = np.zeros((height, width, 3), np.uint8), np.array([width, height] * 2)
    x1, y1, x2, y2 = (size * (left, top, left + 0.5, top + 0.5)).astype(int)
    pixels[y1:y2, x1:x2] = 255
    (box,) = SecondLook(RedFinder()).overview(pixels, 448)
    assert box[:4] == pytest.approx((x1, y1, x2, y2), abs=size.max() / 200)
    assert box[4:] == pytest.approx((0.9, 0))


@given(st.integers(0, 620), st.integers(0, 350))
def test_a_close_up_confirms_a_box_on_the_object_and_not_one_beside_it(x, y):
    look, corners = SecondLook(RedFinder()), (x, y, x + 20, y + 10)
    assert look.close_up(scene(corners), np.array(corners)) == pytest.approx((0.9, 0), abs=1e-6)
    aside = np.add(corners, (0, 12, 0, 12) if y < 180 else (0, -12, 0, -12))
    assert not look.close_up(scene(corners), aside).any()


def test_a_speck_scores_the_mean_with_its_close_up_which_may_rename_it():
    fast = np.array([[0, 0, 10, 5, 0.6, 0], [50, 0, 60, 5, 0.3, 0]])
    found = fused(fast, [[0.2, 0], [0, 0.9]], NONE)
    assert found == pytest.approx(np.array([[50, 0, 60, 5, 0.45, 1], [0, 0, 10, 5, 0.4, 0]]))


def test_the_overview_alone_reports_a_near_object_whose_parts_fall_below_a_buoy_before_it():
    fender, buoy = [100, 80, 110, 95, 0.5, 1], [150, 185, 160, 198, 0.5, 1]
    seen = np.array([[0, 0, 300, 200, 0.9, 0]])
    found = fused(np.array([fender, buoy]), [[0, 0.5]] * 2, seen)
    assert found[:, [0, 4]] == pytest.approx(np.array([[0, 0.75], [150, 0.5], [100, 0.2]]))


def test_a_hull_that_is_boxed_again_without_its_cabin_is_marked_down_but_not_a_boat_beside_it():
    whole, hull, beside = [0, 0, 16, 12, 0.8, 0], [2, 6, 20, 13, 0.7, 0], [-12, 0, 4, 12, 0.6, 0]
    found = fused(np.array([whole, hull, beside]), [[0.8, 0], [0.7, 0], [0.6, 0]], NONE)
    assert found[:, [0, 4]] == pytest.approx(np.array([[0, 0.8], [-12, 0.6], [2, 0.28]]))


def test_an_object_that_both_see_is_one_box_with_the_fast_networks_corners():
    fast, seen = np.array([[10, 20, 290, 200, 0.6, 0]]), np.array([[0, 0, 300, 190, 0.9, 0]])
    found = fused(fast, [[0, 0]], seen)
    assert found == pytest.approx(np.array([[10, 20, 290, 200, 8 / 9, 0]]))


@given(st.floats(0.93, 1.07), st.floats(-15, 15), st.floats(-15, 15))
def test_flow_follows_a_shift_and_a_zoom(zoom, right, down):
    before, box = scene(), np.array([[200, 100, 400, 250, 0.9, 0]])
    move = cv2.getRotationMatrix2D((300, 175), 0, zoom) + np.c_[np.zeros((2, 2)), [right, down]]
    after = cv2.warpAffine(before, move, (640, 360))
    (moved,) = carried(box, thumbnail(before), thumbnail(after), (640, 360))
    truth = np.c_[box[0, :4].reshape(2, 2), [1, 1]] @ move.T
    assert moved == pytest.approx((*truth.ravel(), 0.9, 0), abs=3)


def test_a_near_object_is_carried_between_overviews_and_dropped_at_a_cut():
    frames = [scene((100, 100, 350, 300), 4 * step) for step in range(30)]
    found, widths_px = stream([*frames, np.full_like(frames[0], 90)], NONE)
    for step, (box,) in enumerate(found[:-1]):
        assert box == pytest.approx((100 + 4 * step, 100, 350 + 4 * step, 300, 0.75, 0), abs=5)
    assert (len(found[-1]), widths_px) == (0, [448, 336])


def test_a_close_up_holds_until_the_next_one_is_collected():
    frames = [scene((100, 100, 120, 110))] + [scene()] * 70
    found, widths_px = stream(frames, np.array([[100, 100, 120, 110, 0.5, 0]]))
    assert [box[4] for (box,) in found] == pytest.approx([0.7] * 68 + [0.25] * 3)
    assert widths_px == [448, 126, 336, 336, 336, 126]
