"""What `run`, `replay` and `simulate` write, and say as they go."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from seadet_ros.camera.boxes import Boxes
from seadet_ros.camera.lens import StampedLens
from seadet_ros.camera.previews import Portrait
from seadet_ros.console.film import Film
from seadet_ros.console.history import Moment, Thinned, TrackHistory, TrialHistory
from seadet_ros.console.report import FILES as REPORT_FILES
from seadet_ros.console.report import write_geojson, write_report
from seadet_ros.console.scene import Scene
from seadet_ros.errors import InputError
from seadet_ros.evaluation.trial import TrialScore
from seadet_ros.intake import Intake
from seadet_ros.navigation.clocks import ClockSettings
from seadet_ros.navigation.own_ship import OwnShip, OwnShipInput, OwnShipSettings
from seadet_ros.navigation.transforms import SECOND_NS, MissingTransformError
from seadet_ros.outputs import Signature, staged_folder, table_signature
from seadet_ros.pod.model import PodCommand
from seadet_ros.radar.plots import CellScores
from seadet_ros.recordings import tables
from seadet_ros.ros.messages.topics import (
    AIM,
    NAVIGATION,
    TOPICS,
    TRACKS,
    TRUTH,
    camera_of,
)
from seadet_ros.settings.parameters import NODES, Parameters
from seadet_ros.sim.truth import TrueBoxes, TrueTargets
from seadet_ros.tracking.alerts import LEVELS, SENSOR, Alerts
from seadet_ros.tracking.classes import UNKNOWN
from seadet_ros.tracking.reports import DistantTracks, TrackBoxes, TrackReport, Tracks
from seadet_ros.trials import output_bag

TABLES = {
    "radar_detections": tables.RADAR_COLUMNS,
    "camera_detections": (*tables.CAMERA_COLUMNS, "frame_id"),
    "tracks": tables.TRACK_COLUMNS,
    "pod_commands": tables.COMMAND_COLUMNS,
    "alerts": tables.ALERT_COLUMNS,
}
_MOST_LATENCIES, _MOST_NOTES = 10_000, 400
_EARLIER_WIDTHS = (7, 14, 17)
"""Of the tables that have gained columns."""
_REPORTS = {"summary.json": rb'{\n  "duration_s": .*\n  "radar_windows": ', **REPORT_FILES}
FILES: dict[str, Signature] = (
    {
        f"{name}.csv": table_signature(columns, *(columns[:width] for width in _EARLIER_WIDTHS))
        for name, columns in TABLES.items()
    }
    | _REPORTS
    | {output_bag.NAME: output_bag.SIGNATURE}
)
TABULATED = (
    *(*NAVIGATION, *TRUTH, "camera/camera_info", "radar/points", "camera/detections"),
    *(*TRACKS, *AIM, "tracks/distant", "alerts"),
)
"""The topics whose values a live trial's tables and summary need."""


class Results:
    """Times count from `start_ns`. `say` is given each thing worth telling a person.

    With no `film`, no report.html is made.
    """

    def __init__(
        self,
        files: dict[str, tables.Table],
        history: TrialHistory,
        film: Film | None,
        start_ns: int,
        settings: OwnShipSettings,
        say: Callable[[str], None],
    ) -> None:
        self._tables, self._start_ns, self._say = files, start_ns, say
        self._own_ship, self._score = OwnShip(settings), TrialScore()
        self._intake, self._boat = Intake(ClockSettings()), np.full(3, np.nan)
        self.history, self._scene, self._film = history, Scene(), film
        self.is_simulated = False
        self._tracks = self.history.tracks
        self.notes: list[str] = []
        self._cued, self._alerts = 0, set[tuple[str, int]]()
        self._latencies_ms = {
            stage: Thinned[float](_MOST_LATENCIES) for stage in ("radar", "camera")
        }
        self._made_by: dict[str, Any] = {"version": version("seadet_ros"), "settings": {}}
        self.elapsed_s = 0.0
        self.skipped: Counter[str] = Counter()
        """Input that could not be used, by cause."""

    def add(self, value: object, now_ns: int, work_ns: int = 0) -> None:
        """Any reading or output, delivered at `now_ns` plus the time spent working on it."""
        self.elapsed_s = max(self.elapsed_s, self._seconds(now_ns))
        self.show(value)
        match value:
            case TrueTargets():
                self._score.add_targets(value)
            case TrueBoxes():
                self._score.add_boxes(self._seconds(value.stamp_ns), value)
            case StampedLens() if not camera_of(value.frame_id):
                self._score.lens = value.lens
            case CellScores():
                self._latencies_ms["radar"].add((now_ns + work_ns - value.stamp_ns) / 1e6)
                self._tables["radar_detections"].add(tables.radar_rows(value, self._start_ns))
                for range_m, margin in zip(
                    value.ranges_m, value.scores - value.thresholds, strict=True
                ):
                    self.history.hits.add((self._seconds(value.stamp_ns), range_m, margin))
            case Boxes() if not isinstance(value, TrackBoxes):
                self._latencies_ms["camera"].add((now_ns + work_ns - value.stamp_ns) / 1e6)
                stamp = "{}.{:09d}".format(*divmod(value.stamp_ns, SECOND_NS))
                rows, frame = tables.camera_rows(stamp, value.boxes), tables.as_text(value.frame_id)
                self._tables["camera_detections"].add((*row, frame) for row in rows)
            case DistantTracks():
                self._add_track_rows(self._seconds(value.stamp_ns), value)
            case Alerts():
                self._add_alerts(value)
            case Tracks():
                self._add_tracks(value)
            case PodCommand():
                self._add_command(value)
            case _ if isinstance(value, OwnShipInput):
                with suppress(InputError):
                    self._own_ship.add(self._intake.take(_topic_of(value), value, now_ns))

    def show(self, value: object) -> None:
        """In the report, if it is something that the page draws."""
        if not self._film:
            return
        if isinstance(value, Portrait):
            self.history.add_portrait(value)
            return
        for item in self._scene.add(value, self.elapsed_s):
            self._film.add(self.elapsed_s, item)

    def note(self, value: str, is_said: bool = False) -> None:
        if not is_said:
            self._say(f"{self.elapsed_s:6.1f} s  {value}")
        self.notes.append(f"at {self.elapsed_s:.1f} s, {value}")
        if len(self.notes) > _MOST_NOTES:
            self.notes[_MOST_NOTES // 2 : _MOST_NOTES // 2 + 2] = ["some notes are left out here"]

    def record_settings(self, parameters: Parameters, nodes: Iterable[str]) -> None:
        """Every value of these nodes, since defaults change from one version to the next."""
        values = {node: dict(parameters.of(NODES[node]).values()) for node in ("launch", *nodes)}
        # JSON has no NaN or infinity, so those become text.
        self._made_by["settings"] = json.loads(json.dumps(values), parse_constant=str)

    def write_reports(self, folder: Path, finished: bool = True) -> None:
        """All of them or none."""
        summary = self.summary(finished)
        with staged_folder(folder, _REPORTS, replace=True) as scratch:
            (scratch / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")
            write_geojson(self.history, scratch)
            if self._film:
                write_report(self.history, self._film, summary, scratch)

    @property
    def fault(self) -> str:
        """Why a table lacks rows, if one does."""
        return max(table.fault for table in self._tables.values())

    def summary(self, finished: bool = True) -> dict[str, Any]:
        names = self.history.names
        return {
            "duration_s": round(self.elapsed_s, 2),
            "radar_windows": self._latencies_ms["radar"].count,
            "radar_detections": self._tables["radar_detections"].rows,
            "camera_frames": self._latencies_ms["camera"].count,
            "camera_detections": self._tables["camera_detections"].rows,
            "tracks": names.total(),
            "confirmed_tracks": names.total() - names[UNKNOWN],
            "pod_commands": self._tables["pod_commands"].rows,
            "alerts": self._tables["alerts"].rows,
            "latency_ms": {
                stage: {
                    "median": round(float(np.median(ms.items)), 1),
                    "p95": round(float(np.percentile(ms.items, 95)), 1),
                }
                for stage, ms in self._latencies_ms.items()
                if ms.count
            },
            "notes": self.notes,
            "skipped": dict(self.skipped),
            **self._score.summary(),
            "simulated": self.is_simulated,
            "finished": finished,
            **self._made_by,
        }

    def _seconds(self, stamp_ns: int) -> float:
        return (stamp_ns - self._start_ns) / SECOND_NS

    def _add_tracks(self, found: Tracks) -> None:
        time_s = self._seconds(found.stamp_ns)
        self._boat = np.full(3, np.nan)
        with suppress(MissingTransformError):
            self._boat = self._own_ship.boat(found.stamp_ns).position
        self._score.add_tracks(time_s, found, self._boat)
        if found.tracks:
            self._add_track_rows(time_s, found)
        self.history.end_tracks(time_s)

    def _add_track_rows(self, time_s: float, found: Tracks) -> None:
        tracks, earth = found.tracks, self._own_ship.earth
        positions, velocities_mps = (
            np.array([t.position for t in tracks])[:, :2],
            np.array([t.velocity_mps for t in tracks]),
        )
        offsets, spreads = positions - self._boat[:2], np.array([t.covariance for t in tracks])
        figures = np.transpose(
            [
                *positions.T,
                *(np.hypot(*offsets.T), earth.bearing_deg(offsets)),
                *(np.hypot(*velocities_mps.T), earth.bearing_deg(velocities_mps)),
                np.sqrt(spreads[:, 0, 0] + spreads[:, 1, 1]),
            ]
        )
        lines, times = [], (f"{time_s:.3f}", f"{found.stamp_ns / SECOND_NS:.3f}")
        # No topic that a live trial records carries the locations.
        places = (
            [t.location_deg for t in tracks]
            if tracks[0].location_deg
            else earth.locate_all(positions)
        )
        for track, place, row in zip(tracks, places, figures.tolist(), strict=True):
            _, _, range_m, bearing_deg, speed_mps, _, _ = row
            if not isinstance(found, DistantTracks):
                self._follow(track, Moment(time_s, range_m, bearing_deg, speed_mps, place))
            lines.append(tables.track_line(*times, track, row, place))
        self._tables["tracks"].add_lines(lines)

    def _follow(self, track: TrackReport, now: Moment) -> None:
        time_s = now.time_s
        if (history := self._tracks.get(track.id)) is None:
            history = self._tracks[track.id] = TrackHistory(track.id, time_s)
            about = "" if track.ranged else "a guessed "
            self._say(
                f"{time_s:6.1f} s  found      track {track.id} at {about}{now.range_m:.0f} m, "
                f"bearing {now.bearing_deg:05.1f}°"
                + (f", MMSI {track.ais.mmsi}" if track.ais else "")
            )
            if track.ais:
                history.name, history.confirmed_s = track.name, time_s
        if track.name != history.name:
            history.name, history.confirmed_s = track.name, history.confirmed_s or time_s
            if track.name != UNKNOWN:
                self._say(f"{time_s:6.1f} s  confirmed  track {track.id} as {track.name}")
        if track.ranged and not history.ranged:
            history.ranged = True
            history.path = TrackHistory(track.id, time_s).path  # Its guessed places are dropped.
        history.path.add(now)

    def _add_alerts(self, found: Alerts) -> None:
        """A sensor's is in the terminal already, as a finding."""
        time_s, before = self._seconds(found.stamp_ns), self._alerts
        self._alerts = {(alert.key, alert.level) for alert in found.alerts}
        for alert in (each for each in found.alerts if (each.key, each.level) not in before):
            level, text = LEVELS[alert.level], tables.as_text(alert.text)
            self._tables["alerts"].add(
                [(f"{time_s:.3f}", alert.kind, level, alert.track_id or "", text)]
            )
            if alert.kind != SENSOR:
                self._say(f"{time_s:6.1f} s  {level:9}  {alert.text}")

    def _add_command(self, command: PodCommand) -> None:
        time_s, (pan, tilt) = (
            self._seconds(command.joints.stamp_ns),
            command.joints.positions_rad.values(),
        )
        self.history.watch(time_s, command.track_id)
        if command.track_id != self._cued and command.track_id in self._tracks:
            self._cued = command.track_id
            self._say(
                f"{time_s:6.1f} s  cued       track {self._cued}: pan {np.degrees(pan):+.1f}°, "
                f"tilt {np.degrees(tilt):+.1f}°, zoom {command.zoom:.1f}x"
            )
        row = (
            f"{time_s:.3f}",
            f"{pan:.5f}",
            f"{tilt:.5f}",
            f"{command.zoom:.2f}",
            command.track_id,
        )
        self._tables["pod_commands"].add([row])


def _topic_of(value: OwnShipInput) -> str:
    topics = ((name, TOPICS[name]) for name in NAVIGATION)
    return next(
        name for name, topic in topics if topic.carries is type(value) and topic.takes(value)
    )


@contextmanager
def open_results(
    folder: Path,
    start_ns: int,
    settings: OwnShipSettings,
    say: Callable[[str], None],
    has_report: bool = True,
) -> Iterator[Results]:
    with ExitStack() as stack:
        files = {
            name: stack.enter_context(tables.open_table(folder / f"{name}.csv", columns))
            for name, columns in TABLES.items()
        }
        spools = [TemporaryFile(dir=folder) for _ in range(2)]  # noqa: SIM115
        for spool in spools:
            stack.callback(spool.raw.close)  # With no flush, which a full disk would refuse.
        film = Film(spools[1]) if has_report else None
        yield Results(files, TrialHistory(spools[0]), film, start_ns, settings, say)
