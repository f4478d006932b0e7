"""A scanning radar's sectors, and the land and picture made from them."""

import struct

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.radar.plots import Land
from seadet_ros.radar.scanning.picture import PlanPicture
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.ros.messages.common import (
    Fields,
    Message,
    cloud_columns,
    finite,
    header,
    origin_of,
    point_cloud,
    vector_of,
    xyz,
)
from seadet_ros.ros.messages.images import image_fields
from seadet_ros.tracking.measurements import Swing

_HEADER_AT, _FRAME_AT = 4, 16
"""The offsets of a serialised message's header, and of the text of its frame_id."""


def read_sector(data: bytes) -> list[Sector]:
    """From a RadarSector's bytes. Its spokes are viewed as one array, with no copy and no loop."""
    try:
        order = "<" if data[1] & 1 else ">"
        seconds, nanoseconds, length = struct.unpack_from(f"{order}iII", data, _HEADER_AT)
        frame = bytes(data[_FRAME_AT : _FRAME_AT + length - 1]).decode().lstrip("/")
        fields_at = _FRAME_AT + length + -length % 4
        fields = struct.Struct(f"{order}2f16x2fI")  # The two durations are not used.
        *geometry, spokes = fields.unpack_from(data, fields_at)
        words = np.frombuffer(data, f"{order}u4", offset=fields_at + fields.size)
    except (IndexError, ValueError, struct.error) as error:
        raise InputError("the message is corrupt") from error
    # Each spoke is its number of cells, and then its echoes.
    cells = int(words[0]) if len(words) else 0
    if not spokes or len(words) != spokes * (cells + 1) or (words[:: cells + 1] != cells).any():
        raise InputError("a sector has no spokes, or spokes of unequal length")
    echoes = words.reshape(spokes, -1)[:, 1:].view(f"{order}f4").astype(np.float32, copy=False)
    first_rad, step_rad, first_m, last_m = geometry
    stamp_ns = seconds * SECOND_NS + nanoseconds
    return [Sector(stamp_ns, frame, first_rad, step_rad, first_m, last_m, echoes)]


def write_sector(sector: Sector) -> list[Fields]:
    return [
        {
            "header": header(sector.stamp_ns, sector.frame_id),
            "angle_start": sector.first_rad,
            "angle_increment": sector.step_rad,
            "range_min": sector.first_range_m,
            "range_max": sector.last_range_m,
            "intensities": [{"echoes": spoke} for spoke in sector.echoes],
        }
    ]


def write_land(land: Land) -> list[Fields]:
    x, y = land.points.T
    return [point_cloud(land.stamp_ns, land.frame_id, {"x": x, "y": y, "z": 0 * x})]


def read_land(cloud: Message) -> list[Land]:
    return [Land(*origin_of(cloud), finite(cloud_columns(cloud, "xyz")[:2].T, "land"))]


def write_plan(picture: PlanPicture) -> list[Fields]:
    return [image_fields(picture.stamp_ns, picture.frame_id, picture.draw(), "mono8")]


def write_swing(swing: Swing) -> list[Fields]:
    return [
        {"header": header(swing.stamp_ns, swing.frame_id), "vector": xyz((0, 0, swing.turn_rad))}
    ]


def read_swing(turn: Message) -> list[Swing]:
    return [Swing(*origin_of(turn), float(vector_of(turn.vector)[2]))]
