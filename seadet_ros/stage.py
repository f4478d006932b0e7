"""What every stage offers to whatever runs it: a node, a replay or a simulation."""

from collections.abc import Iterable
from typing import Any

from seadet_ros.findings import Finding


class Stage:
    """Plain Python on arrays and dataclasses, with no ROS, files or wall clock.

    `pipeline.py` says which topics bring it values, and which carry what it returns.
    """

    period_s = 0.0
    """Between ticks. 0 if it needs none."""

    def warm_up(self) -> None:
        """Do now what would otherwise hold up the first input of a live system."""

    def start(self) -> Iterable[object]:
        """Its outputs before any input."""
        return ()

    def process(self, value: Any, now_ns: int) -> Iterable[object]:
        """Its outputs for one input. Raises InputError for one that it cannot use."""
        raise NotImplementedError

    def tick(self, now_ns: int) -> Iterable[object]:
        return ()

    def skip(self, value: Any) -> int:
        """Pass over an input that has waited too long. Returns how much work is lost with it."""
        return 1

    def configure(self, settings: Any) -> None:
        """Take settings that were changed while it ran, or raise InputError."""

    def findings(self) -> list[Finding]:
        """What is wrong now."""
        return []

    def facts(self) -> dict[str, object]:
        return {}
