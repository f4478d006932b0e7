"""AIS sentences, and alerts."""

from seadet_ros.findings import Level
from seadet_ros.nmea.ais import AisSentences
from seadet_ros.ros.messages.common import Fields, Message, header, stamp_of
from seadet_ros.tracking.alerts import Alert, Alerts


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
        alerts.append(
            Alert(
                status.name,
                kind,
                Level(ord(status.level)),
                status.message,
                track_id,
                tuple(values.items()),
            )
        )
    return [Alerts(stamp_of(array), alerts)]
