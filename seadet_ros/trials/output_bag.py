"""A trial's outputs as a bag, for Foxglove or RViz. A live trial may keep its inputs there too."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.outputs import Signature
from seadet_ros.recordings.bags import BagWriter, create_bag
from seadet_ros.ros.messages.cdr import serialise
from seadet_ros.ros.messages.topics import (
    AIM,
    COVERAGE,
    PLOTS,
    PORTRAITS,
    PREVIEWS,
    TOPICS,
    TRANSFORMS,
)

NAME = "outputs"
SIGNATURE: Signature = {
    "metadata.yaml": rb"(?s).*seadet_trial",
    f"{NAME}.mcap": rb"(?s)\x89MCAP.{20,30}rosbags-",
}
_NEARLY_A_SECOND_NS = 9 * SECOND_NS // 10
OUTPUTS = {
    **dict.fromkeys((*TRANSFORMS, PLOTS, COVERAGE, "radar/points", "camera/detections"), 0),
    **dict.fromkeys(
        ("tracks", "tracks/distant", "tracks/boxes", PORTRAITS, "alerts", "cue/target", *AIM), 0
    ),
    **dict.fromkeys(
        (
            *("tracks/odometry", "tracks/fix", "tracks/approach", "obstacles", "obstacles/scan"),
            *("markers", "situation", "radar/land", "radar/markers", PREVIEWS),
        ),
        _NEARLY_A_SECOND_NS,
    ),
    "radar/image": 2 * _NEARLY_A_SECOND_NS,
}
"""Each topic, and the least time between the messages that are kept. Pictures, and the other forms of
`tracks`, would otherwise take most of the room and of a replay's time."""
_ONE_A_TRACK, _BURST_NS = ("tracks/odometry", "tracks/fix"), SECOND_NS // 8
"""Each report is a burst of messages on these, which is kept whole."""
_LONG_LIST_BYTES = 25_000
"""About 20 tracks. A longer list is kept once a second, and tracks.csv has the rest."""


class OutputBag:
    def __init__(self, writer: BagWriter) -> None:
        self.flush, self._writer = writer.flush, writer
        self._kept_ns: dict[tuple[str, str], int] = {}
        self._intervals_ns = dict(OUTPUTS)
        self._topics: dict[type, list[str]] = {}
        for name in OUTPUTS:
            self._topics.setdefault(TOPICS[name].carries, []).append(name)

    def add(self, now_ns: int, value: object) -> None:
        """On each of the outputs' topics that carries it."""
        for name in self._topics.get(type(value), ()):
            if self.is_due(name, now_ns, getattr(value, "frame_id", "")):
                for fields in TOPICS[name].messages(value):
                    self.copy(now_ns, name, serialise(TOPICS[name].type, fields))

    def is_due(self, name: str, now_ns: int, frame: str = "") -> bool:
        since_ns = abs(now_ns - self._kept_ns.get((name, frame), -(2**63)))
        if since_ns >= self._intervals_ns.get(name, 0):
            self._kept_ns[name, frame] = now_ns
            return True
        return name in _ONE_A_TRACK and since_ns < _BURST_NS

    def copy(self, now_ns: int, name: str, data: bytes) -> None:
        """The pod's commands are renamed, so that playing the bag on a boat moves no pod."""
        if name == "tracks":
            self._intervals_ns[name] = _NEARLY_A_SECOND_NS * (len(data) > _LONG_LIST_BYTES)
        self._writer.add(now_ns, f"replay/{name}" if name in AIM else name, TOPICS[name], data)


@contextmanager
def create_output_bag(folder: Path, carrier_hz: float | None = None) -> Iterator[OutputBag]:
    with create_bag(folder / NAME, carrier_hz, seadet_trial=NAME) as writer:
        yield OutputBag(writer)


def refuse_replacing(bag: Path, folder: Path | None) -> None:
    if folder and bag.expanduser().resolve().is_relative_to((folder / NAME).resolve()):
        raise InputError(
            f"the results would replace {bag}, which is the input: choose another folder"
        )
