"""Real nodes, timed over DDS from a node in this process."""

import os
import time
from contextlib import contextmanager

import numpy as np

from benchmarks.common import cpu_s, memory_mb
from seadet_ros.ros.system import THIS_MACHINE_ONLY, plan
from seadet_ros.settings.parameters import Parameters


class Live:
    def __init__(self, node, executor, processes):
        self.node, self._executor, self._processes = node, executor, processes
        self.began_at, self.facts = time.monotonic(), {}
        node.listen(self._note_facts, "/diagnostics")

    def spin(self, until, done=lambda: False):
        while (left_s := until - time.monotonic()) > 0 and not done():
            self._executor.spin_once(timeout_sec=left_s)

    def wait_until_up(self):
        self.spin(time.monotonic() + 60, lambda: self.facts.keys() >= self._processes.keys())
        self.spin(time.monotonic() + 1.5)

    def cpu_s(self):
        return np.array([cpu_s(process.pid) for process in self._processes.values()])

    def peaks_mb(self):
        return [memory_mb(process.pid, "VmHWM") for process in self._processes.values()]

    def _note_facts(self, diagnostics):
        for status in diagnostics.status:
            self.facts[status.name[1:]] = {each.key: each.value for each in status.values}


@contextmanager
def live(*names, **settings):
    """The nodes are started as the block begins, with the parameters that a launch gives them."""
    parameters = Parameters()
    parameters.set(settings)
    system = plan(parameters, names)
    os.environ.update(system.environment, **THIS_MACHINE_ONLY, ROS_DOMAIN_ID="88")
    from seadet_ros.ros.nodes.base import BaseNode, running
    from seadet_ros.ros.nodes.supervisor import started

    with running(lambda: BaseNode("bench")) as (node, executor), started(system) as processes:
        yield Live(node, executor, processes)
