"""The files of a rosbag2, whole or cut short, as topics and the bytes of their messages."""

import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags.rosbag2 import Reader
from ruamel.yaml import YAML, YAMLError

from seadet_ros.errors import InputError
from seadet_ros.recordings.pictures import natural_order

_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_DAMAGE = Exception
"""Damage makes the readers, and each library that unpacks their chunks, raise all kinds."""

Record = tuple[str, int, bytes]
"""A topic, when it was recorded, and the message."""


@dataclass(frozen=True)
class _File:
    name: str
    types: dict[str, str]
    first_ns: int
    last_ns: int
    read: Callable[[Collection[str]], Iterator[Record]]


class Storage:
    def __init__(self, files: list[_File], custom: dict[str, str], notes: list[str]) -> None:
        self._files, self.custom, self.notes = files, custom, notes
        self.types = {topic: kind for file in files for topic, kind in file.types.items()}
        self.start_ns = min(file.first_ns for file in files)
        self.duration_ns = max(file.last_ns for file in files) - self.start_ns

    def read(self, topics: Collection[str]) -> Iterator[Record]:
        for file in self._files:
            try:
                for topic, time_ns, data in file.read(topics) if file.types.keys() & topics else []:
                    packed = data[:4] == _ZSTD_MAGIC
                    yield topic, time_ns, zstandard.decompress(data, 2**28) if packed else data
            except _DAMAGE:
                if (
                    note := f"{file.name} is damaged part way: the rest of it is left out"
                ) not in self.notes:
                    self.notes.append(note)


@contextmanager
def open_storage(path: Path) -> Iterator[Storage]:
    """A bag's folder, or one of its files. The metadata is not needed: a power loss leaves none."""
    path.stat()
    paths = sorted(path.iterdir(), key=natural_order) if path.is_dir() else [path]
    paths = [each for each in paths if each.name.endswith(_SUFFIXES) and each.name[0] != "."]
    if not paths:
        raise InputError(
            f"{path} cannot be read as a bag: it is not, and does not hold, an .mcap or .db3 file"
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
            raise InputError(f"{path} cannot be read as a bag: it holds no whole message")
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
    if not _log_of(path).exists():
        with suppress(_DAMAGE):
            return _whole(path.name, stack.enter_context(Reader(path)))
    file = _salvaged(path)
    kept = (
        f"its first {(file.last_ns - file.first_ns) / 1e9:.1f} s are whole"
        if file
        else "none of it is whole"
    )
    notes.append(f"{path.name} was cut short: {kept}")
    return file


def _whole(name: str, reader: Reader) -> _File | None:
    def read(topics: Collection[str]) -> Iterator[Record]:
        wanted = [each for each in reader.connections if each.topic in topics]
        return ((each.topic, time_ns, data) for each, time_ns, data in reader.messages(wanted))

    types = {each.topic: each.msgtype for each in reader.connections if each.msgcount}
    return _File(name, types, reader.start_time, reader.end_time, read) if types else None


def _salvaged(path: Path) -> _File | None:
    """With no index to go by, it is read once to learn what it holds."""
    scan = _scan_mcap if path.suffix == ".mcap" else _scan_sqlite

    def records() -> Iterator[tuple[str, Record]]:
        with suppress(_DAMAGE):
            yield from scan(path)

    types, first_ns, last_ns = {}, 2**63, 0
    for kind, (topic, time_ns, _) in records():
        types[topic], first_ns, last_ns = kind, min(first_ns, time_ns), max(last_ns, time_ns)

    def read(topics: Collection[str]) -> Iterator[Record]:
        return (record for _, record in records() if record[0] in topics)

    return _File(path.name, types, first_ns, last_ns, read) if types else None


def _scan_mcap(path: Path) -> Iterator[tuple[str, Record]]:
    schemas, channels = {}, {}
    with path.open("rb") as file:
        for record in StreamReader(
            file, validate_crcs=True, record_size_limit=path.stat().st_size
        ).records:
            if isinstance(record, Schema):
                schemas[record.id] = record.name
            elif isinstance(record, Channel):
                channels[record.id] = record.topic, schemas.get(record.schema_id, "")
            elif isinstance(record, Message):
                topic, kind = channels[record.channel_id]
                yield kind, (topic, record.log_time, record.data)


def _scan_sqlite(path: Path) -> Iterator[tuple[str, Record]]:
    mode = "mode=ro" if _log_of(path).exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        database.execute(
            "PRAGMA writable_schema = ON"
        )  # Reads a file shorter than its header says.
        topics = {
            id_: (name, kind)
            for id_, name, kind in database.execute("SELECT id, name, type FROM topics")
        }
        for id_, time_ns, data in database.execute(
            "SELECT topic_id, timestamp, data FROM messages"
        ):
            yield topics[id_][1], (topics[id_][0], time_ns, data)


def _log_of(database: Path) -> Path:
    """Where SQLite holds the newest messages until the recorder closes the file."""
    return database.with_name(f"{database.name}-wal")
