"""Which cells of a radar recording hold a target, and which only clutter."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.recordings.capture import POLARISATIONS, Capture
from seadet_ros.recordings.iq import IQ_SUFFIXES, AbsentPolarisationError, Recording, read_recording

# McMaster's Dartmouth recordings by start time: number, target cell, first and last cell that it
# lights. Cells count from 1, as published.
IPIX_TARGETS = {
    "19931107_135603": (17, 9, 8, 11),
    "19931107_141630": (18, 9, 8, 11),
    "19931107_145028": (19, 8, 7, 9),
    "19931108_213827": (25, 7, 6, 8),
    "19931108_220902": (26, 7, 6, 8),
    "19931109_191449": (30, 7, 6, 8),
    "19931109_202217": (31, 7, 6, 9),
    "19931110_001635": (40, 7, 5, 8),
    "19931111_163625": (54, 8, 7, 10),
    "19931118_023604": (280, 8, 7, 10),
    "19931118_035737": (283, 10, 8, 12),
    "19931118_162155": (310, 7, 6, 9),
    "19931118_162658": (311, 7, 6, 9),
    "19931118_174259": (320, 7, 6, 9),
}
_NAMED = re.compile(
    r"(?P<name>.+?)(?:_(?P<polarisation>[hv]{2}))?(?:_bin\d+)?_(?P<label>target|clutter|unlabelled)"
)


@dataclass(frozen=True)
class LabelledRecording:
    name: str
    polarisation: str
    recording: Recording
    target: np.ndarray
    clutter: np.ndarray
    """Masks over the cells. A cell that the target only grazes is in neither."""


def _labelled(recording: Recording, unnamed: str | None) -> LabelledRecording | None:
    """Known by McMaster's file name, or by a name that ends in _target or _clutter.

    Any other file, unless its name ends in _unlabelled, has the label `unnamed`.
    """
    path, cells = recording.path, np.arange(1, recording.cells + 1)
    is_ipix = path.suffix.lower() == ".cdf"
    if is_ipix and (known := IPIX_TARGETS.get(path.name[:15])):
        number, target, first, last = known
        clutter = (cells < first) | (cells > last)
        return LabelledRecording(
            f"#{number}", recording.capture.polarisation, recording, cells == target, clutter
        )
    parts = match.groupdict() if (match := _NAMED.fullmatch(path.stem)) else {}
    if (label := parts.get("label", unnamed)) in (None, "unlabelled"):
        return None
    polarisation = recording.capture.polarisation if is_ipix else parts.get("polarisation") or ""
    holds = np.full(len(cells), label == "target")
    return LabelledRecording(parts.get("name", path.stem), polarisation, recording, holds, ~holds)


def read_labelled(
    paths: Sequence[Path],
    capture: Capture,
    say: Callable[[str], None],
    unnamed: str | None = None,
    all_polarisations: bool = False,
) -> Iterator[LabelledRecording]:
    """These files, and those in these folders, one at a time."""
    for path in _radar_files(paths):
        every = all_polarisations and path.suffix.lower() == ".cdf"
        for polarisation in POLARISATIONS if every else [capture.polarisation]:
            try:
                recording = read_recording(path, replace(capture, polarisation=polarisation))
            except AbsentPolarisationError:
                if every:
                    continue
                raise
            if (each := _labelled(recording, unnamed)) is None:
                say(f"Passed over {path}: its name does not say where its targets are")
                break
            yield each


def _radar_files(paths: Sequence[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        inside = (
            sorted(p for p in path.iterdir() if p.suffix.lower() in IQ_SUFFIXES)
            if path.is_dir()
            else [path]
        )
        if not inside:
            raise InputError(f"{path} holds no .npy or .cdf file")
        files += inside
    return list({file.resolve(): file for file in files}.values())
