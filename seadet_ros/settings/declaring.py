"""Settings declared once, as dataclass fields with a default, unit, range and help.

Each part of a stage has a settings class of its own, and the stage holds them as groups. As
parameters, the fields of a group go by their own names, and those of several like things by
`things.NAME.field`.
"""

import dataclasses
import difflib
import math
import typing
from array import array
from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypeVar

from seadet_ros.errors import InputError

T = TypeVar("T")
S = TypeVar("S", bound="Settings")

_KINDS = {float: "a number", int: "a whole number", bool: "true or false", str: "text"}


def setting(
    default: T,
    help: str,
    unit: str = "",
    within: tuple[float, float] | None = None,
    choices: tuple[Any, ...] = (),
    live: bool = False,
) -> T:
    """Declare a field. A `live` one may be changed while its node runs."""
    about = {"help": help, "unit": unit, "within": within, "choices": choices, "live": live}
    return dataclasses.field(default=default, metadata=about)


def group(kind: type[S]) -> S:
    return dataclasses.field(default_factory=kind, metadata={"group": kind})


def several(kind: type[S]) -> dict[str, S]:
    """Any number of settings of one kind, such as cameras, each under a name that the user chooses."""
    return dataclasses.field(default_factory=dict, metadata={"several": kind})


def refuse_unknown(names: Collection[Any], known: Collection[str], what: str) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(str(name), known, n=1)
            hint = f"did you mean '{close[0]}'?" if close else f"use one of: {', '.join(known)}"
            raise InputError(f"unknown {what} '{name}'; {hint}")


@dataclasses.dataclass(frozen=True)
class Settings:
    """Checks every field when made, so that a settings object is always valid."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if "help" not in field.metadata:
                continue
            value = _as_type(field.type, getattr(self, field.name), field.name)
            within, choices = field.metadata["within"], field.metadata["choices"]
            if within and not within[0] <= value <= within[1]:
                raise InputError(
                    f"{field.name} must be from {within[0]:g} to {within[1]:g}, not {value:g}"
                )
            if choices and isinstance(value, str):
                value = value.lower()
            if choices and value not in choices:
                raise InputError(
                    f"{field.name} must be one of {', '.join(map(str, choices))}, not {value}"
                )
            object.__setattr__(self, field.name, value)

    @classmethod
    def parameters(cls, among: Collection[str] = ()) -> dict[str, dataclasses.Field[Any]]:
        """The fields, by parameter name. Those of a `several` field are listed for each NAME that
        `among` uses."""
        found: dict[str, dataclasses.Field[Any]] = {}
        for field in dataclasses.fields(cls):
            if kind := field.metadata.get("group"):
                found |= kind.parameters(among)
            elif kind := field.metadata.get("several"):
                for prefix in _prefixes(field.name, among):
                    found |= {prefix + name: each for name, each in kind.parameters().items()}
            else:
                found[field.name] = field
        return found

    @classmethod
    def of(cls: type[S], /, **parameters: Any) -> S:
        refuse_unknown(parameters, cls.parameters(parameters), "parameter")
        values = {}
        for field in dataclasses.fields(cls):
            if kind := field.metadata.get("group"):
                values[field.name] = kind.among(parameters)
            elif kind := field.metadata.get("several"):
                values[field.name] = {
                    prefix.split(".")[1]: kind.among(parameters, prefix)
                    for prefix in _prefixes(field.name, parameters)
                }
            elif field.name in parameters:
                values[field.name] = parameters[field.name]
        return cls(**values)

    @classmethod
    def among(cls: type[S], parameters: Mapping[str, Any], prefix: str = "") -> S:
        """Make the settings from those of `parameters` that belong to this class, and ignore the others."""
        own = (name for name in cls.parameters(parameters) if prefix + name in parameters)
        return cls.of(**{name: parameters[prefix + name] for name in own})

    def values(self, prefix: str = "") -> Iterator[tuple[str, Any]]:
        """Each parameter's name and value."""
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if "group" in field.metadata:
                yield from value.values(prefix)
            elif "several" in field.metadata:
                for name, each in value.items():
                    yield from each.values(f"{field.name}.{name}.")
            else:
                yield prefix + field.name, value

    @classmethod
    def from_mapping(cls: type[S], values: Any) -> S:
        if not isinstance(values, Mapping):
            raise InputError(f"expected 'name: value' lines, not {values!r:.40}")
        refuse_unknown(values, cls.parameters(), "setting")
        return cls(**values)


def _prefixes(things: str, names: Collection[str]) -> list[str]:
    parts = (str(name).split(".") for name in names)
    return sorted(
        {f"{things}.{each[1]}." for each in parts if len(each) == 3 and each[0] == things}
    )


def _as_type(kind: Any, value: Any, name: str) -> Any:
    if typing.get_origin(kind) is tuple:
        if isinstance(value, str | None):  # A command line gives "a, b" or "[a, b]".
            parts = (value or "").strip("[] ").split(",")
            value = [part.strip(" '\"") for part in parts if part.strip()]
        if not isinstance(value, list | tuple | array):
            raise InputError(f"{name} must be a list, not {value!r:.40}")
        return tuple(_as_type(typing.get_args(kind)[0], item, name) for item in value)
    if type(value) is kind:
        return value
    if issubclass(kind, Settings):
        return kind.from_mapping(value)
    if kind is bool and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    if kind in (int, float) and not isinstance(value, bool):
        try:
            number = float(value)  # A command line gives text, and YAML reads 5 as a whole number.
            if kind is float or number.is_integer():
                return kind(number)
        except (TypeError, ValueError, OverflowError):
            pass
    raise InputError(f"{name} must be {_KINDS[kind]}, not {value!r:.40}")


def grouped(values: tuple[float, ...], size: int, name: str) -> list[tuple[float, ...]]:
    """ROS has no lists of lists, so a list of arcs or zones is written flat."""
    if len(values) % size or not all(map(math.isfinite, values)):
        raise InputError(f"{name} must hold finite numbers, {size} at a time, not {list(values)}")
    return [values[start : start + size] for start in range(0, len(values), size)]


def zones(values: tuple[float, ...], name: str) -> list[tuple[float, ...]]:
    """Read a flat list of zones, each of which is two bearings and then two ranges."""
    for *_, inner_m, outer_m in (found := grouped(values, 4, name)):
        if not 0 <= inner_m < outer_m:
            raise InputError(
                f"{name}: the inner range {inner_m:g} must be from 0 to under the outer, {outer_m:g}"
            )
    return found


def allowed_values(field: dataclasses.Field[Any]) -> str:
    """A field's range or choices, with its unit, in words."""
    within, choices, unit = (field.metadata[key] for key in ("within", "choices", "unit"))
    values = f"{within[0]:g} to {within[1]:g}" if within else ", ".join(map(str, choices))
    return f"{values} {unit}".strip()
