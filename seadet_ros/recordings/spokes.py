"""A scanning radar's spokes in a .npz file: `time_s`, `bearing_deg`, `range_m` and `echo`."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError  # noqa: N812

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.frames import SECOND_NS, wrap
from seadet_ros.radar.sweep import Sector
from seadet_ros.recordings.mounting import RADAR_FRAME

_COLUMNS = ("time_s", "bearing_deg", "range_m")
_SPOKES = 32
_DAMAGE = (KeyError, ValueError, TypeError, EOFError, RuntimeError, BadZipFile, ZlibError)


def read_sectors(path: Path, start_ns: int) -> Iterator[Sector]:
    """Spokes of no range, which a radar sends as it changes scale, are left out."""
    whole = BytesIO(path.read_bytes())
    try:
        with np.load(whole) as file:
            times_s, bearings_deg, ranges_m = (file[name].astype(float) for name in _COLUMNS)
            echoes = file["echo"]
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a whole .npz with {', '.join(_COLUMNS)} and echo"
        ) from error
    if echoes.ndim != 2 or {times_s.shape, bearings_deg.shape, ranges_m.shape} != {
        echoes.shape[:1]
    }:
        raise InputError(f"{path}: echo must be (spokes, cells), and the others one value a spoke")
    if not (np.isfinite([times_s, bearings_deg, ranges_m]).all() and (ranges_m > 0).any()):
        raise InputError(f"{path} has no spoke with a range, or a value that is not finite")

    angles_rad = -np.radians(bearings_deg)
    steps_rad = wrap(np.diff(angles_rad))
    usual_rad = np.median(steps_rad) if len(steps_rad) else 0.0
    breaks = (np.abs(steps_rad - usual_rad) > 2 * abs(usual_rad)) | (np.diff(ranges_m) != 0)
    full_scale = max(int(echoes.max()), 15) if echoes.dtype.kind in "ui" else 1
    times_s = np.maximum.accumulate(times_s) - times_s[0]
    for run in np.split(np.arange(len(echoes)), np.flatnonzero(breaks) + 1):
        for at in range(0, len(run) if ranges_m[run[0]] > 0 else 0, _SPOKES):
            spokes = run[at : at + _SPOKES]
            yield Sector(
                start_ns + round(times_s[spokes[-1]] * SECOND_NS),
                RADAR_FRAME,
                angles_rad[spokes[0]],
                steps_rad[spokes[:-1]].mean() if len(spokes) > 1 else usual_rad,
                0.0,
                ranges_m[spokes[0]],
                echoes[spokes].astype(np.float32) / full_scale,
            )
