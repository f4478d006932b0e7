import numpy as np
import pytest

from seadet_ros.sim.routes import Passage
from seadet_ros.sim.scenario import Boat, Place, Target, Turn


def test_a_target_makes_its_turns_and_the_boat_passes_its_waypoints():
    turning = Target(speed_kn=20, turn_deg_per_s=10, turns=(Turn(at_s=5, by_deg=90),))
    passage = Passage(turning, np.zeros(3))
    assert np.degrees([passage.yaw_rad(4.0), passage.yaw_rad(20.0)]) == pytest.approx(
        [90, 0], abs=0.5
    )
    boat = Boat(speed_kn=10, waypoints=(Place(east_m=400, north_m=300),))
    route = Passage(boat, np.zeros(3)).position(np.arange(200.0))[:, :2]
    assert np.hypot(*(route - (400, 300)).T).min() < 60
