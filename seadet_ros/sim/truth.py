"""What was really there. Only the scoring of a trial reads it."""

from dataclasses import dataclass

import numpy as np

from seadet_ros.camera.boxes import Boxes


@dataclass(frozen=True)
class TrueTargets:
    stamp_ns: int
    frame_id: str
    positions: dict[str, np.ndarray]


@dataclass(frozen=True)
class TrueBoxes(Boxes):
    """Each box bears its target's name."""
