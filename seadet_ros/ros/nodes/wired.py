"""A stage as a node, wired as `pipeline.py` says."""

from collections.abc import Iterable
from typing import Any

from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.pipeline import STAGES
from seadet_ros.ros.messages.topics import Topic
from seadet_ros.ros.nodes.backlog import Backlog
from seadet_ros.ros.nodes.base import BaseNode, Handler
from seadet_ros.ros.nodes.parameters import declare


class WiredNode(BaseNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        wiring = self._wiring = STAGES[name]
        self.settings: Any = declare(self, wiring.settings, lambda new: self.stage.configure(new))
        self.stage: Any = wiring.load(self.settings)
        self.stage.warm_up()
        for output in wiring.outputs:
            self.advertise(output, form=self.form_of(output))
        self._tick = self.stage.period_s and self.create_timer(self.stage.period_s, self.tick)
        self.send_all(self.stage.start())
        take: Handler = self._work_on
        if wiring.backlog:
            take = Backlog(self, wiring.backlog, wiring.inputs, take, self.stage.skip).add
        self.listen(self.process, *wiring.context)
        self.listen(take, *wiring.inputs)

    def form_of(self, output: str) -> Topic | None:
        """For an output whose type is not the usual one."""
        return None

    def process(self, value: Any) -> None:
        self.send_all(self.stage.process(value, self.now_ns()))

    def tick(self) -> None:
        with self.surviving("deciding"):
            self.send_all(self.stage.tick(self.now_ns()))

    def send_all(self, outputs: Iterable[object]) -> None:
        for output in outputs:
            self.send(output)
        period_ns = round(self.stage.period_s * SECOND_NS)
        if self._tick and abs(period_ns - self._tick.timer_period_ns) > 1:
            self._tick.timer_period_ns = period_ns
            if self._tick.time_until_next_call() > period_ns:
                self._tick.reset()

    def facts(self) -> dict[str, object]:
        return self.stage.facts()

    def problems(self) -> list[str]:
        silences = (each for names in self._wiring.needs for each in self.silent(*names))
        return [*self.stage.problems(), *silences]

    def _work_on(self, value: Any) -> None:
        self.catch_up(*self._wiring.context)
        self.process(value)
