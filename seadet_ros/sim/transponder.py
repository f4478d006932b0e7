"""A simulated target's AIS: class A's positions and static data."""

import re
from collections.abc import Iterator

import numpy as np
import pyais

from seadet_ros.navigation.geodesy import Georeference
from seadet_ros.nmea.ais import KNOT_MPS, AisSentences
from seadet_ros.sim.vessels import Floating

_UNDER_WAY_S, _AT_REST_S, _STATIC_S = 10, 180, 360
_OTHER_TYPE = 90


def transmissions(floating: Floating, earth: Georeference, second: int) -> Iterator[AisSentences]:
    """Those of one whole second. Every vessel is heard at the start, as if the receiver had long been on."""
    target = floating.target
    if not target.mmsi or second > target.ais_until_s:
        return
    messages: list[dict[str, str | float]] = []
    if second % (_UNDER_WAY_S if target.speed_kn else _AT_REST_S) == 0:
        before, now = (floating.passage.position(second + s)[:2] for s in (-0.01, 0))
        latitude, longitude = earth.locate(now) or (91, 181)
        course_deg = round(90 - np.degrees(floating.passage.yaw_rad(second)), 1) % 360
        speed_kn = float(np.hypot(*(now - before)) / 0.01 / KNOT_MPS) if second else target.speed_kn
        motion = {"speed": speed_kn, "course": course_deg, "heading": int(course_deg)}
        messages.append({"type": 1, "lat": latitude, "lon": longitude, **motion})
    if second % _STATIC_S == 0:
        half_m, side_m = round(target.size_m / 2), round(target.size_m / 10)
        size = {"to_bow": half_m, "to_stern": half_m, "to_port": side_m, "to_starboard": side_m}
        name = re.sub("[^A-Z0-9]", " ", target.name.upper())[:20]
        messages.append({"type": 5, "shipname": name, "ship_type": _OTHER_TYPE, **size})
    for message in messages:
        lines = pyais.encode_dict(
            {**message, "mmsi": target.mmsi}, talker_id="AI", sentence_type="VDM"
        )
        yield AisSentences(tuple(lines))
