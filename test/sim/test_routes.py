import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seadet_ros.sim.routes import Passages
from seadet_ros.sim.scenario import Boat, Place, Target, Turn
from seadet_ros.sim.vessels import OwnBoat


def test_a_target_makes_its_turns_and_the_boat_passes_its_waypoints():
    turning = Target(speed_kn=20, turn_deg_per_s=10, turns=(Turn(at_s=5, by_deg=90),))
    boat = Boat(speed_kn=10, waypoints=(Place(east_m=400, north_m=300),))
    positions, yaws_rad = Passages([turning, boat], np.zeros((2, 3))).at(np.arange(200.0))
    assert np.degrees(yaws_rad[[4, 20], 0]) == pytest.approx([90, 0], abs=0.5)
    assert np.hypot(*(positions[:, 1, :2] - (400, 300)).T).min() < 60


@given(st.floats(0, 1000), st.floats(0, 360))
def test_a_point_on_the_boat_moves_with_its_pose(time_s, course_deg):
    boat = OwnBoat(Boat(roll_deg=30, course_deg=course_deg), 3, np.random.default_rng(0))
    point = np.array([2.0, -1.0, 4.0])
    assert boat.path(np.array([time_s]), point)[0] == pytest.approx(boat.pose(time_s).apply(point))
