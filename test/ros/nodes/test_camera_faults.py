"""What real cameras send, over DDS to one camera node."""

import cv2
import numpy as np
import pytest
from making import SECOND, START, seascape

from seadet_ros.camera.boxes import Image, overlaps
from seadet_ros.camera.lens import Lens
from seadet_ros.navigation.transforms import OPTICAL, Pose
from seadet_ros.ros.messages.common import header
from seadet_ros.ros.messages.images import CompressedImage, image_fields
from seadet_ros.ros.messages.topics import COMPRESSED_IMAGES, RAW_IMAGES
from seadet_ros.ros.nodes.base import running
from seadet_ros.ros.nodes.camera_detector import CameraDetectorNode
from seadet_ros.sim.render import Weather, render

SCENE, TRUTH = seascape(480, 270)
GREY = cv2.cvtColor(SCENE, cv2.COLOR_BGR2GRAY)


@pytest.fixture(scope="module")
def camera(lasting_probe):
    lasting_probe.listen("camera/detections")
    lasting_probe.start("camera_detector")
    lasting_probe.advertise(COMPRESSED_IMAGES, RAW_IMAGES)
    return lasting_probe


def boxes(camera, publish):
    count = len(camera.heard["camera/detections"])
    publish()
    camera.until(lambda: len(camera.heard["camera/detections"]) > count)
    return camera.last("camera/detections").boxes


def boxes_in(camera, pixels, stamp_ns=START):
    return boxes(camera, lambda: camera.send(Image(stamp_ns, "eye", pixels)))


def mosaic(pixels):
    rows, columns = np.indices(pixels.shape[:2])
    return pixels[rows, columns, 2 - rows % 2 - columns % 2]


def packed_yuv(pixels):
    planes = cv2.cvtColor(pixels, cv2.COLOR_BGR2YCrCb) * (219 / 255, 0.878, 0.878) + (
        16,
        15.6,
        15.6,
    )
    chroma = planes[:, ::2, :0:-1].reshape(pixels.shape[:2])
    return np.dstack([planes[..., 0], chroma]).round().astype(np.uint8)


@pytest.mark.parametrize(("format", "pixels"), [("jpeg", SCENE), ("png", SCENE), ("jpeg", GREY)])
def test_compressed_frames_give_the_scenes_box(camera, format, pixels):
    frame = CompressedImage.of(Image(START, "eye", pixels), format)
    camera.until(lambda: camera.outlets[COMPRESSED_IMAGES].get_subscription_count())
    (box,) = boxes(camera, lambda: camera.send(frame))
    assert (box.name, overlaps(np.array(box.corners), TRUTH) > 0.7) == ("vessel", True)


@pytest.mark.parametrize(
    ("encoding", "array", "same_as"),
    [
        ("rgb8", SCENE[..., ::-1], SCENE),
        ("bgra8", np.dstack([SCENE, GREY]), SCENE),
        ("mono8", GREY, np.dstack([GREY] * 3)),
        ("mono16", (GREY * np.uint16(256) + 9).astype(">u2"), np.dstack([GREY] * 3)),
        ("yuv422_yuy2", packed_yuv(SCENE), SCENE),
        ("yuv422", packed_yuv(SCENE)[..., ::-1], SCENE),
        ("bayer_rggb8", mosaic(SCENE), SCENE),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_encoding_with_padded_rows_gives_the_same_box(camera, encoding, array, same_as):
    fields = image_fields(START, "eye", array, encoding)
    rows = np.pad(fields["data"].reshape(len(array), -1), ((0, 0), (0, 6)))
    fields |= {"data": rows.ravel(), "step": rows.shape[1], "is_bigendian": int("16" in encoding)}
    (box,) = boxes(camera, lambda: camera.publish(RAW_IMAGES, fields))
    (usual,) = boxes_in(camera, same_as)
    assert (box.name, box.corners) == (usual.name, pytest.approx(usual.corners, abs=2.5))


def test_cut_unknown_and_huge_images_are_counted_with_one_warning(camera):
    good = image_fields(START, "eye", SCENE, "bgr8")
    huge = {"header": header(START, "eye"), "encoding": "bgr8", "width": 9000, "height": 9000}
    for count, (bad, cause) in enumerate(
        [
            (good | {"data": good["data"][:999]}, "cannot have 999 bytes"),
            (good | {"encoding": "32FC1"}, "'32FC1' is not one of colour or grey"),
            (huge, "1 to 64,000,000 pixels"),
        ],
        1,
    ):
        camera.publish(RAW_IMAGES, bad)
        camera.until(lambda cause=cause: cause in camera.status("camera_detector").message)
        assert camera.facts("camera_detector")[f"{RAW_IMAGES} skipped"] == str(count)
    assert boxes_in(camera, SCENE)


def test_odd_sizes_move_no_box(camera):
    (usual,) = boxes_in(camera, SCENE[:256, :320])
    (odd,) = boxes_in(camera, SCENE[:243, :317])
    assert odd.corners == pytest.approx(usual.corners, abs=1)


def test_a_frame_gives_the_same_boxes_however_often_its_size_has_come(camera):
    pixels, passes = seascape(700, 400)[0], []
    for _ in range(3):  # Meanwhile, the node compiles its model for this size.
        passes.append([boxes_in(camera, pixels, START + step * SECOND) for step in range(7)])
        camera.wait(0.7)
    assert passes[0][0]
    assert [[box.corners for box in found] for each in passes for found in each] == [
        [box.corners for box in passes[0][0]]
    ] * 21


def test_fierce_glitter_on_an_empty_sea_seldom_gives_a_box(camera):
    lens, weather = Lens.of_view(1280, 720, 0.3), Weather(glitter=1, whitecaps=0.75)
    poses = (Pose.from_euler((0, 0, 3), 0.02 * n - 0.1, 0, n) @ OPTICAL for n in range(10))
    frames = (render(lens, pose, weather, [], n)[0] for n, pose in enumerate(poses))
    assert sum(len(boxes_in(camera, pixels)) for pixels in frames) <= 2


def test_a_frame_that_comes_after_dropped_ones_goes_on_with_their_stream(probe_apart, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with running(CameraDetectorNode, []) as (node, _):

        def follows_drops(dropped):
            node.listeners[RAW_IMAGES].dropped = dropped
            return node.corrected(RAW_IMAGES, Image(START, "eye", SCENE)).follows_drops

        assert [follows_drops(count) for count in (0, 3, 3, 4)] == [False, True, False, True]
