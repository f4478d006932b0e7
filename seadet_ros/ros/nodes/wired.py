"""A stage as a node, wired as `pipeline.py` says."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from seadet_ros.findings import Finding, Level, remap_setting
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.pipeline import STAGES
from seadet_ros.ros.messages.topics import SENSORS, TOPICS, Topic, usual_name
from seadet_ros.ros.nodes.backlog import Backlog
from seadet_ros.ros.nodes.base import BaseNode, Handler
from seadet_ros.ros.nodes.parameters import declare

_PATIENCE_NS = 8 * SECOND_NS
"""For a driver that starts after the node."""


class WiredNode(BaseNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.settings: Any = declare(
            self, STAGES[name].settings, lambda new: self.stage.configure(new)
        )
        wiring = self._wiring = STAGES[name].with_cameras(
            getattr(self.settings, "camera_names", ())
        )
        self.stage: Any = wiring.load(self.settings)
        self.stage.warm_up()
        self._intake, self._began_ns = wiring.intake(self.settings), 0
        for output in wiring.outputs:
            self.advertise(output, form=self.form_of(output))
        self._tick = self.stage.period_s and self.create_timer(self.stage.period_s, self.tick)
        self.send_all(self.stage.start())
        take: Handler = self._work_on
        self.backlog: Backlog[Any] | None = None
        if wiring.backlog:
            topics = (*wiring.context, *wiring.inputs)
            self.backlog = Backlog(self, wiring.backlog, topics, self.process, self.stage.skip)
            take = self.backlog.add
        self.listen(self.process, *wiring.context)
        self.listen(take, *wiring.inputs)

    def form_of(self, output: str) -> Topic | None:
        """For an output whose type is not the usual one."""
        return None

    def corrected(self, name: str, value: Any) -> Any:
        """A message that a busy node has kept waiting is not on another clock."""
        waited_ns = 0 if self.get_clock().ros_time_is_active else self.listeners[name].waited_ns
        return self._intake.take(name, value, self.now_ns() - waited_ns)

    def process(self, value: Any) -> None:
        self.send_all(self.stage.process(value, self.now_ns()))

    def tick(self) -> None:
        self.catch_up(*self._wiring.context)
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

    def findings(self) -> list[Finding]:
        self.catch_up(*self._wiring.context)  # A pose that is waiting is not a dead one.
        self._began_ns = self._began_ns or self.now_ns()
        silences = [self._silence(names) for names in self._wiring.needs if self.is_silent(*names)]
        return [*self._intake.findings(), *self.stage.findings(), *silences]

    def _silence(self, names: tuple[str, ...]) -> Finding:
        """Only a sensor's own node raises an error. A boat need have no camera, if none is named."""
        listeners, ours = [self.listeners[name] for name in names], names[0]
        text = f"nothing on {' or '.join(each.topic for each in listeners)}"
        is_sensor = usual_name(ours) in SENSORS
        if any(each.received for each in listeners) and is_sensor:
            return Finding(ours, text, Level.ERROR)
        if not is_sensor or self.now_ns() - self._began_ns < _PATIENCE_NS:
            return Finding(ours, text, quiet=True)
        others = [
            topic
            for topic, types in self.get_topic_names_and_types()
            if TOPICS[ours].type in types and self._is_foreign(topic)
        ]
        is_named = not listeners[0].topic.endswith(ours) or self.count_publishers(
            listeners[0].topic
        )
        level = Level.ERROR if is_named or ours.startswith(("radar", "cameras/")) else Level.WARNING
        closest = get_close_matches(listeners[0].topic, others, n=1, cutoff=0)
        mend = remap_setting({ours: closest[0]}) if closest else ""
        return Finding(ours, text, level, mend, "launch")

    def _is_foreign(self, topic: str) -> bool:
        return bool(self.count_publishers(topic)) and not topic.endswith(tuple(TOPICS))

    def _work_on(self, value: Any) -> None:
        self.catch_up(*self._wiring.context)
        self.process(value)
