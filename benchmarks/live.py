"""Real nodes, timed over DDS from a node in this process."""

import os
import time
from contextlib import contextmanager

import numpy as np

from benchmarks.common import cpu_s, memory_mb
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.ros.messages.common import time_fields
from seadet_ros.ros.system import THIS_MACHINE_ONLY, plan
from seadet_ros.settings.parameters import Parameters

_DOMAIN = 90 + os.getpid() % 10
"""Apart from the tests' domains, and most likely from another benchmark's."""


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
        if silent := self._processes.keys() - self.facts.keys():
            raise TimeoutError(f"{', '.join(silent)} did not start")
        self.spin(time.monotonic() + 1.5)

    def play(self, timed, rate=1):
        """Publishes each reading at its time, and that time too if /clock is advertised."""
        began, first_ns, last_ns = time.monotonic(), None, None
        for now_ns, reading in timed:
            first_ns = first_ns or now_ns
            if now_ns != last_ns:
                self.spin(began + (now_ns - first_ns) / SECOND_NS / rate)
                if "/clock" in self.node.outlets:
                    self.node.publish("/clock", {"clock": time_fields(now_ns)})
            self.node.send(reading)
            last_ns = now_ns
        self.spin(time.monotonic() + 0.1)

    def expect(self, name, least, *facts):
        """A node that has lost its input would seem fast, so these counts must add up."""

        def count():
            return sum(int(self.facts[name][fact]) for fact in facts)

        self.spin(time.monotonic() + 10, lambda: count() >= least)
        if count() < least:
            raise RuntimeError(f"{name} gives {count()} for {' and '.join(facts)}, not {least}")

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
    os.environ.update(system.environment, **THIS_MACHINE_ONLY, ROS_DOMAIN_ID=str(_DOMAIN))
    from seadet_ros.ros.nodes.base import BaseNode, running
    from seadet_ros.ros.nodes.supervisor import started

    with running(lambda: BaseNode("bench")) as (node, executor), started(system) as processes:
        yield Live(node, executor, processes)
    if failed := [name for name, process in processes.items() if process.returncode]:
        raise RuntimeError(f"{', '.join(failed)} failed, so the figures mean nothing")
