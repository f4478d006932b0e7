"""Each node as its own process, over DDS."""

import socket
from itertools import count
from select import select

import numpy as np
import pytest
from making import SECOND, START, blocks, echoes, seascape, sectors
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool

from seadet_ros.camera.boxes import Image, overlaps
from seadet_ros.navigation.geodesy import Attitude, Fix
from seadet_ros.navigation.transforms import Motion, Pose, Transform
from seadet_ros.nmea.sentences import read_sentence
from seadet_ros.ros.messages.common import stamp_of, time_fields
from seadet_ros.ros.messages.images import CompressedImage, image_fields
from seadet_ros.ros.messages.topics import COMMAND_TOPICS, TOPICS
from seadet_ros.ros.nodes.building import message_class
from seadet_ros.tracking.measurements import Measurement, Measurements


def set_pfa(probe, value):
    request = SetParameters.Request(parameters=[Parameter("pfa", value=value).to_parameter_msg()])
    return probe.call(SetParameters, "radar_classifier/set_parameters", request).results[0]


def test_the_radar_nodes_detect_survive_bad_input_and_take_a_new_pfa(probe):
    probe.listen("radar/detections", "radar/points", "radar/features")
    probe.start("clutter_encoder", "radar_classifier", adapt_threshold=False)
    probe.advertise("radar/iq", "radar/beam")
    pulses, points = blocks(echoes(1.1, 600, [474, 475])), probe.heard["radar/points"]

    def play():
        windows = len(points) + 1
        for block in pulses:
            probe.send(block)
        probe.until(lambda: len(points) == len(probe.heard["radar/detections"]) == windows)
        return probe.last("radar/points")

    first = play()
    probe.until(
        lambda: len(probe.heard["radar/features"]) >= 2
    )  # Megabytes, so they may come last.
    assert [len(image.data) < 4e6 for image in probe.heard["radar/features"]] == [True, True]
    found = probe.last("radar/detections")
    assert (found.stamp_ns, found.frame_id) == (START, "radar_link")
    assert sum(abs(plot.position[0] - 8117) < 30 for plot in found.measurements) == 1, (
        "one target, across the split"
    )

    probe.publish(
        "radar/iq", image_fields(START + 9 * SECOND, "radar_link", np.ones((4, 4), "u1"), "mono8")
    )
    probe.publish("radar/beam", TOPICS["radar/beam"].write(blocks(echoes(0.1), start_s=9)[0])[0])
    probe.until(
        lambda: "must be encoded as 32FC2 or 16SC2" in probe.status("clutter_encoder").message
    )

    assert "calibration can support" in set_pfa(probe, 1e-8).reason
    assert set_pfa(probe, 0.05).successful
    second = play()
    assert second.thresholds[0] < first.thresholds[0]


def test_the_camera_node_boxes_best_effort_frames_and_survives_bad_ones(probe):
    probe.listen("camera/detections", "camera/annotated")
    probe.start("camera_detector")
    probe.advertise("camera/image_raw/compressed", "camera/image_raw", best_effort=True)
    pixels, truth = seascape(480, 270)

    probe.send(CompressedImage(START, "eye", "jpeg", b"\xff\xd8 cut short"))
    probe.until(lambda: "not a whole picture" in probe.status("camera_detector").message)
    for number, frame in enumerate(
        [CompressedImage.of(Image(START + 1, "eye", pixels)), Image(START + 2, "eye", pixels)], 1
    ):
        probe.send(frame)
        probe.until(lambda number=number: len(probe.heard["camera/detections"]) == number)
        found = probe.last("camera/detections")
        assert (found.stamp_ns, found.frame_id, [box.name for box in found.boxes]) == (
            START + number,
            "eye",
            ["vessel"],
        )
        assert found.boxes[0].id == 1
        assert overlaps(np.array(found.boxes[0].corners), truth) > 0.5
    probe.until(lambda: probe.heard["camera/annotated"])
    counts = probe.facts("camera_detector")
    assert counts["camera/image_raw/compressed skipped"] == "1"
    assert counts["model"].startswith("mobilenet runs on ")


def test_a_camera_too_fast_for_the_model_builds_no_lag_in_frames_or_transforms(probe):
    probe.listen("camera/detections")
    probe.start("camera_detector", camera_model="yolov8_std", camera_threads=1, classes=["buoy"])
    probe.advertise("camera/image_raw", "/tf")
    pixels, heard = seascape()[0], probe.heard["camera/detections"]
    probe.send(Image(START - 1, "eye", pixels))  # Drops are counted from the first that is heard.
    probe.until(lambda: heard)
    for step in range(150):
        for part in range(3):
            probe.send(Transform(START + 3 * step + part, "odom", "eye", Pose()))
        probe.send(Image(START + step, "eye", pixels))
    probe.until(lambda: stamp_of(heard[-1]) == START + 149)
    assert len(heard) < 50, "the newest frame takes the place of those that wait"
    received = {"/tf received": "450", "camera/image_raw received": str(len(heard))}
    probe.until(lambda: received.items() <= probe.facts("camera_detector").items())
    assert int(probe.facts("camera_detector")["camera/image_raw dropped"]) == 151 - len(heard)


def test_cueing_publishes_tracks_and_steers_only_when_mounted_and_enabled(probe):
    outputs = (
        "pod/command",
        "pod/zoom",
        "cue/target",
        "tracks",
        "tracks/odometry",
        "tracks/approach",
        "obstacles",
        "markers",
    )
    probe.listen(*outputs)
    probe.start("cueing", use_sim_time=True)
    probe.advertise("/clock", "/tf", "/tf_static", "radar/detections")
    probe.send(Transform(START, "base_link", "radar_link", Pose(), static=True))
    steps = count()

    def run(seconds):
        for _ in range(4 * seconds):
            now_ns = START + next(steps) * SECOND // 4
            probe.send(Transform(now_ns, "odom", "base_link", Pose.from_euler(yaw=1.0)))
            probe.send(
                Measurements(
                    now_ns, "radar_link", [Measurement(np.array([0.0, 400]), 25 * np.eye(2), 5.0)]
                )
            )
            probe.publish("/clock", {"clock": time_fields(now_ns)})
            probe.wait(0.03)
        return now_ns

    run(6)
    unmounted = "no transform from base_link to pod_link"
    probe.until(lambda: run(1) and unmounted in probe.status("cueing").message)
    assert not probe.heard["pod/command"]
    probe.send(Transform(START, "base_link", "pod_link", Pose.from_euler((0, 0, 4)), static=True))
    probe.until(lambda: run(1) and all(probe.heard[name] for name in outputs))
    command, (track,) = probe.heard["pod/command"][-1], probe.heard["tracks"][-1].detections
    assert (command.name, list(command.position)) == (
        ["pan", "tilt"],
        pytest.approx([np.pi / 2, 0.01], abs=1e-3),
    )
    assert (track.id, track.bbox.center.position.x) == (
        "1",
        pytest.approx(-400 * np.sin(1.0), abs=0.5),
    )
    assert probe.heard["tracks/odometry"][-1].child_frame_id == "track_1"
    assert probe.heard["obstacles"][-1].width == 1

    assert probe.call(SetBool, "pod/enable", SetBool.Request(data=False)).success
    disabled_ns = run(1)
    probe.until(lambda: run(1) and stamp_of(probe.heard["tracks"][-1]) > disabled_ns + SECOND)
    assert stamp_of(probe.heard["pod/command"][-1]) < disabled_ns


def test_a_radar_detection_steers_the_pod_without_waiting_for_the_next_tick(probe):
    probe.listen("pod/command")
    probe.start("cueing", use_sim_time=True, command_rate_hz=1)
    probe.advertise("/clock", "/tf_static", "radar/detections")
    for parent, child in (
        ("odom", "base_link"),
        ("base_link", "radar_link"),
        ("base_link", "pod_link"),
    ):
        probe.send(Transform(START, parent, child, Pose(), static=True))
    commands, seconds = probe.heard["pod/command"], count()
    plots = [Measurement(np.array([400.0, 0]), 25 * np.eye(2), 5.0)]

    def scan():
        now_ns = START + next(seconds) * SECOND
        probe.publish("/clock", {"clock": time_fields(now_ns)})
        probe.send(Measurements(now_ns, "radar_link", plots))
        probe.wait(0.05)
        return now_ns

    probe.until(lambda: scan() and commands)
    now_ns = scan()  # From here the clock stands still, so at most one more tick can come.
    probe.until(lambda: stamp_of(probe.heard["/diagnostics"][-1]) == now_ns)
    for _ in range(5):
        probe.send(Measurements(now_ns, "radar_link", plots))
    probe.until(lambda: sum(stamp_of(each) >= now_ns for each in commands) >= 5)


def test_a_restart_moves_neither_the_broadcast_pose_nor_a_plotters_target(probe, tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as plotter:
        plotter.bind(("127.0.0.1", 0))
        settings = {
            "state_file": str(tmp_path / "state"),
            "nmea_input": "",
            "nmea_output": f"udp://:{plotter.getsockname()[1]}",
            "use_sim_time": True,
        }
        probe.listen("/tf")
        probe.advertise("/clock", "imu", "gps/fix", "radar/detections", heard=False)
        steps = count()

        def sail():
            """North at 10 m/s, with a target 500 m to starboard. Returns how far, once it is sent."""
            step = next(steps)
            now_ns = START + step * SECOND // 5
            probe.send(Fix(now_ns, "gps", 60 + 2 * step / 111_412, 5.0))
            probe.send(Attitude(now_ns, "imu", Pose.from_euler(yaw=np.pi / 2).rotation))
            probe.publish("/clock", {"clock": time_fields(now_ns)})
            probe.wait(0.02)
            probe.send(
                Measurements(
                    now_ns, "base_link", [Measurement(np.array([0.0, -500]), 9 * np.eye(2), 5.0)]
                )
            )
            return select([plotter], [], [], 0)[0]

        for names in (("cueing", "nmea_bridge"), ("nmea_bridge",), ("cueing",)):
            for name in names:
                probe.stop(name)
            probe.start(*names, **settings)
            while select([plotter], [], [], 0)[0]:
                plotter.recv(999)
            target = None
            while target is None:
                probe.until(sail)
                target = read_sentence(plotter.recv(999).decode()).content
            assert (target.range_m, target.bearing_deg) == (
                pytest.approx(500, abs=6),
                pytest.approx(90, abs=2),
            )
    links = probe.read("/tf")
    assert (
        np.ptp([link.pose.position[1] - 10 * (link.stamp_ns - START) / SECOND for link in links])
        < 0.5
    )


def test_a_simulation_will_not_start_beside_a_cueing_node_that_commands_a_real_pod(probe, capfd):
    probe.start("cueing")
    probe.start("simulator", wait_for="cueing")
    assert probe.processes.pop().wait(30) == 1
    assert "a live cueing node commands /pod/command" in capfd.readouterr().err


def test_the_scan_node_finds_an_echo_survives_a_bad_sector_and_reports_its_input(probe):
    probe.listen("radar/detections", "radar/image", "radar/points")
    probe.start("scan_detector")
    probe.advertise("radar/sector")
    picture = np.zeros((720, 64), np.float32)
    picture[176:185, 30:33] = 1
    good = sectors([picture])
    probe.publish("radar/sector", TOPICS["radar/sector"].write(good[0])[0] | {"range_max": 0.0})
    for sector in good:
        probe.send(sector)
    probe.until(
        lambda: (
            probe.heard["radar/image"]
            and any(m.detections for m in probe.heard["radar/detections"])
        )
    )
    (found,) = [d for message in probe.heard["radar/detections"] for d in message.detections]
    assert (found.bbox.center.position.x, found.bbox.center.position.y) == pytest.approx(
        (0, -310), abs=4
    )
    probe.until(lambda: any(cloud.width for cloud in probe.heard["radar/points"]))
    assert [r for each in probe.read("radar/points") for r in each.ranges_m] == pytest.approx(
        [310], abs=4
    )
    probe.until(lambda: "no pose" in probe.status("scan_detector").message)
    facts = probe.facts("scan_detector")
    assert (facts["radar/sector skipped"], facts["odom age s"]) == ("1", "never heard")
    values = (entry for status in probe.statuses("scan_detector") for entry in status.values)
    assert max(float(each.value) for each in values if each.key == "radar/sector rate Hz") > 0


def test_an_arpa_radar_steers_another_kind_of_pod_on_a_boat_with_no_tf_and_hears_its_tracks(probe):
    with (
        socket.socket(type=socket.SOCK_DGRAM) as plotter,
        socket.socket(type=socket.SOCK_DGRAM) as radar,
    ):
        plotter.bind(("127.0.0.1", 0))
        radar.bind(("127.0.0.1", 0))
        port, commands = radar.getsockname()[1], []
        radar.close()
        links = {
            "nmea_input": f"udp://:{port}",
            "nmea_output": f"udp://127.0.0.1:{plotter.getsockname()[1]}",
        }
        probe.start(
            "nmea_bridge",
            "cueing",
            pod_mount=[0, 0, 3, 0, 0, 0],
            pod_output="trajectory",
            pan_sign=-1,
            **links,
        )
        probe.node.create_subscription(
            message_class(COMMAND_TOPICS["trajectory"].type), "pod/command", commands.append, 9
        )
        probe.advertise("odom")
        north = Pose.from_euler(yaw=np.pi / 2)

        def sail():
            now_ns = probe.node.get_clock().now().nanoseconds
            probe.send(Motion(now_ns, "odom", "base_link", north, np.zeros(3), np.zeros(3)))
            plotter.sendto(
                b"$RATTM, 7,0.5,300.0,,0,0,,,,N,,T,\r\n$RATTM,8,1,9,T,,,,,,N,,T,*00",
                ("127.0.0.1", port),
            )
            probe.wait(0.1)
            return commands and select([plotter], [], [], 0)[0]

        probe.until(sail)
        target = read_sentence(plotter.recv(999).decode()).content
    assert (target.range_m, target.bearing_deg) == pytest.approx((926, 300), abs=2)
    assert commands[-1].joint_names == ["pan", "tilt"]
    assert commands[-1].points[0].positions[0] == pytest.approx(np.radians(-60), abs=0.01)
    probe.until(lambda: "bad checksum" in probe.status("nmea_bridge").message)
