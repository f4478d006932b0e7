"""A scanning radar's spokes in a .npz file: `time_s`, `bearing_deg`, `range_m` and `echo`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError  # noqa: N812

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS, wrap
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.recordings.log_clock import without_wild_times
from seadet_ros.recordings.mounting import RADAR_FRAME

_COLUMNS = ("time_s", "bearing_deg", "range_m")
_SPOKES = 32
_JITTER_S = 1.0
"""Stamps taken on arrival may be out of order by up to this much."""
_DAMAGE = (KeyError, ValueError, TypeError, EOFError, RuntimeError, BadZipFile, ZlibError)


@dataclass(frozen=True)
class Spokes:
    times_s: np.ndarray
    bearings_deg: np.ndarray
    ranges_m: np.ndarray
    echoes: np.ndarray
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        columns = (self.times_s, self.bearings_deg, self.ranges_m)
        if self.echoes.ndim != 2 or {each.shape for each in columns} != {self.echoes.shape[:1]}:
            raise InputError("echo must be (spokes, cells), and the others one value a spoke")
        if self.echoes.dtype.kind not in "buif":
            raise InputError(f"echo must hold real numbers, not {self.echoes.dtype}")
        if not (np.isfinite(columns).all() and (self.ranges_m > 0).any()):
            raise InputError("no spoke has a range, or a value is not finite")
        if np.ptp(self.bearings_deg) > 6 and np.abs(self.bearings_deg).max() < 6.3:
            raise InputError("bearing_deg runs through just 2 pi: give degrees, not radians")

    @property
    def unix_ns(self) -> int | None:
        """Its start, if its times are so large as to be Unix time."""
        return round(self.times_s[0] * 1e6) * 1000 if self.times_s[0] > 1e9 else None

    @property
    def sector_count(self) -> int:
        """A lower bound, since a gap or a change of range scale starts a new sector."""
        return len(self.echoes) // _SPOKES

    def sectors(self, start_ns: int) -> Iterator[Sector]:
        """Spokes of no range, which a radar sends as it changes scale, are left out."""
        echoes, ranges_m, angles_rad = self.echoes, self.ranges_m, -np.radians(self.bearings_deg)
        steps_rad = wrap(np.diff(angles_rad))
        usual_rad = np.median(steps_rad) if len(steps_rad) else 0.0
        breaks = (np.abs(steps_rad - usual_rad) > 2 * abs(usual_rad)) | (np.diff(ranges_m) != 0)
        counts = echoes.dtype.kind in "ui" or echoes.max() > 1
        full_scale = max(float(echoes.max()), 15) if counts else 1
        times_s = np.maximum.accumulate(self.times_s) - self.times_s[0]
        for run in np.split(np.arange(len(echoes)), np.flatnonzero(breaks) + 1):
            if ranges_m[run[0]] <= 0:
                continue
            for at in range(0, len(run), _SPOKES):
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


def read_spokes(path: Path) -> Spokes:
    whole = BytesIO(path.read_bytes())
    try:
        with np.load(whole) as file:
            times_s, bearings_deg, ranges_m = (file[name].astype(float) for name in _COLUMNS)
            if file["time_s"].dtype == np.float32 and times_s.max() > 1e9:
                raise InputError("time_s is Unix time in float32, which rounds it to 2 minutes")
            return _with_times_corrected(
                Spokes(times_s, bearings_deg, ranges_m, file["echo"]), path.name
            )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a whole .npz with {', '.join(_COLUMNS)} and echo"
        ) from error


def _with_times_corrected(spokes: Spokes, name: str) -> Spokes:
    """Where the clock goes back, what follows is put straight after what went before."""
    # Unix time in milliseconds, microseconds or nanoseconds is told by its size.
    unit_s = next(
        (each for each in (1, 1e-3, 1e-6) if np.median(spokes.times_s) * each < 1e10), 1e-9
    )
    times_s, wild = without_wild_times(spokes.times_s * unit_s)
    steps_s = np.diff(times_s, prepend=times_s[0])
    back_s = np.where(steps_s < -_JITTER_S, steps_s, 0)
    counts = {
        "{} spokes have no range, and are left out": np.sum(spokes.ranges_m <= 0),
        "{} stamps are far from those around them, and are corrected": wild,
        "its clock goes back at {} of its spokes, which are kept in order": np.count_nonzero(
            back_s
        ),
    }
    notes = tuple(f"{name}: {text.format(count)}" for text, count in counts.items() if count)
    return replace(spokes, times_s=times_s - back_s.cumsum(), notes=notes)
