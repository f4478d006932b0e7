"""What the cueing node must not forget when it is started again after a crash."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from seadet_ros.errors import InputError
from seadet_ros.outputs import staged


class State(NamedTuple):
    enabled: bool = True
    """False while an operator has the pod."""
    last_id: int = 0
    origin_deg: Sequence[float] | None = None
    """Of the fixed frame, where the pose is worked out from fixes."""


class StateFile:
    """With an empty name, nothing is kept."""

    def __init__(self, name: str) -> None:
        self._path = Path(name).expanduser() if name else None
        self.state = State()
        if self._path and self._path.exists():
            try:
                self.state = State(**json.loads(self._path.read_bytes()))
            except (ValueError, TypeError) as error:
                raise InputError(f"{name} was not written by the cueing node") from error

    def keep(self, state: State) -> None:
        if self._path and state != self.state:
            with staged(self._path) as scratch:
                scratch.write_text(json.dumps(state._asdict()))
            self.state = state
