"""Recordings of coherent pulses: NumPy arrays, and the files of McMaster's IPIX radar."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tokenize import TokenError

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import wrap
from seadet_ros.radar.coherent.conditioning import window_pulses
from seadet_ros.radar.coherent.pulses import MAX_CELLS, Beam, PulseBlock
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.mounting import EPOCH_NS, RADAR_FRAME

IQ_SUFFIXES = (".npy", ".cdf")
_SHORTEST_PULSES = 128


class AbsentPolarisationError(InputError):
    """The radar did not send in that polarisation."""


@dataclass(frozen=True)
class Recording:
    path: Path
    samples: np.ndarray
    """Complex (pulses, cells), or real (pulses, cells, 2). Perhaps mapped from the file."""
    capture: Capture
    bearings_deg: np.ndarray | None = None
    """Of each pulse, where the file has them."""
    location_deg: tuple[float, float] | None = None

    @property
    def cells(self) -> int:
        return self.samples.shape[1]

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.capture.prf_hz

    def window_pulses(self, dwell_pulses: int) -> int:
        """How many of its pulses make one window. Refuses a recording that has fewer."""
        needed = window_pulses(dwell_pulses, self.capture.prf_hz, self.capture.carrier_hz)
        if len(self.samples) < needed:
            raise InputError(
                f"{self.path} has {len(self.samples)} pulses, and one window needs {needed}"
            )
        return needed

    def iq(self, pulses: slice = slice(None)) -> np.ndarray:
        part = self.samples[pulses]
        if np.iscomplexobj(part):
            return np.array(part, np.complex64)
        return np.array(part, np.float32, order="C").view(np.complex64)[..., 0]

    def blocks(self, start_ns: int = EPOCH_NS) -> Iterator[PulseBlock]:
        """A tenth of a second each, from a radar that faces north."""
        capture = self.capture
        size = max(1, round(capture.prf_hz / 10))
        for first in range(0, len(self.samples), size):
            bearing_deg = (
                capture.bearing_deg if self.bearings_deg is None else self.bearings_deg[first]
            )
            beam = Beam(
                start_ns + round(first / capture.prf_hz * 1e9),
                RADAR_FRAME,
                wrap(-np.radians(float(bearing_deg))),
                np.radians(capture.beam_deg),
                1 / capture.prf_hz,
                capture.range_m,
                capture.range_m + capture.cell_m * (self.cells - 1),
            )
            yield PulseBlock(beam, self.iq(slice(first, first + size)))


def read_recording(path: Path, capture: Capture) -> Recording:
    if not path.stat().st_size:
        raise InputError(f"{path} is empty")
    if path.suffix.lower() not in IQ_SUFFIXES:
        raise InputError(f"{path} is neither an I/Q .npy nor an IPIX .cdf file")
    return (
        _read_npy(path, capture)
        if path.suffix.lower() == ".npy"
        else _checked(_read_ipix(path, capture))
    )


def _checked(recording: Recording) -> Recording:
    path, (pulses, cells) = recording.path, recording.samples.shape[:2]
    if pulses < _SHORTEST_PULSES or not 0 < cells <= MAX_CELLS:
        raise InputError(
            f"{path} has {pulses} pulses of {cells} cells; pulses come first, at least "
            f"{_SHORTEST_PULSES} of them, and then 1 to {MAX_CELLS} cells"
        )
    return recording


def _read_npy(path: Path, capture: Capture) -> Recording:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, SyntaxError, TokenError) as error:
        raise InputError(f"{path} is not a whole .npy file of numbers") from error
    return recording_of(array, path, capture)


def recording_of(array: np.ndarray, path: Path, capture: Capture) -> Recording:
    is_pair = array.dtype.kind in "fiu" and array.shape[-1:] == (2,)
    axes = array.ndim - is_pair
    if not (is_pair or array.dtype.kind == "c") or axes not in (1, 2):
        raise InputError(
            f"{path} holds {array.dtype} {array.shape}; I/Q is complex (pulses,) or "
            "(pulses, cells), or real with a last axis of 2"
        )
    return _checked(Recording(path, np.asarray(array if axes == 2 else array[:, None]), capture))


def _read_ipix(path: Path, capture: Capture) -> Recording:
    from scipy.io import netcdf_file  # Slow to import, and most recordings are not IPIX's.

    stream = io.BytesIO(path.read_bytes())
    try:
        with netcdf_file(stream) as file:
            values = {name: variable.data for name, variable in file.variables.items()}
            sent = getattr(file, "TX_polarization", b"A").decode().strip().lower()
    except (TypeError, ValueError, IndexError, KeyError, OverflowError) as error:
        raise InputError(f"{path} is not a whole NetCDF-3 file") from error
    try:
        return _from_ipix(path, values, sent, capture)
    except AbsentPolarisationError:
        raise
    except KeyError as error:
        raise InputError(f"{path} is not an IPIX file: it has no variable {error}") from error
    except (IndexError, ValueError) as error:
        raise InputError(f"{path} cannot be used: {error}") from error


def _from_ipix(path: Path, values: dict[str, np.ndarray], sent: str, capture: Capture) -> Recording:
    adc, (transmit, receive) = values["adc_data"], tuple(capture.polarisation)
    if adc.ndim == 4:
        adc = adc[:, "hv".index(transmit)]
    elif sent != transmit:
        raise AbsentPolarisationError(
            f"{path} was sent as {sent.upper()} only, so has no {capture.polarisation}"
        )
    channel = "like" if transmit == receive else "cross"
    samples = adc[:, :, [values[f"adc_{channel}_{part}"].item() for part in "IQ"]]
    ranges_m = values["range"].astype(float)
    described = replace(
        capture,
        prf_hz=values["PRF"].item(),
        carrier_hz=round(values["RF_frequency"].item(), 5) * 1e9,
        range_m=ranges_m[0],
        cell_m=np.diff(ranges_m).mean() if len(ranges_m) > 1 else capture.cell_m,
        beam_deg=values["antenna_beamwidth"].item()
        if "antenna_beamwidth" in values
        else capture.beam_deg,
    )
    has_site = "radar_lat" in values and "radar_lon" in values
    bearings_deg = values.get("azimuth_angle")
    # The file declares its samples signed, though they are not, and its longitude is positive west.
    return Recording(
        path,
        samples.view(np.uint8) if samples.dtype == np.int8 else samples,
        described,
        None if bearings_deg is None else np.broadcast_to(bearings_deg, len(samples)),
        (values["radar_lat"].item(), -values["radar_lon"].item()) if has_site else None,
    )
