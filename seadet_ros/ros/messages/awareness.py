"""AIS sentences, alerts, and what an operator is shown."""

import json

import numpy as np

from seadet_ros.camera.previews import Crops, Preview
from seadet_ros.findings import CURRENT, Health, Level
from seadet_ros.nmea.ais import AisSentences
from seadet_ros.radar.scanning.picture import PlanPicture
from seadet_ros.ros.messages.common import Fields, Message, header, octet, origin_of, stamp_of
from seadet_ros.ros.messages.images import array_of
from seadet_ros.situation import Situation
from seadet_ros.tracking.alerts import Alert, Alerts
from seadet_ros.tracking.radar_view import RadarView


def read_ais(text: Message) -> list[AisSentences]:
    return [AisSentences(tuple(line for line in text.data.splitlines() if line.strip()))]


def write_ais(heard: AisSentences) -> list[Fields]:
    return [{"data": "\n".join(heard.lines)}]


def write_alerts(found: Alerts) -> list[Fields]:
    statuses = [
        {
            "level": bytes([alert.level]),
            "name": alert.key,
            "message": alert.text,
            "values": [
                {"key": key, "value": value}
                for key, value in (
                    ("kind", alert.kind),
                    ("track_id", str(alert.track_id or "")),
                    ("acknowledged", str(alert.acknowledged).lower()),
                    *alert.details,
                )
            ],
        }
        for alert in found.alerts
    ]
    return [{"header": header(found.stamp_ns, ""), "status": statuses}]


def read_alerts(array: Message) -> list[Alerts]:
    alerts = []
    for status in array.status:
        values = {entry.key: entry.value for entry in status.values}
        kind, track_id = values.pop("kind"), int(values.pop("track_id") or 0)
        acknowledged = values.pop("acknowledged") == "true"
        alerts.append(
            Alert(
                status.name,
                kind,
                Level(octet(status.level)),
                status.message,
                track_id,
                tuple(values.items()),
                acknowledged,
            )
        )
    return [Alerts(stamp_of(array), alerts)]


def write_document(value: Situation | RadarView) -> list[Fields]:
    return [{"data": json.dumps(value.document(), separators=(",", ":"))}]


def write_jpeg(picture: Preview | Crops) -> list[Fields]:
    data = np.frombuffer(picture.jpeg(), np.uint8)
    return [{"header": header(picture.stamp_ns, picture.frame_id), "format": "jpeg", "data": data}]


def read_jpeg(kind: type[Preview | Crops], image: Message) -> list[Preview | Crops]:
    return [kind(*origin_of(image), lambda: bytes(image.data))]


def read_plan(image: Message) -> list[PlanPicture]:
    return [PlanPicture(*origin_of(image), lambda: array_of(image, np.uint8, 1)[..., 0])]


def read_health(diagnostics: Message) -> list[Health]:
    """Of our own nodes."""
    return [
        Health(status.name, [each.value for each in status.values if each.key.startswith(CURRENT)])
        for status in diagnostics.status
        if status.hardware_id == "seadet_ros"
    ]
