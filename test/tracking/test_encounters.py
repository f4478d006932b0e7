import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seadet_ros.navigation.transforms import Pose
from seadet_ros.ros.messages.tracks import write_scan
from seadet_ros.tracking.encounters import encounter
from seadet_ros.tracking.obstacles import Obstacles


@pytest.mark.parametrize(
    ("offset", "velocity", "expected"),
    [
        (900 + 30j, -5, ("head-on", "both")),
        (600 - 600j, 5j, ("crossing from starboard", "own ship")),
        (600 + 600j, -5j, ("crossing from port", "it")),
        (300 + 20j, 2, ("overtaking", "own ship")),
        (-300 + 20j, 9, ("overtaken", "it")),
        (300, 0.1, ("stationary", "own ship")),
    ],
)
@given(turn_rad=st.floats(-4, 4))
def test_an_encounter_is_the_same_on_any_course(offset, velocity, expected, turn_rad):
    turn = np.exp(1j * turn_rad)
    assert encounter(offset * turn, 5 * turn, velocity * turn) == expected


@given(st.floats(-3, 3), st.integers(0, 71))
def test_the_scan_runs_clockwise_from_the_bow_in_what_mavlink_can_hold(yaw_rad, ray):
    boat = Pose.from_euler((40, -7, 0), roll=0.2, yaw=yaw_rad)
    ahead = Pose.from_euler(yaw=yaw_rad - np.radians(5 * ray + 1)).rotation[:, 0]
    points = boat.position + np.outer([300, 400, -700], ahead)
    (scan,) = write_scan(Obstacles(0, "odom", points, points, boat, "base_link_frd"))
    assert scan["ranges"] == pytest.approx(np.where(np.arange(72) == ray, 300, np.inf))
    assert (np.degrees(scan["angle_increment"]), 100 * scan["range_max"] < 2**16 - 1) == (5, True)
