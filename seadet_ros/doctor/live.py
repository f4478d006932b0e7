"""Examines a live system: a few seconds of it are recorded, and then read as any bag is."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from seadet_ros.doctor.examination import Examination, examine, misnamed
from seadet_ros.errors import InputError
from seadet_ros.findings import Finding, Level
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.nmea.bridge import NmeaSettings
from seadet_ros.recordings.bags import Bag, create_bag, open_bag
from seadet_ros.ros.messages.topics import TOPICS
from seadet_ros.ros.nodes.sampler import sampling
from seadet_ros.settings.parameters import LaunchSettings, Parameters


def examine_live(parameters: Parameters, seconds: float, has_file: bool) -> Examination:
    """With a parameter file, a topic that the nodes would not look for is a fault."""
    launch, nmea = parameters.of(LaunchSettings), parameters.of(NmeaSettings)
    told, is_arpa = launch.remappings, launch.radar == "nmea"
    has_link = is_arpa or "nmea_input" in parameters.given["nmea_bridge"]
    expected = {
        name: _in_full(told.get(name, name), parameters.namespace) for name in (*TOPICS, *told)
    }
    with TemporaryDirectory(prefix="seadet-") as folder:
        with (
            create_bag(path := Path(folder, "bag")) as writer,
            sampling(writer, parameters.use_sim_time) as sampler,
        ):
            sampler.listen(
                seconds, not has_file, replace(nmea, nmea_targets=is_arpa) if has_link else None
            )
            uses_sim_time, has_clock = sampler.uses_sim_time, sampler.count_publishers("/clock") > 0
            commanders = sampler.count_publishers(expected["pod/command"])
        if not (sampler.heard or sampler.sentences):
            raise InputError("no sensor was heard: check ROS_DOMAIN_ID, and that the drivers run")
        # Where both are there, a topic of our own name in our own namespace is the one.
        named = {
            ours: topic
            for ours, topic in expected.items()
            if ours in told or topic in sampler.heard
        }
        with open_bag(path, named, needs_sensor=False) as bag:
            examination = examine(bag, parameters, 0, lambda *_: None)
            found = [
                *misnamed(
                    bag, expected if has_file else {ours: expected[ours] for ours in told}, told
                )
            ]
            found += _clock_findings(bag, uses_sim_time, has_clock)
    for heard in examination.inputs.values():
        heard.thinning = (
            sampler.heard[heard.taken] / sampler.kept[heard.taken]
            if sampler.kept[heard.taken]
            else 1
        )
    if has_file and bag.radar != "none" and launch.radar not in (bag.radar, "none"):
        text = f"the radar is of the kind {bag.radar}, and not {launch.radar}"
        found.append(Finding("radar", text, Level.ERROR, f"radar: {bag.radar}", "launch"))
    if sampler.sentences == 0:
        found.append(
            Finding(
                "nmea",
                f"nothing on {' or '.join(nmea.nmea_input)}",
                Level.ERROR if is_arpa else Level.WARNING,
            )
        )
    if commanders > 1:
        found.append(
            Finding("commander", f"{commanders} nodes can publish on {expected['pod/command']}")
        )
    return replace(examination, findings=found + examination.findings, use_sim_time=uses_sim_time)


def _in_full(topic: str, namespace: str) -> str:
    return topic if topic[0] == "/" else "/" + f"{namespace}/{topic}".lstrip("/")


def _clock_findings(bag: Bag, uses_sim_time: bool, has_clock: bool) -> Iterator[Finding]:
    if uses_sim_time and not has_clock:
        text = "use_sim_time is set, but nothing publishes /clock"
        yield Finding("all clock", text, Level.ERROR, "use_sim_time: false")
    elif bag.offset_ns:
        text = f"clock fault: all stamps are {bag.offset_ns / SECOND_NS:+.1f} s from this computer's time"
        setting = "use_sim_time: true" if has_clock and not uses_sim_time else ""
        yield Finding("all clock", text, setting=setting)
