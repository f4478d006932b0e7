"""Runs the stages in one process with no ROS, passing values where nodes would pass messages."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import cast

from seadet_ros.cueing.stage import Cueing
from seadet_ros.errors import InputError
from seadet_ros.findings import Finding, FindingLog, Health
from seadet_ros.intake import Intake
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.pipeline import STAGES
from seadet_ros.ros.messages.reading import LATER_PARTS
from seadet_ros.ros.messages.topics import COVERAGE, PLOTS, SENSORS, SWING, TOPICS, usual_name
from seadet_ros.settings.parameters import Parameters
from seadet_ros.stage import Stage

Steps = Iterable[tuple[int, Iterable[object]]]
"""Times in order, each with the readings that arrive then."""

_SOURCES = (*SENSORS, PLOTS, COVERAGE, SWING)


class Pipeline:
    """It runs the stages that these sensor topics feed, and cueing."""

    def __init__(
        self,
        parameters: Parameters,
        topics: Collection[str],
        stand_ins: Mapping[str, Stage] | None = None,
    ) -> None:
        self.stages, self._intakes, fed = {}, {}, set(map(usual_name, topics))
        for name, wiring in STAGES.items():
            if name == "cueing" or fed & set(wiring.inputs):
                settings = parameters.of(wiring.settings)
                self.stages[name] = (stand_ins or {}).get(name) or wiring.load(settings)
                self._intakes[name] = wiring.intake(settings)
                fed |= set(wiring.outputs)
        self.skipped: Counter[str] = Counter()
        """Input that could not be used, by cause."""
        self._log, self._reviewed_ns = FindingLog(), 0
        self._ticked_ns = dict.fromkeys(self.stages, 0)
        self._routes: dict[tuple[tuple[str, ...], type], list[tuple[str, str]]] = {}

    @property
    def cueing(self) -> Cueing:
        return cast(Cueing, self.stages["cueing"])

    def run(self, steps: Steps) -> Iterator[tuple[int, object, int]]:
        """Yields each reading, and each output once the stages that listen to it have had it.

        Each finding is yielded too, as it begins, and the health once a second. With each come the time,
        and how long the stages had worked on it.
        """
        for index, (now_ns, readings) in enumerate(steps):
            for name, stage in self.stages.items() if index == 0 else ():
                yield from (
                    (now_ns, each, 0) for each in self._publish(name, stage.start(), now_ns)
                )
            for reading in readings:
                yield now_ns, reading, 0
                began_ns = time.perf_counter_ns()
                for output in self._deliver(_SOURCES, reading, now_ns):
                    yield now_ns, output, time.perf_counter_ns() - began_ns
            for name, stage in self.stages.items():
                if 0 < 0.99 * stage.period_s * SECOND_NS <= abs(now_ns - self._ticked_ns[name]):
                    self._ticked_ns[name] = now_ns
                    yield from (
                        (now_ns, each, 0)
                        for each in self._publish(name, stage.tick(now_ns), now_ns)
                    )
            if abs(now_ns - self._reviewed_ns) >= SECOND_NS:
                self._reviewed_ns = now_ns
                found = sorted(self.findings(), key=lambda finding: -finding.level)
                yield from ((now_ns, each, 0) for each in self._log.update(found)[0])
                yield now_ns, Health("", [each.headline for each in found]), 0

    def findings(self) -> list[Finding]:
        parts: list[Intake | Stage] = [*self._intakes.values(), *self.stages.values()]
        return [finding for part in parts for finding in part.findings()]

    def _publish(self, name: str, outputs: Iterable[object], now_ns: int) -> Iterator[object]:
        for output in list(outputs):
            caused = list(self._deliver(STAGES[name].outputs, output, now_ns))
            yield output
            yield from caused

    def _deliver(self, topics: tuple[str, ...], value: object, now_ns: int) -> Iterator[object]:
        for name, topic in self._listeners(topics, type(value)):
            if TOPICS[topic].takes(value):
                try:
                    taken = self._intakes[name].take(topic, value, now_ns)
                    yield from self._publish(name, self.stages[name].process(taken, now_ns), now_ns)
                except InputError as error:
                    self.skipped[f"{topic}: {error}"] += 1

    def _listeners(self, topics: tuple[str, ...], kind: type) -> list[tuple[str, str]]:
        """The stages that hear this kind of value, and on which of these topics."""
        if (topics, kind) not in self._routes:
            self._routes[topics, kind] = [
                (name, topic)
                for name in self.stages
                for topic in (*STAGES[name].context, *STAGES[name].inputs)
                if topic in topics and TOPICS[topic].carries is kind and topic not in LATER_PARTS
            ]
        return self._routes[topics, kind]
