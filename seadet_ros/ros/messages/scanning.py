"""A scanning radar's sectors, and the land and picture made from them."""

import numpy as np

from seadet_ros.errors import InputError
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


def read_sector(sector: Message) -> list[Sector]:
    if len({len(spoke.echoes) for spoke in sector.intensities}) != 1:
        raise InputError("a sector has no spokes, or spokes of unequal length")
    echoes = np.array([np.asarray(spoke.echoes, np.float32) for spoke in sector.intensities])
    angles_rad, ranges_m = (
        (sector.angle_start, sector.angle_increment),
        (sector.range_min, sector.range_max),
    )
    return [Sector(*origin_of(sector), *angles_rad, *ranges_m, echoes)]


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
