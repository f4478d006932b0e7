import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import START, seascape

from seadet_ros.camera.boxes import Frame, merge, overlaps
from seadet_ros.camera.detector import CameraDetector, Cue, DetectorSettings
from seadet_ros.camera.lens import Lens, StampedLens
from seadet_ros.camera.views import horizon_rows, plan_views
from seadet_ros.frames import OPTICAL, Pose, Transform
from seadet_ros.pipeline import load_detector

sides = st.integers(1, 3000)


@pytest.fixture(scope="module")
def detector():
    return load_detector(DetectorSettings())


def bright_square_finder(image):
    """Stands in for a network with one stride of 8: reports the extent of what is white."""
    rows, columns = np.nonzero(image[0, :, :, 0] > 127)
    across = image.shape[2] // 8
    output = np.full((5, image.shape[1] // 8 * across), -20.0)
    if len(rows):
        x, y = int(columns.mean()) // 8, int(rows.mean()) // 8
        edges = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / 8
        output[:, y * across + x] = (
            *((edges - (x + 0.5, y + 0.5) * 2) * (-1, -1, 1, 1)),
            np.log(len(rows)) - 5,
        )
    return output


def square_detector():
    return CameraDetector(
        DetectorSettings(), {"classes": ["square"], "strides": [8]}, bright_square_finder
    )


@given(st.integers(100, 2000), st.integers(100, 1100), st.floats(0, 1), st.floats(0, 1))
def test_boxes_are_in_source_pixels_whatever_the_frames_size(width, height, across, down):
    x, y = round(across * (width - 24)), round(down * (height - 24))
    pixels = np.zeros((height, width, 3), np.uint8)
    pixels[y : y + 24, x : x + 24] = 255
    (box,) = square_detector().boxes_in(pixels)
    assert box.corners == pytest.approx((x, y, x + 24, y + 24), abs=1)


@given(sides, sides, st.none() | st.floats(-500, 3500), st.floats(0, 900), st.floats(0, 1))
def test_views_lie_in_the_frame_and_one_sees_the_cue_in_full(width, height, top, span, share):
    cue = np.array([width - 1, height - 1]) * share
    views = plan_views(width, height, None if top is None else (top, top + span), cue)
    assert views[0].region == (0, 0, width, height)
    for x1, y1, x2, y2 in (view.region for view in views):
        assert 0 <= x1 < x2 <= width
        assert 0 <= y1 < y2 <= height
    assert any(
        v.scale == 1 and (v.region[:2] <= cue).all() and (cue < v.region[2:]).all() for v in views
    )


@given(st.floats(-0.3, 0.3), st.floats(-0.1, 0.1), st.floats(-3, 3), st.floats(-0.25, 0.25))
def test_the_horizon_lies_between_its_rows(roll, pitch, yaw, off_axis):
    lens, camera = (
        Lens.of_view(1920, 1080, 0.7),
        Pose.from_euler(roll=roll, pitch=pitch, yaw=yaw) @ OPTICAL,
    )
    top, bottom = horizon_rows(lens, camera)
    far = np.array([np.cos(yaw + off_axis), np.sin(yaw + off_axis), 0]) @ camera.rotation
    assert top < lens.pixel(far)[1] < bottom < top + 700


def test_with_an_attitude_a_speck_off_the_horizon_is_found_only_when_cued():
    detector, lens = square_detector(), Lens.of_view(1920, 1080, 1.0)
    detector.lenses.add(StampedLens(START, "camera", lens))
    detector.frames.add(Transform(START, "odom", "camera", OPTICAL))
    frame = Frame(START, "camera", np.zeros((1080, 1920, 3), np.uint8))
    frame.pixels[900:912, 300:312] = 255
    assert not detector.detect(frame).boxes
    detector.cue = Cue(START, "odom", OPTICAL.apply(50 * lens.rays([[320, 890]])[0]))
    assert [box.corners for box in detector.detect(frame).boxes] == [(300, 900, 312, 912)]


def test_merging_keeps_neighbours_and_drops_repeats_and_parts():
    corners = np.array([[0.0, 0, 100, 40], [2, 0, 102, 40], [10, 5, 50, 35], [95, 0, 190, 40]])
    kept, merged = merge(corners, np.array([0.8, 0.8, 0.5, 0.4]), 10)
    assert kept.tolist() == [0, 3]
    assert merged == pytest.approx(np.array([[1, 0, 101, 40], [95, 0, 190, 40]]))


@pytest.mark.parametrize(
    ("width", "height", "focal_px"), [(641, 357, 2400), (1920, 1080, 600), (1280, 720, 14_000)]
)
def test_the_shipped_model_boxes_a_rendered_vessel_near_or_far(detector, width, height, focal_px):
    pixels, truth = seascape(width, height, 2, focal_px)
    (box,) = detector.boxes_in(pixels)
    assert box.name == "vessel"
    assert overlaps(np.array(box.corners), truth) > 0.45


def test_empty_sea_gives_no_box(detector):
    assert not detector.boxes_in(seascape(across_m=500)[0])
