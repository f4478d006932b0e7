"""A scanning radar's spokes in a .npz file: `time_s`, `bearing_deg`, `range_m` and `echo`."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError  # noqa: N812

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS, wrap
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.recordings.mounting import RADAR_FRAME

_COLUMNS = ("time_s", "bearing_deg", "range_m")
_SPOKES = 32
_DAMAGE = (KeyError, ValueError, TypeError, EOFError, RuntimeError, BadZipFile, ZlibError)


@dataclass(frozen=True)
class Spokes:
    times_s: np.ndarray
    bearings_deg: np.ndarray
    ranges_m: np.ndarray
    echoes: np.ndarray

    def __post_init__(self) -> None:
        columns = (self.times_s, self.bearings_deg, self.ranges_m)
        if self.echoes.ndim != 2 or {each.shape for each in columns} != {self.echoes.shape[:1]}:
            raise InputError("echo must be (spokes, cells), and the others one value a spoke")
        if not (np.isfinite(columns).all() and (self.ranges_m > 0).any()):
            raise InputError("no spoke has a range, or a value is not finite")

    @property
    def unix_ns(self) -> int | None:
        """Its start, if its times are so large as to be Unix time."""
        return round(self.times_s[0] * 1e6) * 1000 if self.times_s[0] > 1e9 else None

    @property
    def sector_count(self) -> int:
        """At the least."""
        return len(self.echoes) // _SPOKES

    def sectors(self, start_ns: int) -> Iterator[Sector]:
        """Spokes of no range, which a radar sends as it changes scale, are left out."""
        echoes, ranges_m, angles_rad = self.echoes, self.ranges_m, -np.radians(self.bearings_deg)
        steps_rad = wrap(np.diff(angles_rad))
        usual_rad = np.median(steps_rad) if len(steps_rad) else 0.0
        breaks = (np.abs(steps_rad - usual_rad) > 2 * abs(usual_rad)) | (np.diff(ranges_m) != 0)
        full_scale = max(int(echoes.max()), 15) if echoes.dtype.kind in "ui" else 1
        times_s = np.maximum.accumulate(self.times_s) - self.times_s[0]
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


def read_spokes(path: Path) -> Spokes:
    whole = BytesIO(path.read_bytes())
    try:
        with np.load(whole) as file:
            times_s, bearings_deg, ranges_m = (file[name].astype(float) for name in _COLUMNS)
            return Spokes(times_s, bearings_deg, ranges_m, file["echo"])
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a whole .npz with {', '.join(_COLUMNS)} and echo"
        ) from error
