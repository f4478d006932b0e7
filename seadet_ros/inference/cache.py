"""Keeps compiled models on disk, so that only a model's first start has to compile it.

The cache is never needed: an entry that is missing or damaged is made again, and a folder that
cannot be written is left alone.
"""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from seadet_ros.resources import cache_root

_MOST_BYTES = 200_000_000
"""This holds every shipped model twice. Beyond it, the least recently used entries are removed."""
_CHECKSUM_BYTES = 4


def read_entry(key: str) -> bytes | None:
    """Returns None if the entry is missing or damaged."""
    path = _folder() / key
    try:
        with path.open("rb", buffering=0) as file:
            checksum, content = file.read(_CHECKSUM_BYTES), file.readall()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)
    return content if content and checksum == _checksum(content) else None


def write_entry(key: str, content: bytes) -> None:
    """The entry appears atomically, so several processes may write it at once."""
    with suppress(OSError):
        _folder().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache_root()) as scratch:
            with (path := Path(scratch, key)).open("wb") as file:
                file.writelines([_checksum(content), content])
            path.replace(_folder() / key)
        _remove_oldest()


def _folder() -> Path:
    return cache_root() / "compiled"


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES, "big")


def _remove_oldest() -> None:
    held_bytes = 0
    for entry in sorted(os.scandir(_folder()), key=lambda each: -each.stat().st_mtime):
        held_bytes += entry.stat().st_size
        if held_bytes > _MOST_BYTES:
            os.unlink(entry)
