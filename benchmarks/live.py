"""Real nodes, timed over DDS from a node in this process."""

import os
import time
from contextlib import contextmanager
from pathlib import Path

from seadet_ros.parameters import Parameters
from seadet_ros.system import THIS_MACHINE_ONLY, plan


class Live:
    def __init__(self, node, executor, processes):
        self.node, self._executor, self._processes = node, executor, processes

    def spin(self, until, done=lambda: False):
        while time.monotonic() < until and not done():
            self._executor.spin_once(timeout_sec=0.005)

    def cpu_s(self):
        ticks = (Path(f"/proc/{p.pid}/stat").read_text().split()[13:15] for p in self._processes)
        return sum(int(tick) for pair in ticks for tick in pair) / os.sysconf("SC_CLK_TCK")

    def peaks_mb(self):
        texts = (Path(f"/proc/{p.pid}/status").read_text() for p in self._processes)
        return [int(text.split("VmHWM:")[1].split()[0]) // 1024 for text in texts]


@contextmanager
def live(*names, **parameters):
    """The nodes are started as the block begins."""
    os.environ.update(plan(Parameters()).environment, **THIS_MACHINE_ONLY, ROS_DOMAIN_ID="88")
    from seadet_ros.nodes.stage import StageNode, running
    from seadet_ros.nodes.supervisor import ros_arguments, start_node

    with running(lambda: StageNode("bench")) as (node, executor):
        processes = [start_node(name, ros_arguments(parameters, {})) for name in names]
        try:
            yield Live(node, executor, processes)
        finally:
            for process in processes:
                process.terminate()
                process.wait()
