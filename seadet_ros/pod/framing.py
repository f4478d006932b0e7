"""How wide to look, and where to search when the first look finds nothing."""

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS, wrap
from seadet_ros.pod.model import PodSettings
from seadet_ros.tracking.bearings import angles
from seadet_ros.tracking.cameras import Camera
from seadet_ros.tracking.sightings import Sighting
from seadet_ros.tracking.tracks import TrackState

ASPECT = np.array([1, 16 / 9])
"""The horizontal field of view that is needed for a unit of horizontal angle, and of vertical angle."""
_FIRST_LOOK_S, _TILE_S = 2.0, 0.8
_SETTLE_NS = 0.6 * SECOND_NS
_CALM_S = 8.0
_BEAM_RAD = np.radians(7)
_LEAST_ERROR_RAD, _FIRST_ERROR_RAD = np.radians([0.5, 1.2])


def first_look_rad(spread_rad: np.ndarray) -> float:
    """The field that holds 2.5 standard deviations of azimuth and of elevation each way."""
    return float(5 * (spread_rad * ASPECT).max())


def search(spread_rad: np.ndarray, looked_s: float) -> tuple[float, float]:
    """An offset in azimuth, and a field: the whole search region at once, then closer in parts.

    The parts run from the middle outwards, to 3.5 standard deviations. Then it all starts again.
    """
    part_rad = max(first_look_rad(spread_rad * (0, 1)), spread_rad[0] * 2)
    step_rad = 0.8 * part_rad
    sides = max(1, int(np.ceil((3.5 * spread_rad[0] - part_rad / 2) / step_rad)))
    into_s = max(looked_s, 0) % (_FIRST_LOOK_S + (2 * sides + 1) * _TILE_S) - _FIRST_LOOK_S
    if into_s < 0:
        return 0.0, first_look_rad(spread_rad)
    part = int(into_s / _TILE_S)
    return (-1) ** part * ((part + 1) // 2) * step_rad, part_rad


class AimError:
    """How far tracked targets have recently strayed from the centre of the image.

    This measured error sets the zoom, so it allows for the sea, the lag and an imprecise pod alike.
    """

    def __init__(self) -> None:
        self._peak_rad, self._stamp_ns = _FIRST_ERROR_RAD, 0

    def add(self, sighting: Sighting, arrived_ns: int, error_rad: np.ndarray) -> None:
        if sighting.seen_ns - max(sighting.since_ns, arrived_ns) > _SETTLE_NS:
            seconds = min((sighting.seen_ns - self._stamp_ns) / SECOND_NS, 0.5)
            calmer = max(self._peak_rad * np.exp(-seconds / _CALM_S), _LEAST_ERROR_RAD)
            self._peak_rad = max(calmer, (np.abs(error_rad) * ASPECT).max())
            self._stamp_ns = sighting.seen_ns

    def field_rad(self, sighting: Sighting, now_ns: int) -> float:
        """It keeps the target in the middle half, and widens while no box comes."""
        unseen = 3 * ASPECT[1] * sighting.spread_rad(now_ns)
        return float(max(5.5 * self._peak_rad, 10 * sighting.size_rad, unseen))


def neighbours_field_rad(camera: Camera, watched: Sighting, now_ns: int) -> float:
    """A field of view that keeps any object within a radar beamwidth in sight, until it has its own track."""
    eye = camera.pose.position
    turns_rad = [
        abs(wrap(angles(other.point - eye)[0] - angles(watched.point - eye)[0])) + other.size_rad
        for track, other in camera.sightings.items()
        if track.state is TrackState.TENTATIVE
        and not track.ranged
        and other.frames > 2
        and other.age_s(now_ns) < _TILE_S
    ]
    return 2.4 * max((float(each) for each in turns_rad if each < _BEAM_RAD), default=0.0)


def zoom_for(settings: PodSettings, field_rad: float) -> float:
    factor = np.tan(np.radians(settings.widest_deg) / 2) / np.tan(min(field_rad, 3.0) / 2)
    return float(np.clip(factor, 1, settings.max_zoom))
