"""AIS from two links, and two cameras, through the real nodes."""

import json
import socket

import pytest
from fleet import MMSI, report, static
from making import START, seascape

from seadet_ros.camera.boxes import Image
from seadet_ros.ros.messages.topics import TOPICS, of_camera
from seadet_ros.ros.system import plan, rviz_config
from seadet_ros.settings.parameters import Parameters


def free_address():
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()


def test_own_ship_on_one_link_and_ais_on_another_give_a_track_an_alert_and_a_situation(probe):
    own, ais = free_address(), free_address()
    probe.listen("tracks", "alerts", "situation", "obstacles/scan")
    probe.start("nmea_bridge", "cueing", nmea_input=[f"udp://:{port}" for _, port in (own, ais)])
    lines = [*static(shipname="RED OSPREY").lines, *report(300 + 0j, -6 + 0j).lines]
    with socket.socket(type=socket.SOCK_DGRAM) as sender:

        def is_alerted():
            sender.sendto(b"$GPGLL,5000.000,N,00430.000,W\r\n$HEHDT,0.0,T\r\n", own)
            sender.sendto("\r\n".join(lines).encode(), ais)
            probe.wait(0.3)
            heard = probe.heard["situation"]
            return (
                heard
                and "collision" in heard[-1].data
                and "collision" in str(probe.heard["alerts"][-1:])
            )

        probe.until(is_alerted)
    alert = next(each for each in probe.last("alerts").alerts if each.kind == "collision")
    assert (alert.track_id, alert.level, "RED OSPREY" in alert.text) == (1, 2, True)
    (track,) = probe.heard["tracks"][-1].detections
    labels = [result.hypothesis.class_id for result in track.results]
    assert labels == ["vessel", "sources:ais", f"mmsi:{MMSI}", "name:RED OSPREY"]
    assert json.loads(probe.heard["situation"][-1].data)["tracks"][0][
        "bearing_deg"
    ] == pytest.approx(90, abs=0.1)
    assert probe.heard["obstacles/scan"][-1].ranges[18] == pytest.approx(300, abs=20)


def test_one_node_serves_each_camera_with_ids_and_a_picture_of_its_own(probe):
    probe.listen("camera/detections", "camera/annotated", "cameras/bow/annotated")
    probe.start("camera_detector", camera_names=["bow"])
    probe.advertise("camera/image_raw", "cameras/bow/image_raw")
    scenes = {"": seascape(across_m=20), "bow": seascape(across_m=-20)}

    def has_both():
        for name, (pixels, _) in scenes.items():
            image = Image(
                START + len(probe.heard["camera/detections"]) * 10**9, name or "pod", pixels
            )
            probe.publish(
                topic := of_camera(name, "camera/image_raw"), *TOPICS[topic].messages(image)
            )
        probe.wait(0.3)
        return probe.heard["camera/annotated"] and probe.heard["cameras/bow/annotated"]

    probe.until(has_both)
    probe.until(lambda: len({each.frame_id for each in probe.read("camera/detections")}) == 2)
    found = {each.frame_id: each.boxes[0] for each in probe.read("camera/detections")}
    for name, (_, truth) in scenes.items():
        assert found[name or "pod"].corners == pytest.approx(truth, abs=12)
        assert {
            each.header.frame_id for each in probe.heard[of_camera(name, "camera/annotated")]
        } == {name or "pod"}


def test_one_line_of_remap_gives_a_further_camera_its_topics_and_a_view_in_rviz():
    parameters = Parameters()
    parameters.set({"radar": "none", "remap": ["cameras/bow/image_raw:=/bow/image"]})
    system = plan(parameters)
    assert [system.nodes[node]["camera_names"] for node in ("camera_detector", "cueing")] == [
        ("bow",)
    ] * 2
    assert system.remappings["cameras/bow/camera_info"] == "/bow/camera_info"
    assert "cameras/bow/annotated" in rviz_config(["bow"]).read_text()
