import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import received

from seadet_ros.camera.lens import Lens
from seadet_ros.errors import InputError
from seadet_ros.ros.messages.lenses import read_lens

K = [1000, 0, 640, 0, 1000, 360, 0, 0, 1]
P = [900, 0, 630, 0, 0, 900, 350, 0, 0, 0, 1, 0]
ROI = {"x_offset": 200, "y_offset": 100, "width": 800, "height": 400}


def read(**fields):
    fields = {"width": 1280, "height": 720, "k": K} | fields
    return read_lens(received("sensor_msgs/msg/CameraInfo", fields))[0]


@pytest.mark.parametrize(
    ("fields", "size", "pixel"),
    [
        ({}, (1280, 720), (740, 410)),
        ({"binning_x": 2, "binning_y": 2}, (640, 360), (370, 205)),
        ({"roi": ROI}, (800, 400), (540, 310)),
        ({"roi": ROI, "binning_x": 4, "binning_y": 2}, (200, 200), (135, 155)),
        ({"k": [0] * 9, "p": P}, (1280, 720), (720, 395)),
        # r^2 is 0.0125, so the point is drawn in by 0.5%.
        ({"d": [-0.4, 0, 0, 0, 0]}, (1280, 720), (739.5, 409.75)),
        # The angle off the axis is 0.11134 rad, for a tangent of 0.11180.
        ({"d": [0] * 4, "distortion_model": "equidistant"}, (1280, 720), (739.586, 409.793)),
    ],
    ids=["plain", "binned", "a region", "a binned region", "P alone", "barrel", "fisheye"],
)
def test_a_direction_has_the_pixel_that_the_definition_gives(fields, size, pixel):
    lens = read(**fields).lens
    assert (lens.width, lens.height) == size
    assert lens.pixel(np.array([0.1, 0.05, 1])) == pytest.approx(pixel, abs=0.002)
    assert lens.rays(np.array(pixel))[0] == pytest.approx([0.1, 0.05, 1], abs=1e-5)


def test_rectified_pictures_have_p_and_no_distortion():
    assert read(p=P, d=[-0.4, 0, 0, 0, 0]).rectified == Lens(1280, 720, (900, 900), (630, 350))


@pytest.mark.parametrize("k", [[0] * 9, np.eye(3).ravel()], ids=["zero", "identity"])
def test_a_camera_that_was_never_calibrated_has_no_focal_length(k):
    assert read(k=k).lens.focal_px == (0, 0)


def test_an_unknown_lens_model_is_refused():
    with pytest.raises(InputError, match="'odd' is not known with 3 coefficients"):
        read(d=[0.1, 0, 0], distortion_model="odd")


@given(st.integers(1, 200), st.floats(0, 1), st.floats(0, 1))
def test_a_resized_picture_shows_each_direction_at_the_same_share_of_its_size(sixteenths, x, y):
    lens = read(d=[-0.2, 0.05, 0, 0, 0]).lens
    resized = lens.resized(16 * sixteenths, 9 * sixteenths)
    rays = [each.rays(np.array([x * each.width, y * each.height])) for each in (lens, resized)]
    assert rays[0] == pytest.approx(rays[1], abs=1e-9)
