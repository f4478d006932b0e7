"""Small-target detection at sea: radar finds it, the pod turns to it, the camera names it.

These names are the Python API, which docs/python.md describes. All other modules may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from seadet_ros.errors import InputError

if TYPE_CHECKING:
    from seadet_ros.api import (
        Box,
        CameraDetector,
        Measurement,
        Track,
        Tracker,
        Trial,
        detect_pulses,
        detect_spokes,
        replay,
    )

__all__ = [
    "Box",
    "CameraDetector",
    "InputError",
    "Measurement",
    "Track",
    "Tracker",
    "Trial",
    "detect_pulses",
    "detect_spokes",
    "replay",
]


def __getattr__(name: str) -> object:
    """They load on first use, so that the command starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'seadet_ros' has no attribute '{name}'")
    return getattr(import_module("seadet_ros.api"), name)
