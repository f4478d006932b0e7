"""The system's outputs as the items that the page draws. The live page and the report take the same."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from typing import Any

from seadet_ros.camera.boxes import Box, Boxes
from seadet_ros.camera.lens import PictureSize
from seadet_ros.camera.previews import Portrait, Preview, as_jpeg
from seadet_ros.cueing.situation import Document, HeardSituation, Situation
from seadet_ros.findings import Health
from seadet_ros.radar.scanning.picture import PlanPicture
from seadet_ros.ros.messages.topics import PORTRAITS, PREVIEWS
from seadet_ros.tracking.radar_view import RadarView
from seadet_ros.tracking.reports import TrackBoxes

SHOWN_TOPICS = (
    *("situation", "situation/radar", "radar/image"),
    *("camera/size", "camera/detections", "tracks/boxes", PREVIEWS, PORTRAITS),
)
SITUATION, HEALTH, RADAR, VIDEO, CAMERA, PORTRAIT = (
    "situation",
    "health",
    "radar",
    "video",
    "camera",
    "portrait",
)
"""The kinds of item."""

_TRACK_DIGITS = {
    **dict.fromkeys(("x_m", "y_m", "error_m", "cpa_m", "tcpa_s", "length_m", "width_m"), None),
    **dict.fromkeys(("vx_mps", "vy_mps", "yaw_rad"), 2),
}
"""The figures that the page draws, and their decimal places."""
_IMAGES_KEPT, _HEALTH_LASTS_S = 12, 3.5
_VIDEO_QUALITY = 50


@dataclass
class Item:
    """It takes the place of the last one of its kind and name. Nothing is made until it is wanted."""

    kind: str
    name: str
    describe: Callable[[], Any]
    picture: Callable[[], bytes] = bytes

    @cached_property
    def text(self) -> str:
        return json.dumps([self.kind, self.name, self.describe()], separators=(",", ":"))

    @cached_property
    def jpeg(self) -> bytes:
        return self.picture()


@dataclass
class _Shot:
    """The messages about one image, which may come in any order."""

    stamp_ns: int
    parts: dict[type, Any] = field(default_factory=dict)


class Scene:
    def __init__(self) -> None:
        self._shots: dict[str, deque[_Shot]] = {}
        self._sizes: dict[str, PictureSize] = {}
        self._owners: dict[str, dict[object, int]] = {}
        """For each camera, the track of each box that has one, by the box's identity."""
        self._health: dict[str, tuple[float, list[str]]] = {}
        self._radar: RadarView | None = None

    def add(self, value: object, time_s: float) -> Iterator[Item]:
        match value:
            case Situation() | HeardSituation():
                yield Item(SITUATION, "", lambda: _by_columns(value.document()))
            case RadarView():
                self._radar = value
                yield Item(RADAR, "", value.document)
            case PlanPicture() if radar := self._radar:
                yield Item(VIDEO, "", lambda: radar.document()["searched"], partial(_video, value))
            case Health():
                self._health[value.source] = time_s, value.headlines
                lasting = [
                    said for at_s, said in self._health.values() if time_s - at_s < _HEALTH_LASTS_S
                ]
                yield Item(HEALTH, "", lambda: list(dict.fromkeys(chain(*lasting))))
            case Portrait():
                yield Item(PORTRAIT, str(value.track_id), dict, lambda: value.jpeg)
            case PictureSize():
                self._sizes[value.frame_id] = value
            case Boxes() | Preview() if value.frame_id in self._sizes:
                yield from self._add_part(value)

    def _add_part(self, value: Boxes | Preview) -> Iterator[Item]:
        camera, kind = value.frame_id, type(value)
        shots = self._shots.setdefault(camera, deque(maxlen=_IMAGES_KEPT))
        shot = next((each for each in shots if each.stamp_ns == value.stamp_ns), None)
        if shot is None:
            shots.append(shot := _Shot(value.stamp_ns))
        parts = shot.parts
        parts[kind] = value
        if Boxes not in parts:
            return
        boxes = parts[Boxes].boxes
        if TrackBoxes in parts:
            owners = {box.corners: box.id for box in parts[TrackBoxes].boxes}
            self._owners[camera] = {_identity(box): owners.get(box.corners, 0) for box in boxes}
        if Preview in parts:
            yield Item(
                CAMERA, camera, partial(self._describe, parts[Boxes]), parts.pop(Preview).jpeg
            )

    def _describe(self, found: Boxes) -> Document:
        size, owners = self._sizes[found.frame_id], self._owners.get(found.frame_id, {})
        return {
            "stamp_s": round(found.stamp_ns / 1e9, 3),
            "size": [size.width, size.height],
            "boxes": [
                [
                    *map(round, box.corners),
                    box.name,
                    round(box.score, 2),
                    owners.get(_identity(box), 0),
                ]
                for box in found.boxes
            ],
        }


def _identity(box: Box) -> object:
    """A stream's boxes have ids that last, so a preview need not wait to hear their tracks."""
    return box.id or box.corners


def _by_columns(situation: Document) -> Document:
    """Its tracks as a list for each key that the page uses, which compresses to a fifth."""
    tracks = situation["tracks"]
    columns = {
        key: [track[key] for track in tracks] for key in ("id", "class", "sources", "ranged", "ais")
    }
    for key, digits in _TRACK_DIGITS.items():
        columns[key] = [track[key] and round(track[key], digits) for track in tracks]
    health = {key: situation["health"][key] for key in ("blind", "sensors")}
    return situation | {"tracks": columns, "health": health}


def _video(picture: PlanPicture) -> bytes:
    return as_jpeg(picture.draw(), _VIDEO_QUALITY)
