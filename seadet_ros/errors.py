"""The one exception that bad input raises."""


class InputError(ValueError):
    """Input that cannot be used. A command prints the message; a node counts it and carries on."""
