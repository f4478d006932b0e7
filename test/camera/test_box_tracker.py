import numpy as np
from making import SECOND, START

from seadet_ros.camera.box_tracker import BoxTracker
from seadet_ros.camera.boxes import Box, Image
from seadet_ros.camera.lens import Lens
from seadet_ros.navigation.transforms import OPTICAL, Pose

PIXELS = np.zeros((1080, 1920, 3), np.uint8)


def ids(tracker, time_s, *centres, size=12, name="vessel", projection=None):
    boxes = [Box(name, 0.9, (x - size / 2, y - 3, x + size / 2, y + 3)) for x, y in centres]
    frame = Image(START + round(time_s * SECOND), "eye", PIXELS)
    return [box.id for box in tracker.assign_ids(frame, boxes, projection)]


def test_specks_keep_their_ids_through_a_jolt_larger_than_the_gap_between_them():
    tracker = BoxTracker()
    assert ids(tracker, 0, (500, 400), (540, 400)) == [1, 2]
    assert ids(tracker, 0.1, (590, 440), (550, 440)) == [2, 1]


def test_crossing_boats_keep_their_ids():
    tracker = BoxTracker()
    for step in range(21):
        assert ids(tracker, step / 10, (400 + 20 * step, 400), (810 - 20 * step, 402)) == [1, 2]


def test_an_id_outlasts_a_wave_and_a_change_of_class_but_not_a_long_absence():
    tracker = BoxTracker()
    assert ids(tracker, 0, (500, 400)) == [1]
    assert ids(tracker, 0.5) == []
    assert ids(tracker, 1, (1500, 400), (505, 400), name="buoy") == [2, 1]
    assert ids(tracker, 4, (505, 400)) == [3]


def test_an_id_follows_a_slew_and_a_zoom_when_the_pose_is_known():
    tracker = BoxTracker()
    for step, (yaw, field, size) in enumerate([(0.3, 1.0, 10), (0.02, 0.2, 54)]):
        lens, camera = Lens.of_view(1920, 1080, field), Pose.from_euler(yaw=yaw) @ OPTICAL
        centre, projection = lens.pixel(camera.rotation[0]), lens.matrix @ camera.rotation.T
        assert ids(tracker, step / 10, centre, size=size, projection=projection) == [1]


def test_every_pass_of_a_looping_bag_has_the_same_ids():
    tracker = BoxTracker()
    passes = [[ids(tracker, 3 * step, (500 * step, 400)) for step in range(3)] for _ in range(2)]
    assert passes == [[[1], [2], [3]]] * 2
