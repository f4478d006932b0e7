"""Each example in config/boats, through `seadet run`, on a mock of what its drivers publish."""

import json
import socket
import subprocess
import sys
import time

import numpy as np
import pymap3d
import pytest
from making import SECOND, rows, seascape
from passage import BUOY, BUOY_DEG, ORIGIN_DEG, Passage, changed
from rclpy.qos import QoSProfile, ReliabilityPolicy

from seadet_ros.camera.boxes import Image
from seadet_ros.camera.lens import Lens, StampedLens
from seadet_ros.navigation.transforms import Pose, Transform
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.resources import share_folder
from seadet_ros.ros.messages.cdr import serialise
from seadet_ros.ros.messages.common import time_fields
from seadet_ros.ros.messages.topics import TOPICS
from seadet_ros.ros.nodes.building import message_class

BOATS = share_folder() / "config/boats"


class Mock:
    def __init__(self, probe, best_effort=False, **ours_by_theirs):
        self.probe, self.step, self.began_ns = probe, 0, time.time_ns()
        self.outlets = {}
        quality = QoSProfile(depth=50)
        if best_effort:
            quality.reliability = ReliabilityPolicy.BEST_EFFORT
        for theirs, ours in ours_by_theirs.items():
            kind = message_class(TOPICS[ours].type)
            self.outlets[ours] = probe.node.create_publisher(kind, theirs, quality)

    def send(self, *values):
        for ours, outlet in self.outlets.items():
            for fields in (each for value in values for each in TOPICS[ours].messages(value)):
                outlet.publish(serialise(TOPICS[ours].type, fields))

    def until(self, condition, publish):
        """Ten steps a second, each given its number and its stamp."""

        def is_done():
            while (stamp_ns := self.began_ns + self.step * SECOND // 10) <= time.time_ns():
                publish(self.step, stamp_ns)
                self.step += 1
            return condition()

        self.probe.until(is_done, seconds=120)


class Command:
    def __init__(self, folder, *arguments):
        self.log = folder / f"{arguments[0]}.log"
        with self.log.open("w") as log:
            command = [sys.executable, "-m", "seadet_ros", *map(str, arguments)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=folder)

    def has_ended(self):
        return self.process.poll() is not None

    def says(self, words):
        assert words in self.log.read_text() or not self.has_ended(), self.log.read_text()
        return words in self.log.read_text()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log.read_text()
        return self.log.read_text()


@pytest.fixture
def start(tmp_path):
    commands = []
    yield lambda *arguments: commands.append(Command(tmp_path, *arguments)) or commands[-1]
    for command in commands:
        command.process.kill()
        command.process.wait()


def error_m(row, truth_deg):
    place = float(row["latitude"]), float(row["longitude"])
    return np.hypot(*pymap3d.geodetic2enu(*place, 0, *truth_deg, 0)[:2])


def mavros(probe):
    topics = {
        "/mavros/local_position/odom": "odom",
        "/mavros/imu/data": "imu",
        "/mavros/global_position/global": "gps/fix",
        "/radar/detections": "radar/detections",
    }
    mock = Mock(probe, best_effort=True, **topics)

    def publish(step, stamp_ns, sources="odom imu fix radar"):
        readings = Passage(sources).readings(step, stamp_ns)
        readings["odom"] = changed(readings["odom"], fixed_frame="map")
        mock.send(*readings.values())

    return mock, publish


def test_mavros_gives_a_track_with_no_false_warning_and_faults_are_said_once(
    probe, start, tmp_path
):
    mock, publish = mavros(probe)
    run = start(
        "run", "--params-file", BOATS / "ardupilot_mavros.yaml", "--radar", "none", "-o", "out"
    )
    mock.until(lambda: run.says("cued"), publish)
    rival = Mock(probe, **{"/pod/command": "pod/command"}).outlets["pod/command"]

    def spoilt(step, stamp_ns):
        publish(step, stamp_ns, "odom imu fix")
        rival.publish(rival.msg_type())

    mock.until(lambda: run.says("a second commander") and run.says("has been silent"), spoilt)
    mock.until(  # For a few seconds, so that the run's recorder has read it too.
        lambda: sum("has been silent" in each.message for each in probe.statuses("cueing")) >= 3,
        spoilt,
    )
    assert probe.status("cueing").level == b"\x02"
    said = run.stop()
    assert said.count("[cueing]: the radar in radar_link has been silent") == 1
    assert "QoS" not in said
    assert error_m(rows(tmp_path / "out/tracks.csv")[-1], BUOY_DEG) < 10
    assert "has been silent" in str(
        json.loads((tmp_path / "out/summary.json").read_text())["notes"]
    )


def test_the_doctor_finds_a_live_boats_topics_and_one_that_is_mistyped(probe, start, tmp_path):
    mock, publish = mavros(probe)
    options = ("--topic", "imu:=/mavros/imu/dat", "--set", "radar_mount=0,0,3,0,0,0")
    mock.until((doctor := start("doctor", *options)).has_ended, publish)
    assert doctor.says("ERROR: nothing on /mavros/imu/dat, but /mavros/imu/data has that type")
    assert doctor.says("base_link in map")
    assert doctor.process.returncode == 1
    assert '"odom:=/mavros/local_position/odom"' in (tmp_path / "seadet.yaml").read_text()


def test_a_halo_with_plain_nmea_gives_a_track_on_the_earth(probe, start, tmp_path):
    """The boat lies still, heading 030 by a compass that is 5 degrees off. The antenna makes 60 rpm."""
    mock = Mock(probe, **{"/HaloA/data": "radar/sector"})
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        with socket.socket(type=socket.SOCK_DGRAM) as free:
            free.bind(("127.0.0.1", 0))
            address = free.getsockname()

        def publish(step, stamp_ns):
            bearings_deg = step % 10 * 36 + np.arange(36.0)
            echoes = np.zeros((36, 256), np.float32)
            in_beam = np.abs(bearings_deg + 30 - np.degrees(np.arctan2(*BUOY[:2]))) % 360
            cell = round(np.hypot(*BUOY[:2]) / 5)
            echoes[np.minimum(in_beam, 360 - in_beam) < 2.4, cell - 1 : cell + 2] = 12 / 15
            first_rad = np.radians(360 - bearings_deg[0])
            mock.send(Sector(stamp_ns, "radar", first_rad, -np.radians(1), 0.0, 1275.0, echoes))
            if step % 10 == 0:
                sender.sendto(b"$GPGLL,5000.000,N,00430.000,W\r\n$HCHDG,35.0,,,5.0,W\r\n", address)

        link = f"nmea_input=udp://:{address[1]}"
        run = start("run", "--params-file", BOATS / "navico_halo.yaml", "--set", link, "-o", "out")
        mock.until(lambda: run.says("found "), publish)
    run.stop()
    assert error_m(rows(tmp_path / "out/tracks.csv")[0], BUOY_DEG) < 20


def test_vrx_gives_a_cameras_track_on_its_true_bearing(probe, start, tmp_path):
    camera, hull = "/wamv/sensors/cameras/front_left_camera_sensor", "wamv/wamv/base_link"
    topics = {
        f"{camera}/image_raw": "camera/image_raw",
        f"{camera}/camera_info": "camera/camera_info",
        "/wamv/sensors/imu/imu/data": "imu",
        "/wamv/sensors/gps/gps/fix": "gps/fix",
        "/tf": "/tf",
        "/clock": "/clock",
    }
    mock, eye, (pixels, _) = Mock(probe, **topics), f"{hull}/front_left_camera_sensor", seascape()
    frames = {
        "imu": "wamv/wamv/imu_wamv_link/imu_wamv_sensor",
        "fix": "wamv/wamv/gps_wamv_link/navsat",
    }

    def publish(step, _):
        stamp_ns = 20 * SECOND + step * SECOND // 10
        mock.outlets["/clock"].publish(
            serialise(TOPICS["/clock"].type, {"clock": time_fields(stamp_ns)})
        )
        mock.send(
            *(
                Transform(stamp_ns, hull, f, Pose.from_euler((0, 0, 3)))
                for f in (eye, *frames.values())
            )
        )
        readings = Passage("imu fix", speed_mps=0).readings(step, stamp_ns)
        mock.send(*(changed(each, frame_id=frames[name]) for name, each in readings.items()))
        if step % 3 == 0:
            lens = Lens(640, 360, (2400.0, 2400.0), (320, 180))
            mock.send(StampedLens(stamp_ns, eye, lens), Image(stamp_ns, eye, pixels))

    run = start("run", "--params-file", BOATS / "vrx.yaml", "-o", "out")
    mock.until(lambda: run.says("confirmed "), publish)
    # The recorder has no pose until cueing broadcasts one, which waits to hear whether TF has it.
    mock.until(lambda: rows(tmp_path / "out/tracks.csv")[-1]["bearing_deg"], publish)
    run.stop()
    row = rows(tmp_path / "out/tracks.csv")[-1]
    assert (row["class"], float(row["bearing_deg"])) == ("vessel", pytest.approx(30, abs=0.5))
    assert error_m(row, ORIGIN_DEG) == pytest.approx(float(row["range_m"]), abs=1)
