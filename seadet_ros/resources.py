"""What the package takes from its machine: its shipped files, its cache and its threads."""

import gc
import hashlib
import os
from pathlib import Path

from seadet_ros.errors import InputError

THREAD_POOLS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
"""Unless these are set, each library takes every core, and spins on it, in every process."""


def share_folder() -> Path:
    """The checkout, or `share/seadet_ros` of the prefix that pip or colcon installed into."""
    package = Path(__file__).resolve().parent
    candidates = [package.parent, *(prefix / "share/seadet_ros" for prefix in package.parents)]
    return next(folder for folder in candidates if (folder / "package.xml").is_file())


def shipped_or_path(name: str, folder: str, suffix: str, what: str) -> Path:
    """The shipped file of that name, or else the user's own file at that path."""
    shipped = {path.stem: path for path in sorted((share_folder() / folder).glob(f"*{suffix}"))}
    path = shipped.get(name, Path(name).expanduser())
    if not path.is_file():
        raise InputError(f"no {what} '{name}': give a {suffix} file or one of {', '.join(shipped)}")
    return path


def cache_root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "seadet_ros")


def state_root() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "seadet_ros")


def cache_folder(purpose: str, source: Path) -> Path:
    """For what is made from this file. Other contents get another folder."""
    folder = cache_root() / f"{purpose}-{hashlib.sha256(source.read_bytes()).hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def calm_collector() -> None:
    """Makes the garbage collector run seldom, and skip all that has been loaded so far."""
    gc.freeze()
    gc.set_threshold(30_000)
