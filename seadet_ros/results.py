"""What `run`, `replay` and `simulate` write, and say as they go."""

import json
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from seadet_ros.camera.boxes import Boxes
from seadet_ros.camera.lens import StampedLens
from seadet_ros.cueing.identity import UNKNOWN
from seadet_ros.cueing.navigation import Navigation, NavigationInput, NavigationSettings
from seadet_ros.cueing.pod import PodCommand
from seadet_ros.cueing.reports import TrackReport, Tracks
from seadet_ros.evaluation.trial import TrialScore
from seadet_ros.frames import SECOND_NS, MissingTransformError
from seadet_ros.radar.plots import CellScores
from seadet_ros.recordings import tables
from seadet_ros.sim.truth import TrueBoxes, TrueTargets

_TABLES = {
    "radar_detections": tables.RADAR_COLUMNS,
    "camera_detections": tables.CAMERA_COLUMNS,
    "tracks": tables.TRACK_COLUMNS,
    "pod_commands": tables.COMMAND_COLUMNS,
}
FILES = ("summary.json", *(f"{name}.csv" for name in _TABLES))


class Results:
    """Times count from `start_ns`. `say` is given each thing worth telling a person."""

    def __init__(
        self,
        files: dict[str, tables.Table],
        start_ns: int,
        settings: NavigationSettings,
        say: Callable[[str], None],
    ) -> None:
        self._tables, self._start_ns, self._say = files, start_ns, say
        self._navigation, self._score = Navigation(settings), TrialScore()
        self._boat = np.full(3, np.nan)
        self._names: dict[int, str] = {}
        self._cued = 0
        self._latencies_ms = {"radar": array("f"), "camera": array("f")}
        self.elapsed_s = 0.0
        self.skipped: Counter[str] = Counter()
        """Input that could not be used, by cause."""

    def add(self, news: object, now_ns: int, work_ns: int = 0) -> None:
        """Any reading or output, delivered at `now_ns` plus the time spent working on it."""
        self.elapsed_s = max(self.elapsed_s, self._seconds(now_ns))
        match news:
            case TrueTargets():
                self._score.add_targets(news)
            case TrueBoxes():
                self._score.add_boxes(self._seconds(news.stamp_ns), news)
            case StampedLens():
                self._score.lens = news.lens
            case CellScores():
                self._latencies_ms["radar"].append((now_ns + work_ns - news.stamp_ns) / 1e6)
                self._tables["radar_detections"].add(tables.radar_rows(news, self._start_ns))
            case Boxes():
                self._latencies_ms["camera"].append((now_ns + work_ns - news.stamp_ns) / 1e6)
                stamp = "{}.{:09d}".format(*divmod(news.stamp_ns, SECOND_NS))
                self._tables["camera_detections"].add(tables.camera_rows(stamp, news.boxes))
            case Tracks():
                self._add_tracks(news)
            case PodCommand():
                self._add_command(news)
            case _ if isinstance(news, NavigationInput):
                self._navigation.add(news)

    def summary(self) -> dict[str, Any]:
        return {
            "duration_s": round(self.elapsed_s, 2),
            "radar_windows": len(self._latencies_ms["radar"]),
            "radar_detections": self._tables["radar_detections"].rows,
            "camera_frames": len(self._latencies_ms["camera"]),
            "camera_detections": self._tables["camera_detections"].rows,
            "tracks": len(self._names),
            "confirmed_tracks": sum(name != UNKNOWN for name in self._names.values()),
            "pod_commands": self._tables["pod_commands"].rows,
            "latency_ms": {
                stage: {
                    "median": round(float(np.median(ms)), 1),
                    "p95": round(float(np.percentile(ms, 95)), 1),
                }
                for stage, ms in self._latencies_ms.items()
                if ms
            },
            "skipped": dict(self.skipped),
            **self._score.summary(),
        }

    def _seconds(self, stamp_ns: int) -> float:
        return (stamp_ns - self._start_ns) / SECOND_NS

    def _add_tracks(self, found: Tracks) -> None:
        time_s = self._seconds(found.stamp_ns)
        with suppress(MissingTransformError):
            self._boat = self._navigation.boat(found.stamp_ns).position
        self._score.add_tracks(time_s, found, self._boat)
        self._tables["tracks"].add(self._track_row(time_s, track) for track in found.tracks)

    def _track_row(self, time_s: float, track: TrackReport) -> list[object]:
        earth, offset = self._navigation.earth, (track.position - self._boat)[:2]
        range_m, bearing_deg = np.hypot(*offset), earth.bearing_deg(offset)
        if track.id not in self._names:
            about = "" if track.ranged else "a guessed "
            self._say(
                f"{time_s:6.1f} s  found      track {track.id} at {about}{range_m:.0f} m, "
                f"bearing {bearing_deg:05.1f}°"
            )
        if track.name != self._names.get(track.id, UNKNOWN):
            self._say(f"{time_s:6.1f} s  confirmed  track {track.id} as {track.name}")
        self._names[track.id] = track.name
        speed_mps, course_deg = np.hypot(*track.velocity_mps), earth.bearing_deg(track.velocity_mps)
        figures = (
            f"{value:.2f}"
            for value in (*track.position[:2], range_m, bearing_deg, speed_mps, course_deg)
        )
        place = [f"{degrees:.7f}" for degrees in earth.locate(track.position) or ()] or ["", ""]
        error_m = np.sqrt(track.covariance[:2, :2].trace())
        risk = ["" if np.isnan(v) else f"{v:.1f}" for v in (track.cpa_m, track.tcpa_s, error_m)]
        return [f"{time_s:.3f}", track.id, tables.as_text(track.name), *figures, *place, *risk]

    def _add_command(self, command: PodCommand) -> None:
        time_s, (pan, tilt) = (
            self._seconds(command.joints.stamp_ns),
            command.joints.positions_rad.values(),
        )
        if command.track_id != self._cued and command.track_id in self._names:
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


@contextmanager
def open_results(
    folder: Path, start_ns: int, settings: NavigationSettings, say: Callable[[str], None]
) -> Iterator[Results]:
    with ExitStack() as stack:
        files = {
            name: stack.enter_context(tables.open_table(folder / f"{name}.csv", columns))
            for name, columns in _TABLES.items()
        }
        results = Results(files, start_ns, settings, say)
        yield results
        (folder / "summary.json").write_text(json.dumps(results.summary(), indent=2) + "\n")
