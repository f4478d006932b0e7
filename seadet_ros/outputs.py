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

    `names` are what will be made. Other files in `target` are left be. With no target, nothing is kept.
    """
    if target is None:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
        return
    if target.exists() and not target.is_dir():
        raise InputError(f"{target} is a file, not a folder")
    if not replace and any((target / name).exists() for name in names):
        raise InputError(
            f"{target} holds an earlier result: choose another folder, or add --replace"
        )
    beside = next(folder for folder in (target, *target.resolve().parents) if folder.exists())
    with tempfile.TemporaryDirectory(prefix=".seadet-", dir=beside) as scratch:
        yield Path(scratch)
        target.mkdir(parents=True, exist_ok=True)
        for made in Path(scratch).iterdir():
            if made.is_dir() and (target / made.name).is_dir():
                shutil.rmtree(target / made.name)
            made.replace(target / made.name)
