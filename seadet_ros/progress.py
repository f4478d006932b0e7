"""How long work tells its caller where it has got to."""

from collections.abc import Callable

OnProgress = Callable[[float, float], None]
"""Called with the work done and the work in all."""
