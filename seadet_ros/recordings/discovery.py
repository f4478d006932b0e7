"""Which of a bag's topics is which of ours: by name, or else by type and content."""

import re
from collections.abc import Callable, Iterator, Mapping

from seadet_ros.errors import InputError
from seadet_ros.ros.messages.common import Message, stamp_of
from seadet_ros.ros.messages.images import is_picture
from seadet_ros.ros.messages.radar import is_pulses
from seadet_ros.ros.messages.topics import (
    AIS,
    COMPRESSED_IMAGES,
    COVERAGE,
    PLOTS,
    PULSES,
    RAW_IMAGES,
    SECTORS,
    SENSORS,
    SWING,
    TOPICS,
    camera_of,
    of_camera,
    usual_name,
)

_INFO, _JOINTS = "camera/camera_info", "pod/joint_states"
_PICTURES = (RAW_IMAGES, COMPRESSED_IMAGES)
_MAIN = {*PULSES, SECTORS, *_PICTURES, PLOTS, AIS}
_OUTPUTS = (
    *(f"/{name}" for name in TOPICS if name not in SENSORS),
    "/annotated",
    "/cmd",
    "/command",
)
_TRANSPORT = re.compile(r"/(compressed|ffmpeg|foxglove|h26[45])$")
_BOOKKEEPING = ("/rosout", "/rosout_agg", "/parameter_events", "/events/write_split")
_USUAL = {
    "odom": ("/local_position/odom", "/odometry/filtered"),
    "imu": ("/imu/data",),
    "gps/fix": ("/global_position/global",),
}
"""The best of the several topics of each type that MAVROS and robot_localization publish."""

Peek = Callable[[str, int], Iterator[Message]]
"""Up to so many of a topic's first messages."""


def discover(
    types: Mapping[str, str],
    wanted: list[str],
    told: Mapping[str, str],
    peek: Peek,
    notes: list[str],
    needs_sensor: bool = True,
) -> dict[str, str]:
    """The bag's topic for each of ours that it has. `told` holds the user's own choices."""
    found = {ours: topic for ours in wanted if (topic := _by_name(types, ours, told))}
    ambiguities, unreadable = [], list(notes)

    def candidates(ours: str, fits: Callable[[Message], bool] = lambda _: True) -> list[str]:
        unused = (t for t in types if t not in found.values() and not t.endswith(_OUTPUTS))
        return [t for t in unused if types[t] == TOPICS[ours].type and any(map(fits, peek(t, 1)))]

    def take(ours: str, topics: list[str]) -> None:
        if ours not in found and len(topics) > 1:
            ambiguities.append(_ambiguous(ours, topics))
        elif ours not in found and topics:
            found[ours] = topics[0]
            notes.append(f"{topics[0]} is taken as {ours}")

    iq, beam = PULSES
    if SECTORS not in found and not found.keys() >= {iq, beam}:
        # A beam has no ranges and shares its stamps with the pulses, unlike a lidar's scan.
        beams = (
            [found[beam]] if beam in found else candidates(beam, lambda scan: not len(scan.ranges))
        )
        pairs = [
            (image, scan)
            for image in ([found[iq]] if iq in found else candidates(iq, is_pulses))
            for scan in beams
            if set(map(stamp_of, peek(image, 20))) & set(map(stamp_of, peek(scan, 20)))
        ]
        take(iq, sorted({image for image, _ in pairs}))
        take(beam, [scan for image, scan in pairs if image == found.get(iq)])
    if not found.keys() >= {iq, beam}:
        found = {ours: topic for ours, topic in found.items() if ours not in PULSES}
        take(SECTORS, candidates(SECTORS))
    for topic in types:
        ours = topic[topic.find("/cameras/") + 1 :]
        is_named_camera = ours != usual_name(ours) and usual_name(ours) in SENSORS
        if is_named_camera and ours not in told and topic not in found.values():
            found[ours] = topic
    raw = [topic for topic in candidates(RAW_IMAGES, is_picture) if "depth" not in topic]
    packed = candidates(COMPRESSED_IMAGES, lambda image: "depth" not in image.format.lower())
    if not any(usual_name(ours) in _PICTURES for ours in told):
        for name, image in _cameras(raw + packed, found):
            take(of_camera(name, RAW_IMAGES if image in raw else COMPRESSED_IMAGES), [image])
    pictures = {
        camera_of(ours): topic for ours, topic in found.items() if usual_name(ours) in _PICTURES
    }
    for name, image in pictures.items():
        sibling = _folder_of(image) + "/camera_info"
        others = candidates(_INFO) if len(pictures) == 1 else []
        take(of_camera(name, _INFO), [sibling] if sibling in types else others)
    take(
        _JOINTS,
        candidates(_JOINTS, lambda state: all(w in " ".join(state.name) for w in ("pan", "tilt"))),
    )
    for ours in _USUAL:
        topics = candidates(ours)
        take(ours, [topic for topic in topics if topic.endswith(_USUAL[ours])] or topics)

    if needs_sensor and _MAIN.isdisjoint(map(usual_name, found)):
        lack = f"it has no radar and no camera among {', '.join(sorted(types)):.300}"
        raise InputError(ambiguities[0] if ambiguities else "; ".join([lack, *unreadable]))
    notes += ambiguities
    # If the bag has both topics of a pair, keep the first, unless the user chose only the second.
    for first, second in (
        *(tuple(of_camera(name, each) for each in _PICTURES) for name in pictures),
        (iq, PLOTS),
        (SECTORS, PLOTS),
        (iq, SECTORS),
    ):
        if first in found:
            found.pop(first if second in told and first not in told else second, None)
    if PLOTS not in found:
        found.pop(COVERAGE, None)
        found.pop(SWING, None)
    unused = (
        t for t in types if t not in found.values() and not t.endswith(_OUTPUTS + _BOOKKEEPING)
    )
    if names := ", ".join(sorted(unused)):
        notes.append(f"not used: {names}")
    return found


def _folder_of(image: str) -> str:
    return _TRANSPORT.sub("", image).rpartition("/")[0]


def _cameras(images: list[str], found: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A name and one of these topics for each camera that is not yet found. The first has no name.

    Topics in one folder are forms of one camera's pictures, of which the plainest name is taken.
    """
    known = {_folder_of(topic) for ours, topic in found.items() if usual_name(ours) in _PICTURES}
    by_folder = {_folder_of(topic): topic for topic in sorted(images, key=len, reverse=True)}
    folders = sorted(
        by_folder.keys() - known, key=lambda each: (not re.search("pod|ptz|gimbal", each), each)
    )
    for index, folder in enumerate(folders):
        is_first = index == 0 and found.keys().isdisjoint(_PICTURES)
        yield "" if is_first else folder[1:].replace("/", "_") or "root", by_folder[folder]


def _by_name(types: Mapping[str, str], ours: str, told: Mapping[str, str]) -> str | None:
    """In the root namespace, or else in just one other."""
    ending, kind = "/" + told.get(ours, ours).lstrip("/"), TOPICS[ours].type
    topics = [topic for topic in types if types[topic] == kind and topic.endswith(ending)]
    topics = [ending] if ending in topics else topics
    if len(topics) > 1:
        raise InputError(_ambiguous(ours, topics))
    if ours in told and not topics and ending in types:
        raise InputError(f"{ending} is a {types[ending]}, not a {kind}")
    return topics[0] if topics else None


def _ambiguous(ours: str, topics: list[str]) -> str:
    return f"more than one {ours}: {', '.join(sorted(topics))}. Choose with --topic {ours}:=TOPIC"
