"""What is wrong with the inputs. The diagnostics, the terminal and `seadet doctor` all give these."""

import json
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

CURRENT = "current finding "
"""In a node's diagnostics, the keys of the findings that hold now begin so."""
_REMEMBERED = 300
"""A warning that has gone is remembered for this many updates."""


class Level(IntEnum):
    """The values are those of a DiagnosticStatus."""

    NOTE = 0
    WARNING = 1
    ERROR = 2


class Finding(NamedTuple):
    key: str
    """The same for as long as the fault lasts, while its figures change."""
    text: str
    level: Level = Level.WARNING
    setting: str = ""
    """The lines of a parameter file that mend it, if any can."""
    section: str = "/**"
    """Of the parameter file, where that line goes."""
    quiet: bool = False
    """It is left out of the terminal, because it is expected or another node says the same."""

    @property
    def headline(self) -> str:
        return f"{self.level.name}: {self}" if self.level else str(self)

    def __str__(self) -> str:
        lines = self.setting.replace("\n", ", ")
        mend = f". In the parameter file:  {self.section}: {{ros__parameters: {{{lines}}}}}"
        return self.text + mend if lines else self.text


class Health(NamedTuple):
    """The headline of each finding that holds now, in one node or in a whole pipeline."""

    source: str
    headlines: list[str]


class FindingLog:
    """Picks out the findings that have just begun, so that each is said once. It is updated every second."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, Level], tuple[Finding, int]] = {}
        """Each, with the number of updates for which it has been gone."""

    def update(self, findings: Iterable[Finding]) -> tuple[list[Finding], list[Finding]]:
        """Returns those that have begun, and the errors that have ended. A recent warning is not new."""
        now = {(each.key, each.level): (each, 0) for each in findings if not each.quiet}
        begun = [each for key, (each, _) in now.items() if key not in self._open]
        gone = {
            key: (each, count + 1) for key, (each, count) in self._open.items() if key not in now
        }
        ended = [each for each, _ in gone.values() if each.level is Level.ERROR]
        self._open = now | {
            k: v for k, v in gone.items() if v[0] not in ended and v[1] < _REMEMBERED
        }
        return begun, ended


def remap_setting(topics: Mapping[str, str]) -> str:
    """For the section `launch`: the boat's own name for each of these topics of ours."""
    return "remap: " + json.dumps([f"{ours}:={theirs}" for ours, theirs in topics.items()])
