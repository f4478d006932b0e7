"""Outputs that appear whole or not at all, and never in place of a file that is not ours."""

import fcntl
import mmap
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NoReturn, Union

from seadet_ros.errors import InputError

Signature = Union[bytes, Mapping[str, "Signature"]]  # noqa: UP007
"""How to know an output of ours: a pattern for the start of a file, or one for each file of a folder."""

MODEL = rb"(?s).*\n\x06seadet\x12"
"""An ONNX file with our card among its metadata."""
PLOT_METADATA = {"Software": "seadet_ros"}
PLOT = rb"(?s)\x89PNG.{0,100}Software\0seadet_ros"


def table_signature(*layouts: Sequence[str]) -> bytes:
    """A CSV file whose header is just one of these."""
    return ("(" + "|".join(map(",".join, layouts)) + ")\n").encode()


def is_ours(path: Path, signature: Signature) -> bool:
    """An empty file or folder counts, since nothing is lost with it."""
    if not isinstance(signature, bytes):
        return path.is_dir() and all(
            each.name in signature and is_ours(each, signature[each.name])
            for each in path.iterdir()
        )
    if not path.is_file() or not path.stat().st_size:
        return path.is_file()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return bool(re.match(signature, content))


def refuse_foreign(path: Path, signature: Signature) -> None:
    if os.path.lexists(path) and not is_ours(path, signature):
        raise InputError(
            f"{path} is not an earlier output of this command: move it, or choose another output"
        )


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A scratch path of the same name, which becomes `target` if the block succeeds."""
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is not a plain file: choose another output")
    target = target.resolve()
    before = _version(target)
    with _scratch_folder(target.parent) as scratch:
        yield scratch / target.name
        if _version(target) not in (before, None):
            _keep_beside(scratch, target)
        _move_into(target.parent, scratch)


@contextmanager
def staged_folder(
    target: Path | None, files: Mapping[str, Signature], replace: bool
) -> Iterator[Path]:
    """A scratch folder whose files move into `target` on success.

    `files` are what will be made, so no earlier output of those names stays. Other files in
    `target` are left be. With no target, nothing is kept.
    """
    if target is None:
        with tempfile.TemporaryDirectory() as unkept:
            yield Path(unkept)
        return
    if target.exists() and not target.is_dir():
        raise InputError(f"{target} is a file, not a folder")
    for name, signature in files.items():
        refuse_foreign(target / name, signature)
        if _in_use(target / name):
            raise InputError(f"a trial is still writing to {target}: choose another folder")
    if not replace and any((target / name).exists() for name in files):
        raise InputError(
            f"{target} holds an earlier result: choose another folder, or add --replace"
        )
    with _scratch_folder(target) as scratch:
        yield scratch
        earlier = {target / name: files[name] for name in files if os.path.lexists(target / name)}
        if foreign := [
            path
            for path, signature in earlier.items()
            if not is_ours(path, signature) or _in_use(path)
        ]:
            _keep_beside(scratch, foreign[0])
        for path in earlier:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            elif not (scratch / path.name).is_file():  # Else it is replaced in one step.
                path.unlink()
        _move_into(target, scratch)


def flush_to_disk(path: Path) -> None:
    """A file's content, or a folder's names. Some file systems cannot do it for a folder."""
    with suppress(OSError), ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(path, os.O_RDONLY))
        os.fsync(descriptor)


def _version(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _keep_beside(scratch: Path, foreign: Path) -> NoReturn:
    kept = scratch.replace(tempfile.mkdtemp(prefix="seadet-", dir=foreign.parent))
    raise InputError(f"{foreign} has appeared meanwhile, so the results are in {kept}")


def _in_use(path: Path) -> bool:
    """A table is locked for as long as it is being written."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextmanager
def _scratch_folder(target: Path) -> Iterator[Path]:
    """On the same file system, so that moving its files needs no room on the disk."""
    beside = next(folder for folder in (target, *target.resolve().parents) if folder.exists())
    with tempfile.TemporaryDirectory(prefix=".seadet-", dir=beside) as hidden:
        scratch = Path(hidden, "output")
        scratch.mkdir()
        yield scratch


def _move_into(target: Path, scratch: Path) -> None:
    """The content reaches the disk first, or a power cut could leave empty files in its place."""
    for made in scratch.rglob("*"):
        flush_to_disk(made)
    if target.exists():
        for made in scratch.iterdir():
            made.replace(target / made.name)
    else:
        target.resolve().parent.mkdir(parents=True, exist_ok=True)
        scratch.rename(target.resolve())
        flush_to_disk(target.resolve().parent)
    flush_to_disk(target)
