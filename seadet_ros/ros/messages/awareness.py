"""AIS sentences, alerts, and what an operator is shown."""

import json

import numpy as np

from seadet_ros.camera.previews import Portrait, Preview
from seadet_ros.cueing.situation import Situation
from seadet_ros.findings import CURRENT, Health, Level
from seadet_ros.nmea.ais import AisSentences
from seadet_ros.radar.scanning.picture import PlanPicture
from seadet_ros.ros.messages.common import Fields, Message, header, octet, origin_of, stamp_of
from seadet_ros.ros.messages.images import CompressedImage, array_of, write_compressed
from seadet_ros.ros.messages.tracks import track_frame, track_in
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


def write_preview(preview: Preview) -> list[Fields]:
    return write_compressed(
        CompressedImage(preview.stamp_ns, preview.frame_id, "jpeg", preview.jpeg())
    )


def read_preview(image: Message) -> list[Preview]:
    return [Preview(*origin_of(image), lambda: bytes(image.data))]


def write_portrait(portrait: Portrait) -> list[Fields]:
    stamp_ns, track_id, jpeg = portrait
    return write_compressed(CompressedImage(stamp_ns, track_frame(track_id), "jpeg", jpeg))


def read_portrait(image: Message) -> list[Portrait]:
    return [Portrait(stamp_of(image), track_in(image.header.frame_id), bytes(image.data))]


def read_plan(image: Message) -> list[PlanPicture]:
    return [PlanPicture(*origin_of(image), lambda: array_of(image, np.uint8, 1)[..., 0])]


def read_health(diagnostics: Message) -> list[Health]:
    """Of our own nodes."""
    return [
        Health(status.name, [each.value for each in status.values if each.key.startswith(CURRENT)])
        for status in diagnostics.status
        if status.hardware_id == "seadet_ros"
    ]
