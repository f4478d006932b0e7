"""Outputs that appear whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from seadet_ros.errors import InputError


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A scratch path of the same name, which becomes `target` if the block succeeds."""
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is not a plain file: choose another output")
    target = target.resolve()
    with staged_folder(target.parent, [target.name], replace=True) as scratch:
        yield scratch / target.name


@contextmanager
def staged_folder(target: Path | None, names: Sequence[str], replace: bool) -> Iterator[Path]:
    """A scratch folder whose files move into `target` on success.

    `names` are what will be made, so no earlier file of those names stays. Other files in `target`
    are left be. With no target, nothing is kept.
    """
    if target is None:
        with tempfile.TemporaryDirectory() as unkept:
            yield Path(unkept)
        return
    if target.exists() and not target.is_dir():
        raise InputError(f"{target} is a file, not a folder")
    if not replace and any((target / name).exists() for name in names):
        raise InputError(
            f"{target} holds an earlier result: choose another folder, or add --replace"
        )
    beside = next(folder for folder in (target, *target.resolve().parents) if folder.exists())
    with tempfile.TemporaryDirectory(prefix=".seadet-", dir=beside) as hidden:
        scratch = Path(hidden, "output")
        scratch.mkdir()
        yield scratch
        if not target.exists():  # This needs no room on the disk.
            target.resolve().parent.mkdir(parents=True, exist_ok=True)
            scratch.rename(target.resolve())
            return
        for name in {*names, *(made.name for made in scratch.iterdir())}:
            old, new = target / name, scratch / name
            if old.is_dir() and new.is_dir():
                shutil.rmtree(old)
            if new.exists():
                new.replace(old)
            elif old.is_file():
                old.unlink()
