"""The one exception that bad input raises, and the exit status after any other."""

BUG_STATUS = 70
"""Of a node that met a bug of ours: EX_SOFTWARE, from sysexits.h."""


class InputError(ValueError):
    """Input that cannot be used. A command prints the message; a node counts it and carries on."""
