import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from making import START, seascape

from seadet_ros.camera.boxes import Image, merge, overlaps
from seadet_ros.camera.detector import CameraDetector, Cue, DetectorSettings
from seadet_ros.camera.horizon import Horizon, find_horizons, horizon_of
from seadet_ros.camera.lens import Lens, StampedLens
from seadet_ros.camera.networks import OwnNetwork
from seadet_ros.camera.views import View, cued_view
from seadet_ros.errors import InputError
from seadet_ros.inference.loading import load_detector
from seadet_ros.navigation.transforms import OPTICAL, Pose, Transform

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
    network = OwnNetwork(bright_square_finder, ["square"], [8])
    return CameraDetector(DetectorSettings(), network)


def after(detector, pixels, times_ms):
    """The boxes in the last of these frames of a stream."""
    frames = [Image(START + time_ms * 1_000_000, "camera", pixels) for time_ms in times_ms]
    return list(map(detector.detect, frames))[-1].boxes


def plain_sea(left, right, width=1920, height=1080):
    """Dark water under a lighter sky, with the horizon at these rows."""
    depth = np.arange(height)[:, None] - np.linspace(left, right, width)
    return (100 - 60 * depth.clip(0, 1))[..., None].repeat(3, 2).astype(np.uint8)


@given(st.integers(100, 2000), st.integers(100, 1100), st.floats(0, 1), st.floats(0, 1))
def test_boxes_are_in_source_pixels_whatever_the_frames_size(width, height, across, down):
    x, y = round(across * (width - 24)), round(down * (height - 24))
    pixels = np.zeros((height, width, 3), np.uint8)
    pixels[y : y + 24, x : x + 24] = 255
    (box,) = square_detector().boxes_in(pixels)
    assert box.corners == pytest.approx((x, y, x + 24, y + 24), abs=1)


@given(sides, sides, st.floats(0, 1))
def test_the_cued_view_lies_in_the_frame_and_sees_the_cue_at_full_size(width, height, share):
    x, y = cue = np.array([width - 1, height - 1]) * share
    view = cued_view(width, height, cue)
    x1, y1, x2, y2 = view.region
    assert (view.scale, 0 <= x1 <= x < x2 <= width, 0 <= y1 <= y < y2 <= height) == (1, True, True)


@given(sides, sides, st.integers(32, 700), st.integers(32, 700))
def test_tiles_fit_the_model_and_leave_no_gap(width, height, across, down):
    covered = np.zeros((height, width), bool)
    for x1, y1, x2, y2 in (tile.region for tile in View((0, 0, width, height)).tiles(across, down)):
        assert (x2 - x1, y2 - y1) == (min(across, width), min(down, height))
        covered[y1:y2, x1:x2] = True
    assert covered.all()


@given(st.floats(-0.3, 0.3), st.floats(-0.1, 0.1), st.floats(-3, 3), st.floats(-0.25, 0.25))
def test_a_far_point_lies_on_the_horizon_that_the_attitude_gives(roll, pitch, yaw, off_axis):
    lens, camera = (
        Lens.of_view(1920, 1080, 0.7),
        Pose.from_euler((0, 0, 0), roll, pitch, yaw) @ OPTICAL,
    )
    x, y = lens.pixel(
        np.array([np.cos(yaw + off_axis), np.sin(yaw + off_axis), 0]) @ camera.rotation
    )
    assert y == pytest.approx(np.interp(x, [0, 1920], horizon_of(lens, camera)[:2]))


@settings(max_examples=15)
@given(st.floats(-0.4, 0.4), st.floats(-0.03, 0.03))
def test_the_horizon_is_found_in_a_rendered_picture_however_the_boat_rolls(roll, pitch):
    pixels = seascape(640, 360, 0, 1000, roll, pitch)[0]
    truth = horizon_of(
        Lens(640, 360, (1000, 1000), (320, 180)), Pose.from_euler((0, 0, 3), roll, pitch) @ OPTICAL
    )
    assert find_horizons(pixels)[0][:2] == pytest.approx(truth[:2], abs=10)


def test_fog_and_noise_have_no_horizon():
    noise = np.random.default_rng(0).normal(120, 8, (360, 640, 3)).astype(np.uint8)
    assert find_horizons(noise) == find_horizons(np.full_like(noise, 120)) == []


@pytest.mark.parametrize(("left", "right"), [(400, 400), (200, 700), (900, 650), (-60, 300)])
def test_a_speck_that_appears_under_a_tilted_horizon_is_placed_exactly_within_a_sweep(left, right):
    pixels, top = plain_sea(left, right, 3000), round(left + (right - left) * 0.48) + 20
    network = OwnNetwork(bright_square_finder, ["square"], [8])
    detector = CameraDetector(DetectorSettings(confidence=0.03), network)
    assert not detector.detect(Image(START, "camera", pixels)).boxes
    pixels = pixels.copy()
    pixels[top : top + 3, 1438:1442] = 255
    best = after(detector, pixels, range(100, 600, 100))[0]
    assert best.corners == pytest.approx((1438, top, 1442, top + 3), abs=1)


def test_a_photo_is_searched_everywhere_at_full_size():
    pixels = plain_sea(300, 300)
    pixels[900:912, 300:312] = 255
    assert [box.corners for box in square_detector().boxes_in(pixels)] == [(300, 900, 312, 912)]


def test_a_tiny_frame_is_enlarged():
    pixels = np.zeros((60, 80, 3), np.uint8)
    pixels[20:24, 30:36] = 255  # Too few pixels for the finder, as they come.
    (box,) = square_detector().boxes_in(pixels)
    assert box.corners == pytest.approx((30, 20, 36, 24), abs=0.4)


@pytest.mark.parametrize("x", [100, 1910, 3700])
def test_a_very_wide_frame_has_its_band_at_full_size(x):
    pixels = plain_sea(900, 1100, 3840, 2160)
    y = 920 + 200 * x // 3840
    pixels[y : y + 14, x : x + 14] = 255
    (box,) = square_detector().boxes_in(pixels)
    assert box.corners == pytest.approx((x, y, x + 14, y + 14), abs=1.5)


def test_a_wrong_attitude_does_not_hide_the_horizon_that_the_picture_shows():
    pixels = plain_sea(300, 300, 3840, 2160)  # Only a band sees so large a frame at full size.
    pixels[320:332, 300:312] = 255
    assert square_detector().boxes_in(pixels, Horizon(800, 800, 15))


def test_each_model_has_its_own_confidence(detector):
    fast = load_detector(DetectorSettings(second_look=False))
    assert [each.own_confidence for each in (detector, fast, square_detector())] == [
        0.45,
        0.55,
        0.4,
    ]


def test_the_second_look_is_refused_as_a_camera_model():
    with pytest.raises(InputError, match="dinov2 is a second look model, not a camera model"):
        load_detector(DetectorSettings(camera_model="dinov2"))


def test_the_confidence_chooses_among_boxes_and_moves_none(detector):
    pixels = seascape()[0]
    (box,) = detector.boxes_in(pixels)
    assert load_detector(DetectorSettings(confidence=0.01)).boxes_in(pixels)[0] == box


def test_the_class_filter_keeps_only_those_named_and_refuses_a_misspelling():
    assert not load_detector(DetectorSettings(classes="buoy, floater")).boxes_in(seascape()[0])
    assert load_detector(DetectorSettings(classes=["vessel"])).boxes_in(seascape()[0])
    with pytest.raises(InputError, match="unknown class 'bouy'; did you mean 'buoy'"):
        load_detector(DetectorSettings(classes="bouy"))


@pytest.mark.parametrize(("cued", "found_by_ms"), [(False, 500), (True, 100)])
def test_a_speck_far_off_the_horizon_waits_its_turn_unless_it_is_cued(cued, found_by_ms):
    detector, lens = square_detector(), Lens.of_view(1920, 1080, 1.0)
    detector.lenses.add(StampedLens(START, "camera", lens))
    for stamp_ns in (START, START + 2_000_000_000):
        detector.transforms.add(Transform(stamp_ns, "odom", "camera", OPTICAL))
    pixels = np.zeros((1080, 1920, 3), np.uint8)
    assert not after(detector, pixels, [0])
    if cued:
        detector.cue = Cue(START, "odom", OPTICAL.apply(50 * lens.rays([[320, 890]])[0]))
    pixels[900:912, 300:312] = 255
    found = [after(detector, pixels, [time_ms]) for time_ms in range(100, found_by_ms + 1, 100)]
    assert bool(found[0]) == cued
    assert [box.corners for box in found[-1]] == [(300, 900, 312, 912)]


def test_merging_keeps_neighbours_and_passengers_and_drops_repeats_and_parts():
    repeats = [[0, 0, 100, 40, 0.8, 0], [2, 0, 102, 40, 0.8, 0], [10, 5, 50, 35, 0.5, 0]]
    others = [[60, 5, 80, 35, 0.7, 1], [95, 0, 190, 40, 0.4, 0]]
    assert merge(np.array(repeats + others), 10) == pytest.approx(
        np.array([[1, 0, 101, 40, 0.8, 0], *others])
    )


@pytest.mark.parametrize(
    ("width", "height", "focal_px"), [(641, 357, 2400), (1920, 1080, 600), (1280, 720, 14_000)]
)
def test_the_shipped_model_boxes_a_rendered_vessel_near_or_far(detector, width, height, focal_px):
    pixels, truth = seascape(width, height, 2, focal_px)
    (box,) = detector.boxes_in(pixels)
    assert box.name == "vessel"
    assert overlaps(np.array(box.corners), truth) > 0.45


@pytest.mark.parametrize(("width", "height"), [(1, 1), (3, 900), (900, 3)])
def test_a_sliver_of_a_frame_passes_through_both_networks(detector, width, height):
    assert not after(detector, np.full((height, width, 3), 90, np.uint8), [0, 100, 200])


def test_two_cameras_that_share_the_networks_get_the_boxes_that_each_gets_alone(detector):
    scenes = [seascape(800, 450, across_m, 1500)[0] for across_m in (-8, 8)]
    alone = [after(detector.another(), pixels, range(0, 500, 100)) for pixels in scenes]
    cameras = [detector.another() for _ in scenes]
    for time_ms in range(0, 500, 100):
        together = [after(*pair, [time_ms]) for pair in zip(cameras, scenes, strict=True)]
    assert together == alone
    assert all(alone)


def test_empty_sea_gives_no_box(detector):
    assert not detector.boxes_in(seascape(across_m=500)[0])
