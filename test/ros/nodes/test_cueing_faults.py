"""Headings, wraps, delays, silences and crashes, over DDS to one cueing node on sim time."""

import numpy as np
import pytest
from making import SECOND, START
from std_srvs.srv import SetBool

from seadet_ros.camera.boxes import Box, Boxes
from seadet_ros.camera.lens import Lens, StampedLens
from seadet_ros.navigation.transforms import Pose, Transform
from seadet_ros.pod.model import camera_in_pod
from seadet_ros.ros.messages.common import stamp_of, time_fields
from seadet_ros.tracking.measurements import Measurement, Measurements

BUOY = np.array([300.0, 400, 0])
POD = Pose.from_euler((0, 0, 3))
LENS = Lens.of_view(1920, 1080, np.radians(10))
INPUTS = ("/clock", "/tf", "radar/detections", "camera/camera_info", "camera/detections")


@pytest.fixture(scope="module")
def cueing(lasting_probe, tmp_path_factory):
    lasting_probe.listen("tracks", "pod/command")
    settings = {
        "state_file": str(tmp_path_factory.mktemp("state") / "cueing.json"),
        "pod_mount": [0, 0, 3, 0, 0, 0],
        "continuous_pan": True,
        "coast_s": 4,
        "lag_s": 0,
        "slew_deg_per_s": 1000,
    }
    lasting_probe.start("cueing", use_sim_time=True, **settings)
    lasting_probe.advertise(*INPUTS)
    lasting_probe.settings = settings
    return lasting_probe


class Voyage:
    """Turns on the spot by a buoy. Each starts at the same time, so the node must start afresh."""

    def __init__(self, probe, heading_deg=0, turn_deg_per_s=0):
        self.probe, self.now_ns = probe, START
        self.heading = np.radians([turn_deg_per_s, heading_deg])
        probe.heard["/diagnostics"].clear()
        probe.until(self._is_at_the_start)
        probe.heard["tracks"].clear()
        probe.heard["pod/command"].clear()

    def _is_at_the_start(self):
        self.probe.publish("/clock", {"clock": time_fields(START)})
        return START in map(stamp_of, self.probe.heard["/diagnostics"])

    def boat(self, stamp_ns):
        return Pose.from_euler(yaw=np.polyval(self.heading, (stamp_ns - START) / SECOND))

    def run(self, seconds, radar=True, pose=True, blind=False):
        """A node that is blind need not answer each step."""
        probe, heard = self.probe, self.probe.heard["tracks"]
        for _ in range(round(5 * seconds)):
            now_ns = self.now_ns = self.now_ns + SECOND // 5
            if pose:
                probe.send(Transform(now_ns, "odom", "base_link", self.boat(now_ns)))
                probe.wait(0.005)
            if radar and now_ns > START + SECOND:
                seen = self.boat(now_ns - SECOND // 2).inverse().apply(BUOY)[:2]
                plots = [Measurement(seen, 36 * np.eye(2), 5.0)]
                probe.send(Measurements(now_ns - SECOND // 2, "base_link", plots))
            probe.publish("/clock", {"clock": time_fields(now_ns)})
            if blind:
                probe.wait(0.02)
            else:
                probe.until(lambda now_ns=now_ns: heard and stamp_of(heard[-1]) == now_ns)
        return heard[-1].detections

    def is_heard(self):
        """A node that has just started hears nothing until DDS has matched it."""
        self.now_ns += SECOND // 5
        self.probe.send(Transform(self.now_ns, "odom", "base_link", self.boat(self.now_ns)))
        self.probe.send(Measurements(self.now_ns, "base_link", []))
        self.probe.publish("/clock", {"clock": time_fields(self.now_ns)})
        self.probe.wait(0.1)
        return any(stamp_of(each) == self.now_ns for each in self.probe.heard["tracks"])

    @property
    def commands(self):
        return {stamp_of(each): tuple(each.position) for each in self.probe.heard["pod/command"]}


def place(track):
    return track.bbox.center.position.x, track.bbox.center.position.y


@pytest.mark.parametrize("heading_deg", [-170, 20, 130])
def test_a_buoy_stays_put_in_a_turn_and_the_pod_passes_the_stern_the_short_way(cueing, heading_deg):
    voyage = Voyage(cueing, heading_deg, 20)
    (track,) = voyage.run(7)
    assert place(track) == pytest.approx(BUOY[:2], abs=0.5)
    pans_deg = np.degrees([pan for pan, _ in voyage.commands.values()])
    assert np.abs(np.diff(pans_deg)).max() < 10
    off_deg = pans_deg[-1] - (53.13 - heading_deg - 20 * 7)
    assert (off_deg + 180) % 360 - 180 == pytest.approx(0, abs=5)
    assert heading_deg != 130 or pans_deg[0] > -180 > pans_deg[-1]


def test_boxes_that_come_late_are_placed_by_the_pose_at_their_stamp(cueing):
    voyage = Voyage(cueing, 0, 20)
    voyage.run(6)
    for _ in range(8):
        stamp_ns = voyage.now_ns - 2 * SECOND // 5
        camera = voyage.boat(stamp_ns) @ POD @ camera_in_pod(*voyage.commands[stamp_ns])
        x, y = LENS.pixel(camera.inverse().apply(BUOY))
        cueing.send(StampedLens(stamp_ns, "eye", LENS))
        cueing.send(Boxes(stamp_ns, "eye", [Box("buoy", 0.8, (x - 20, y - 40, x + 20, y))]))
        (track,) = voyage.run(0.2)
    assert track.results[0].hypothesis.class_id == "buoy"
    assert place(track) == pytest.approx(BUOY[:2], abs=2)


@pytest.mark.parametrize("lost", ["radar", "pose"])
def test_when_a_sensor_stops_tracks_end_and_the_pod_holds_until_it_resumes(cueing, lost):
    voyage = Voyage(cueing)
    (first,) = voyage.run(6)
    voyage.run(10, **{lost: False}, blind=True)
    words = "has been silent" if lost == "radar" else "has no pose"
    cueing.until(lambda: words in cueing.status("cueing").message)
    assert cueing.status("cueing").level == b"\x02"
    assert stamp_of(cueing.heard["tracks"][-1]) < voyage.now_ns - 2 * SECOND
    assert max(voyage.commands) < voyage.now_ns - SECOND
    assert np.ptp(list(voyage.commands.values()), axis=0).max() < 0.01
    voyage.run(1, blind=True)
    (track,) = voyage.run(12)
    assert int(track.id) == int(first.id) + 1
    assert max(voyage.commands) >= voyage.now_ns - SECOND // 5


def test_after_a_crash_the_operator_still_has_the_pod_and_no_id_is_used_again(cueing):
    (first,) = Voyage(cueing).run(6)
    assert cueing.call(SetBool, "pod/enable", SetBool.Request(data=False)).success
    crashed = cueing.processes.pop()
    crashed.kill()
    crashed.wait()
    cueing.wait(0.3)
    cueing.heard["/diagnostics"].clear()
    cueing.start("cueing", use_sim_time=True, **cueing.settings)
    voyage = Voyage(cueing)
    cueing.until(lambda: voyage.is_heard() and voyage.run(1, blind=True))
    assert [track.id for track in voyage.run(1)] == [str(int(first.id) + 1)]
    assert not voyage.commands
