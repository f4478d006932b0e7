import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seadet_ros.camera.boxes import Box, Boxes, Image
from seadet_ros.camera.decoding import decode_picture
from seadet_ros.camera.previews import PortraitMaker, Preview


@given(st.integers(1, 2500), st.integers(1, 1500))
def test_a_preview_keeps_its_images_shape_within_960_pixels(width, height):
    pixels = decode_picture(
        Preview.of(Image(0, "eye", np.zeros((height, width, 3), np.uint8))).jpeg()
    )
    scale = min(960 / max(width, height), 1)
    assert np.abs(np.subtract(pixels.shape[:2], (height * scale, width * scale))).max() <= 1


def test_a_track_gets_a_portrait_from_the_image_that_its_box_was_in_and_then_only_a_clearer_one():
    maker, sizes = PortraitMaker(), (40, 41, 80, 30)
    found = [
        Boxes(n, "eye", [Box("buoy", 0.9, (99, 99, 99 + size, 99 + size), 7)])
        for n, size in enumerate(sizes)
    ]
    for n, boxes in enumerate(found):
        maker.keep(Image(n, "eye", np.full((300, 400, 3), 50 * n, np.uint8)), boxes)
    made = [each for boxes in found for each in maker.portraits(boxes)]
    assert [(each.track_id, decode_picture(each.jpeg).mean()) for each in made] == [
        (7, 0),
        (7, 100),
    ]
