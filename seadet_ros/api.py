"""The Python API. Keyword `parameters` are the nodes' own, and a table is a NumPy structured array."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seadet_ros.camera.boxes import Box
from seadet_ros.camera.decoding import refuse_oversize
from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.errors import InputError
from seadet_ros.evaluation.radar_scores import detect_in
from seadet_ros.inference.loading import load_detector
from seadet_ros.navigation.transforms import SECOND_NS, Pose
from seadet_ros.radar.plots import CellScores
from seadet_ros.radar.scanning.detector import ScanDetector, ScanSettings
from seadet_ros.recordings.bags import open_bag
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.iq import recording_of
from seadet_ros.recordings.mounting import EPOCH_NS
from seadet_ros.recordings.spokes import Spokes
from seadet_ros.recordings.tables import RADAR_COLUMNS, as_array, radar_rows, read_table
from seadet_ros.ros.messages.common import finite
from seadet_ros.settings.parameters import LaunchSettings, Parameters
from seadet_ros.tracking import measurements, tracker
from seadet_ros.tracking.association import Scan
from seadet_ros.trials import running as trials
from seadet_ros.trials.results import TABLES

_SURE = 5.0
"""The margin over the threshold, in log odds, that a user's measurement is given."""


class CameraDetector:
    """Finds vessels, buoys and floating objects in images. It loads its model once."""

    def __init__(self, **parameters: Any) -> None:
        self._detector = load_detector(DetectorSettings.of(**parameters), for_photos=True)

    def detect(self, image: np.ndarray) -> list[Box]:
        """The boxes in an 8-bit BGR (height, width, 3) or grey (height, width) image, best first."""
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
            raise InputError(f"an image must be 8-bit BGR or grey, not {image.dtype} {image.shape}")
        refuse_oversize(*image.shape[1::-1])
        bgr = np.ascontiguousarray(image) if image.ndim == 3 else np.dstack([image] * 3)
        return self._detector.boxes_in(bgr)


def detect_pulses(iq: ArrayLike, **parameters: Any) -> np.ndarray:
    """Scores every window of a coherent radar's complex (pulses, cells), as `seadet radar detect` does.

    `prf_hz`, `carrier_hz`, `range_m` and `cell_m` describe the radar.
    """
    capture, settings = Capture.among(parameters), Parameters()
    settings.set({k: value for k, value in parameters.items() if k not in Capture.parameters()})
    windows = detect_in(recording_of(np.asarray(iq), Path("iq"), capture), settings)
    return as_array(
        RADAR_COLUMNS, (row for cells in windows for row in radar_rows(cells, EPOCH_NS))
    )


def detect_spokes(
    time_s: ArrayLike,
    bearing_deg: ArrayLike,
    range_m: ArrayLike,
    echo: ArrayLike,
    **parameters: Any,
) -> np.ndarray:
    """The echoes that stand out in the spokes of a scanning radar at rest.

    The arguments are as in a .npz file of spokes. The columns are `time_s`, `bearing_deg`,
    `range_m` and `score`.
    """
    times_s, bearings_deg, ranges_m = (np.asarray(x, float) for x in (time_s, bearing_deg, range_m))
    spokes = Spokes(times_s, bearings_deg, ranges_m, np.asarray(echo))
    detector, rows = ScanDetector(ScanSettings.of(**parameters), lambda *_: Pose()), []
    for found in (each for sector in spokes.sectors(EPOCH_NS) for each in detector.detect(sector)):
        if isinstance(found, CellScores):
            seen_s = times_s[0] + (found.stamp_ns - EPOCH_NS) / SECOND_NS
            columns = (seen_s, -np.degrees(found.bearing_rad) % 360, found.ranges_m, found.scores)
            rows += list(zip(*np.broadcast_arrays(*columns), strict=True))
    return as_array(("time_s", "bearing_deg", "range_m", "score"), rows)


class Measurement(NamedTuple):
    """Where a sensor puts one target, in any level frame that stays put on the water."""

    x_m: float
    y_m: float
    error_m: float = 10.0
    """One standard deviation, each way."""
    identity: str = ""
    """The sensor's own name for the target, if it has one."""
    velocity_mps: tuple[float, float] | None = None


class Track(NamedTuple):
    id: int
    x_m: float
    y_m: float
    velocity_mps: tuple[float, float]
    covariance: np.ndarray
    """(4, 4): of x, y and their rates."""


class Tracker:
    """The nodes' tracker, for measurements of your own."""

    def __init__(self, **parameters: Any) -> None:
        self._tracker = tracker.Tracker(tracker.TrackerSettings.of(**parameters))

    def update(
        self, time_s: float, measurements: Iterable[Measurement], sensor: str = ""
    ) -> list[Track]:
        """Use one scan of a sensor. Returns the established tracks at that time."""
        stamp_ns = round(float(finite(time_s, "the time")) * SECOND_NS)
        self._tracker.add_scan(stamp_ns, Scan.of(list(map(_plot, measurements))), sensor)
        tracks = self._tracker.established
        return [
            Track(track.id, x, y, (vx, vy), covariance)
            for track, mean, covariance in zip(
                tracks, *self._tracker.predict(tracks, stamp_ns), strict=True
            )
            for x, y, vx, vy in [mean.tolist()]
        ]


def _plot(given: Measurement) -> measurements.Measurement:
    *place, error_m = finite(given[:3], "a measurement")
    if error_m <= 0:
        raise InputError(f"a measurement's error_m must be over 0, not {error_m:g}")
    velocity_mps = None if given.velocity_mps is None else finite(given.velocity_mps, "a velocity")
    return measurements.Measurement(
        np.array(place), error_m**2 * np.eye(2), _SURE, (0, 0), str(given.identity), velocity_mps
    )


@dataclass(frozen=True)
class Trial:
    """The tables and the summary that `seadet replay` writes."""

    radar_detections: np.ndarray
    camera_detections: np.ndarray
    tracks: np.ndarray
    pod_commands: np.ndarray
    alerts: np.ndarray
    summary: dict[str, Any]


def replay(
    bag: str | PathLike[str], params_file: str | PathLike[str] | None = None, **parameters: Any
) -> Trial:
    """Runs a bag through the same stages as the nodes, with no ROS."""
    settings = Parameters()
    if params_file:
        settings.load(Path(params_file))
    settings.set(parameters)
    with (
        open_bag(Path(bag), settings.of(LaunchSettings).remappings) as opened,
        TemporaryDirectory() as folder,
    ):
        summary = trials.replay(opened, settings, Path(folder), lambda _: None, lambda *_: None)
        return Trial(
            **{name: read_table(Path(folder, f"{name}.csv")) for name in TABLES}, summary=summary
        )
