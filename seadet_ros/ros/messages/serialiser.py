"""Writes nested dictionaries as little-endian CDR, through a function compiled for each type.

Building a message object first, as rclpy and rosbags require, costs several times as much.
"""

from collections.abc import Callable, Mapping
from itertools import count
from struct import Struct, calcsize
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype

from seadet_ros.ros.messages.common import octet

_CODES = {
    "bool": "?",
    "byte": "B",
    "char": "B",
    "float32": "f",
    "float64": "d",
    **{f"int{8 * calcsize(code)}": code for code in "bhiq"},
    **{f"uint{8 * calcsize(code)}": code for code in "BHIQ"},
}
"""For each of ROS's types, the code that both struct and NumPy have for it."""
_DEFAULTS = {("geometry_msgs/msg/Quaternion", "w"): 1}
_PREAMBLE = b"\0\1\0\0"
"""It says that the rest is little-endian. Values are aligned to their size, counting from its end."""


def compile_serialiser(
    kind: str, definitions: Mapping[str, Any]
) -> Callable[[dict[str, Any]], bytes]:
    """A field that is left out is zero or empty, and a quaternion is the identity."""
    source = _Source(definitions)
    source.message(kind, "fields")
    source.pack()
    source.line("return bytes(out)")
    exec("\n".join(source.lines), source.scope)
    serialiser: Callable[[dict[str, Any]], bytes] = source.scope["serialise"]
    return serialiser


class _Source:
    """Nested messages are written in line, and each run of numbers is packed by one call."""

    def __init__(self, definitions: Mapping[str, Any]) -> None:
        self._definitions = definitions
        self.lines = ["def serialise(fields):", f" out = bytearray({_PREAMBLE!r})"]
        self.scope: dict[str, Any] = {"NOTHING": {}, "append": _append, "octet": octet}
        self._run: list[tuple[str, str]] = []
        """The code and the expression of each number that is still to be packed."""
        self._depth = 1
        self._names = (f"v{number}" for number in count())

    def line(self, text: str) -> None:
        self.lines.append(" " * self._depth + text)

    def message(self, kind: str, fields: str) -> None:
        for name, (node, detail) in self._definitions[kind][1]:
            if node == Nodetype.NAME:
                self.message(detail, self._assign(f"{fields}.get({name!r}, NOTHING)"))
            elif node == Nodetype.BASE:
                default = "" if detail[0] == "string" else _DEFAULTS.get((kind, name), 0)
                self._value(detail[0], f"{fields}.get({name!r}, {default!r})")
            else:
                item, length = detail
                self._array(item, length, node == Nodetype.ARRAY, fields, name)

    def pack(self) -> None:
        """The padding depends on where the run begins, so it has a layout for each offset."""
        if not self._run:
            return
        codes, values = zip(*self._run, strict=True)
        layouts, self._run = next(self._names), []
        self.scope[layouts] = [_layout(codes, size - len(_PREAMBLE)).pack for size in range(8)]
        self.line(f"out += {layouts}[len(out) & 7]({', '.join(values)})")

    def _assign(self, expression: str) -> str:
        self.line(f"{(name := next(self._names))} = {expression}")
        return name

    def _value(self, kind: str, value: str) -> None:
        if kind == "string":
            text = self._assign(f"{value}.encode() + b'\\0'")
            self._run.append(("I", f"len({text})"))
            self.pack()
            self.line(f"out += {text}")
        else:
            self._run.append((_CODES[kind], f"octet({value})" if kind == "byte" else value))

    def _array(self, item: Any, length: int, is_fixed: bool, fields: str, name: str) -> None:
        node, detail = item
        values = self._assign(f"{fields}.get({name!r}, ())")
        if not is_fixed:
            self._run.append(("I", f"len({values})"))
        self.pack()
        if node == Nodetype.BASE and detail[0] != "string":
            dtype = next(self._names)
            self.scope[dtype] = np.dtype(f"<{_CODES[detail[0]]}")
            if is_fixed:
                self.line(f"append(out, {values}, {dtype}, {length})")
            else:
                self.line(f"if len({values}): append(out, {values}, {dtype}, len({values}))")
            return
        self.line(f"for {(each := next(self._names))} in {values}:")
        self._depth += 1
        if node == Nodetype.NAME:
            self.message(detail, each)
        else:
            self._value("string", each)
        self.pack()
        self._depth -= 1


def _layout(codes: tuple[str, ...], offset: int) -> Struct:
    layout = "<"
    for code in codes:
        padding = -offset % calcsize(code)
        layout, offset = layout + "x" * padding + code, offset + padding + calcsize(code)
    return Struct(layout)


def _append(out: bytearray, values: Any, dtype: np.dtype, length: int) -> None:
    """An array of numbers. With no values, it is all zeros."""
    out += bytes((len(_PREAMBLE) - len(out)) % dtype.itemsize)
    if not len(values):
        out += bytes(length * dtype.itemsize)
        return
    array = np.ascontiguousarray(values, dtype)
    if array.shape != (length,):
        raise ValueError(f"an array of {length} numbers cannot have the shape {array.shape}")
    out += array.data
