"""AIS sentences of vessels that lie so far east and north of a passage's origin."""

import numpy as np
import pyais
import pymap3d
from passage import ORIGIN_DEG

from seadet_ros.nmea.ais import KNOT_MPS, AisSentences

MMSI = 232_000_001


def sentences(own=False, **fields):
    return pyais.encode_dict(
        {"mmsi": MMSI} | fields, talker_id="AI", sentence_type="VDO" if own else "VDM"
    )


def report(place, velocity=0j, **fields):
    latitude, longitude, _ = pymap3d.enu2geodetic(place.real, place.imag, 0, *ORIGIN_DEG, 0)
    motion = {
        "speed": abs(velocity) / KNOT_MPS,
        "course": round(90 - np.angle(velocity, deg=True), 1) % 360,
    }
    fields = {
        "type": 1,
        "lat": float(latitude),
        "lon": float(longitude),
        "heading": 511,
        **motion,
    } | fields
    return AisSentences(tuple(sentences(**fields)))


def static(**fields):
    return AisSentences(tuple(sentences(type=5, **fields)))
