"""Tells whether a checkpoint belongs to the run that is asked for."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from seadet_ros.errors import InputError


def fingerprint(settings: object, arrays: Iterable[np.ndarray]) -> str:
    """A hash of a run's settings and data."""
    digest = hashlib.sha256(repr(settings).encode())
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()


def refuse_another_run(checkpoint: Path, saved: str, wanted: str) -> None:
    if saved != wanted:
        raise InputError(
            f"{checkpoint} is from another recipe or other data: delete it, or choose another output"
        )
