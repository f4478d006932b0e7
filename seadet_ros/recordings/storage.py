"""The files of a bag, whole or cut short, as topics and the bytes of their messages."""

import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import zstandard
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags.rosbag1 import Reader as Ros1Reader
from rosbags.rosbag2 import Reader
from ruamel.yaml import YAML, YAMLError

from seadet_ros.errors import InputError
from seadet_ros.recordings.pictures import natural_order
from seadet_ros.ros.messages.cdr import from_any_ros2, from_ros1
from seadet_ros.ros.messages.images import video_codec
from seadet_ros.ros.messages.video import PICTURES, VIDEO_TYPES, video_format

if TYPE_CHECKING:
    from seadet_ros.recordings.video_topics import VideoTopic

_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd", ".bag", ".bag.active")
_KEY_FRAME_WITHIN = 2000
"""A number of packets: about a minute of video, which is more than any camera leaves between key frames."""
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_DAMAGE = Exception
"""Damage makes the readers, and each library that unpacks their chunks, raise all kinds."""

Record = tuple[str, int, bytes]
"""A topic, when it was recorded, and the message."""
_Scanned = tuple[str, str, Record]
"""A message's type and encoding first."""


@dataclass(frozen=True)
class _File:
    name: str
    types: dict[str, str]
    first_ns: int
    last_ns: int
    read: Callable[[Collection[str]], Iterator[Record]]


class Storage:
    """Whatever wrote it, its messages come as Jazzy's, and its video as CompressedImage."""

    def __init__(self, files: list[_File], custom: dict[str, str], notes: list[str]) -> None:
        self._files, self.custom, self.notes = files, custom, notes
        self.types = {topic: kind for file in files for topic, kind in file.types.items()}
        self.start_ns = min(file.first_ns for file in files)
        self.duration_ns = max(file.last_ns for file in files) - self.start_ns
        self._videos: dict[str, Callable[[], VideoTopic]] = {}
        """What makes a new decoder for each video topic."""
        for topic, kind in list(self.types.items()):
            if kind in VIDEO_TYPES:
                self._try_as_video(topic, kind)

    def read(self, topics: Collection[str]) -> Iterator[Record]:
        videos = {t: self._videos[t]() for t in topics if t in self._videos}
        time_ns = self.start_ns
        for topic, time_ns, data in self._recorded(topics):
            if topic in videos:
                yield from ((topic, time_ns, each) for each in videos[topic].pictures(data))
            else:
                yield topic, time_ns, from_any_ros2(self.types[topic], data)
        for topic, video in videos.items():
            yield from ((topic, time_ns, each) for each in video.pictures(None))
            if lost := video.packets - video.frames:
                self._note(f"{topic}: {lost} of {video.packets} video packets gave no picture")

    def _try_as_video(self, topic: str, kind: str) -> None:
        first = next(self._recorded([topic]), None)
        if not first or (format := video_format(kind, first[2])) is None:
            return
        if codec := video_codec(format):
            from seadet_ros.recordings.video_topics import VideoTopic  # FFmpeg is slow to load.

            decoder = partial(VideoTopic, kind, codec)
            video, packets = decoder(), islice(self._recorded([topic]), _KEY_FRAME_WITHIN)
            if any(any(video.pictures(each)) for each in chain((r[2] for r in packets), [None])):
                self.types[topic], self._videos[topic] = PICTURES, decoder
                return
        del self.types[topic]
        self._note(f"{topic} is unreadable: it is video in {format:.30} that cannot be decoded")

    def _recorded(self, topics: Collection[str]) -> Iterator[Record]:
        for file in self._files:
            try:
                for topic, time_ns, data in file.read(topics) if file.types.keys() & topics else []:
                    packed = data[:4] == _ZSTD_MAGIC
                    yield topic, time_ns, zstandard.decompress(data, 2**28) if packed else data
            except _DAMAGE:
                self._note(f"{file.name} is damaged part way: the rest of it is left out")

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


@contextmanager
def open_storage(path: Path) -> Iterator[Storage]:
    """A bag's folder, or one of its files. The metadata is not needed: a power loss leaves none."""
    path.stat()
    paths = sorted(path.iterdir(), key=natural_order) if path.is_dir() else [path]
    paths = [each for each in paths if each.name.endswith(_SUFFIXES) and each.name[0] != "."]
    if not paths:
        raise InputError(
            f"{path} cannot be read as a bag: it is not, and does not hold, an .mcap, .db3 or .bag file"
        )
    metadata = {}
    with suppress(OSError, YAMLError, KeyError, TypeError):
        metadata = YAML(typ="safe").load(path / "metadata.yaml")["rosbag2_bagfile_information"]
    listed = {Path(name).name for name in metadata.get("relative_file_paths", [])}
    notes = [f"{name} is missing" for name in sorted(listed - {each.name for each in paths})]
    with ExitStack() as stack:
        # While a part is being compressed, both forms of it are there.
        parts = [each for each in paths if each.with_suffix("") not in paths]
        files = [file for each in parts if (file := _open(each, stack, notes))]
        if not files:
            causes = "".join(f"; {note}" for note in notes)
            raise InputError(f"{path} cannot be read as a bag: it holds no whole message{causes}")
        yield Storage(files, metadata.get("custom_data") or {}, notes)


def _open(path: Path, stack: ExitStack, notes: list[str]) -> _File | None:
    if path.suffix == ".zstd":
        packed, path = path, Path(stack.enter_context(TemporaryDirectory()), path.stem)
        with (
            suppress(zstandard.ZstdError),
            zstandard.open(packed) as source,
            path.open("wb") as target,
        ):
            shutil.copyfileobj(source, target)
    if path.suffix in (".bag", ".active"):
        try:
            return _whole(path.name, stack.enter_context(Ros1Reader(path)))
        except _DAMAGE as error:
            notes.append(
                f"{path.name} is not a whole ROS 1 bag, which rosbag reindex may mend: {error}"
            )
            return None
    if not _log_of(path).exists():
        with suppress(_DAMAGE):
            return _whole(path.name, stack.enter_context(Reader(path)))
    return _scanned(path, notes)


def _whole(name: str, reader: Reader | Ros1Reader) -> _File | None:
    def read(topics: Collection[str]) -> Iterator[Record]:
        wanted = [each for each in reader.connections if _absolute(each.topic) in topics]
        for each, time_ns, data in reader.messages(wanted):
            topic = _absolute(each.topic)
            yield topic, time_ns, from_ros1(types[topic], data) if is_ros1 else data

    is_ros1 = isinstance(reader, Ros1Reader)
    types = {_absolute(c.topic): _ros2_type(c.msgtype) for c in reader.connections if c.msgcount}
    return _File(name, types, reader.start_time, reader.end_time, read) if types else None


def _scanned(path: Path, notes: list[str]) -> _File | None:
    """One that is cut short, or that ROS 2 did not write, is read once to learn what it holds."""
    scan = _scan_mcap if path.suffix == ".mcap" else _scan_sqlite
    types, first_ns, last_ns, whole = {}, 2**63, 0, False
    with suppress(_DAMAGE):
        for kind, _, (topic, time_ns, _) in scan(path):
            types[topic], first_ns, last_ns = kind, min(first_ns, time_ns), max(last_ns, time_ns)
        whole = scan is _scan_mcap
    if not whole:
        kept = f"its first {(last_ns - first_ns) / 1e9:.1f} s are" if types else "none of it is"
        notes.append(f"{path.name} was cut short: {kept} whole")

    def read(topics: Collection[str]) -> Iterator[Record]:
        with suppress(_DAMAGE):
            for kind, encoding, (topic, time_ns, data) in scan(path):
                if topic in topics:
                    yield topic, time_ns, from_ros1(kind, data) if encoding == "ros1" else data

    return _File(path.name, types, first_ns, last_ns, read) if types else None


def _absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def _ros2_type(kind: str) -> str:
    kind = kind.replace("/", "/msg/") if kind.count("/") == 1 else kind
    return "tf2_msgs/msg/TFMessage" if kind == "tf/msg/tfMessage" else kind


def _scan_mcap(path: Path) -> Iterator[_Scanned]:
    schemas, channels = {}, {}
    with path.open("rb") as file:
        for record in StreamReader(
            file, validate_crcs=True, record_size_limit=path.stat().st_size
        ).records:
            if isinstance(record, Schema):
                schemas[record.id] = _ros2_type(record.name)
            elif isinstance(record, Channel):
                channels[record.id] = record
            elif isinstance(record, Message):
                channel = channels[record.channel_id]
                kind, topic = schemas.get(channel.schema_id, ""), _absolute(channel.topic)
                yield kind, channel.message_encoding, (topic, record.log_time, record.data)


def _scan_sqlite(path: Path) -> Iterator[_Scanned]:
    mode = "mode=ro" if _log_of(path).exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        # This lets it read a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        topics = {
            id_: (name, kind)
            for id_, name, kind in database.execute("SELECT id, name, type FROM topics")
        }
        for id_, time_ns, data in database.execute(
            "SELECT topic_id, timestamp, data FROM messages"
        ):
            yield topics[id_][1], "cdr", (topics[id_][0], time_ns, data)


def _log_of(database: Path) -> Path:
    """Where SQLite holds the newest messages until the recorder closes the file."""
    return database.with_name(f"{database.name}-wal")
