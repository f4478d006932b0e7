"""The simulated targets' AIS: class A's positions and static data."""

import re
from collections.abc import Iterator

import numpy as np
import pyais

from seadet_ros.navigation.geodesy import Georeference
from seadet_ros.nmea.ais import AisSentences
from seadet_ros.sim.scenario import Target
from seadet_ros.sim.vessels import Targets

_UNDER_WAY_S, _AT_REST_S, _STATIC_S = 10, 180, 360
_OTHER_TYPE = 90
_Fields = dict[str, str | float]


def transmissions(targets: Targets, earth: Georeference, second: int) -> Iterator[AisSentences]:
    """Those of one whole second.

    Every vessel is heard at the start, as if the receiver had long been on. Then they take turns.
    """
    positions, yaws_rad = targets.passages.at(second)
    locations_deg = earth.locate_all(positions[:, :2])
    for index, target in enumerate(targets.settings):
        if not target.mmsi or second > target.ais_until_s:
            continue
        messages, turn_s = [], second + index if second else 0
        if turn_s % (_UNDER_WAY_S if target.speed_kn else _AT_REST_S) == 0:
            messages.append(_position(target, locations_deg[index] or (91, 181), yaws_rad[index]))
        if turn_s % _STATIC_S == 0:
            messages.append(_static_data(target))
        for message in messages:
            lines = pyais.encode_dict(
                {**message, "mmsi": target.mmsi}, talker_id="AI", sentence_type="VDM"
            )
            yield AisSentences(tuple(lines))


def _position(target: Target, location_deg: tuple[float, float], yaw_rad: float) -> _Fields:
    course_deg = round(90 - np.degrees(yaw_rad), 1) % 360
    motion = {"speed": target.speed_kn, "course": course_deg, "heading": int(course_deg)}
    return {"type": 1, "lat": location_deg[0], "lon": location_deg[1], **motion}


def _static_data(target: Target) -> _Fields:
    half_m, side_m = round(target.size_m / 2), round(target.size_m / 10)
    size = {"to_bow": half_m, "to_stern": half_m, "to_port": side_m, "to_starboard": side_m}
    name = re.sub("[^A-Z0-9]", " ", target.name.upper())[:20]
    return {"type": 5, "shipname": name, "ship_type": _OTHER_TYPE, **size}
