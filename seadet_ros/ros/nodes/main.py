"""The nodes' executables. `python -m seadet_ros.ros.nodes.main NAME` starts one too.

A stage has a module of its name here only if it needs more than its wiring.
"""

import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec

from seadet_ros.resources import THREAD_POOLS


def _executable(name: str) -> Callable[[], None]:
    def main() -> None:
        # Until the node is up, there is nothing to save.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: sys.exit(0))
        for pool in THREAD_POOLS:
            os.environ.setdefault(pool, "1")
        from seadet_ros.ros.nodes.base import serve
        from seadet_ros.ros.nodes.wired import WiredNode

        if find_spec(module := f"seadet_ros.ros.nodes.{name}"):
            serve(getattr(import_module(module), name.title().replace("_", "") + "Node"))
        else:
            serve(lambda: WiredNode(name))

    return main


clutter_encoder = _executable("clutter_encoder")
radar_classifier = _executable("radar_classifier")
scan_detector = _executable("scan_detector")
nmea_bridge = _executable("nmea_bridge")
camera_detector = _executable("camera_detector")
cueing = _executable("cueing")
console = _executable("console")
simulator = _executable("simulator")
bag_player = _executable("bag_player")

if __name__ == "__main__":
    _executable(sys.argv[1])()
