"""Pulses and tiles, each an Image paired with a LaserScan of the same stamp; and radar points."""

import math
from dataclasses import replace

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import wrap
from seadet_ros.radar.coherent.conditioning import MODEL_PRF_HZ
from seadet_ros.radar.coherent.encoder import Tiles
from seadet_ros.radar.coherent.pulses import MAX_CELLS, Beam, PulseBlock
from seadet_ros.radar.plots import CellScores
from seadet_ros.ros.messages.common import (
    Fields,
    Message,
    cloud_columns,
    header,
    origin_of,
    point_cloud,
)
from seadet_ros.ros.messages.images import array_of, image_fields

MAX_TILE_BYTES = 3_900_000
_SAMPLES = {"32FC2": np.float32, "16SC2": np.int16}
_POINT_FIELDS = ("x", "y", "z", "score", "doppler", "threshold", "cell", "window_score")


def _beam_of(scan: Message) -> Beam:
    span_rad = scan.angle_max - scan.angle_min
    width_rad = span_rad if span_rad >= 0 else wrap(span_rad)
    return Beam(
        *origin_of(scan),
        scan.angle_min + width_rad / 2,
        abs(width_rad),
        float(f"{scan.time_increment:.7g}"),  # What was meant, before float32 rounded it.
        scan.range_min,
        scan.range_max,
    )


def _scan_fields(beam: Beam) -> Fields:
    return {
        "header": header(beam.stamp_ns, beam.frame_id),
        "angle_min": beam.bearing_rad - beam.width_rad / 2,
        "angle_max": beam.bearing_rad + beam.width_rad / 2,
        "time_increment": beam.pulse_interval_s,
        "range_min": beam.first_range_m,
        "range_max": beam.last_range_m,
    }


def is_pulses(image: Message) -> bool:
    return image.encoding in _SAMPLES


def read_block(image: Message, scan: Message) -> list[PulseBlock]:
    if not is_pulses(image):
        raise InputError(f"I/Q must be encoded as 32FC2 or 16SC2, not '{image.encoding:.30}'")
    samples = array_of(image, _SAMPLES[image.encoding], 2).astype(np.float32, copy=False)
    return [PulseBlock(_beam_of(scan), samples.view(np.complex64)[..., 0])]


def write_iq(block: PulseBlock) -> list[Fields]:
    iq = block.iq.astype(np.complex64, copy=False)
    return [image_fields(block.beam.stamp_ns, block.beam.frame_id, iq, "32FC2")]


def write_beam(block: PulseBlock) -> list[Fields]:
    return [_scan_fields(block.beam)]


def _parts(tiles: Tiles) -> list[tuple[Beam, slice]]:
    """Each part's stamp is a nanosecond after the one before, so that pairing cannot mix them."""
    cells = MAX_TILE_BYTES // math.prod(tiles.images.shape[1:])
    return [
        (replace(tiles.beam, stamp_ns=tiles.beam.stamp_ns + part), slice(start, start + cells))
        for part, start in enumerate(range(0, len(tiles.images), cells))
    ]


def write_tiles(tiles: Tiles) -> list[Fields]:
    width = tiles.images.shape[2]
    return [
        image_fields(beam.stamp_ns, beam.frame_id, tiles.images[cells].reshape(-1, width), "mono8")
        for beam, cells in _parts(tiles)
    ]


def write_tile_beams(tiles: Tiles) -> list[Fields]:
    ranges_m = tiles.beam.ranges_m(len(tiles.images)).astype(np.float32)
    dwell_s, power_db = tiles.dwell_pulses / MODEL_PRF_HZ, tiles.power_db.astype(np.float32)
    return [
        _scan_fields(beam)
        | {"scan_time": dwell_s, "ranges": ranges_m[cells], "intensities": power_db[cells]}
        for beam, cells in _parts(tiles)
    ]


class TileReader:
    """Puts together the parts of a window, which come in order of range."""

    def __init__(self) -> None:
        self._first_ns = 0
        self._parts: list[tuple[np.ndarray, np.ndarray]] = []

    def __call__(self, image: Message, scan: Message) -> list[Tiles]:
        beam, cells = _beam_of(scan), len(scan.ranges)
        if image.encoding != "mono8" or not cells or not image.height or image.height % cells:
            raise InputError(f"{image.height} rows of {image.encoding:.30} are not {cells} tiles")
        part = array_of(image, np.uint8, 1).reshape(cells, -1, image.width)
        if scan.ranges[0] == scan.range_min:
            self._first_ns, self._parts = beam.stamp_ns, []
        elif not self._follows(beam, part):
            self._parts = []
            raise InputError("part of a window's tiles was lost")
        power_db = np.array(
            scan.intensities if len(scan.intensities) == cells else [np.nan] * cells
        )
        self._parts.append((part, np.where(np.isfinite(power_db), power_db, np.nan)))
        if scan.ranges[-1] != scan.range_max:
            return []
        columns, self._parts = map(np.concatenate, zip(*self._parts, strict=True)), []
        dwell_pulses = round(scan.scan_time * MODEL_PRF_HZ)
        return [Tiles(replace(beam, stamp_ns=self._first_ns), dwell_pulses, *columns)]

    def _follows(self, beam: Beam, part: np.ndarray) -> bool:
        return (
            0 < len(self._parts) == beam.stamp_ns - self._first_ns
            and part.shape[1:] == self._parts[0][0].shape[1:]
            and sum(len(images) for images, _ in self._parts) < MAX_CELLS
        )


def write_points(peaks: CellScores) -> list[Fields]:
    x, y = peaks.ranges_m * np.cos(peaks.bearing_rad), peaks.ranges_m * np.sin(peaks.bearing_rad)
    columns = (x, y, 0 * x, peaks.scores, peaks.radial_mps, peaks.thresholds, peaks.cells)
    named = dict(zip(_POINT_FIELDS, (*columns, peaks.alone), strict=True))
    return [point_cloud(peaks.stamp_ns, peaks.frame_id, named)]


def read_points(cloud: Message) -> list[CellScores]:
    """Bags from release 0.2.0 lack the last field."""
    names = _POINT_FIELDS[:-1] if len(cloud.fields) < len(_POINT_FIELDS) else _POINT_FIELDS
    x, y, _, scores, radial_mps, thresholds, cells, *alone = cloud_columns(cloud, names)
    bearing_rad = np.arctan2(y, x)
    columns = (cells.astype(int), np.hypot(x, y), scores, thresholds, radial_mps, *alone)
    return [CellScores(*origin_of(cloud), bearing_rad, *columns)]
