"""The text files that users write: parameters, scenarios, data sets and logs."""

import codecs
import re
from pathlib import Path
from typing import Any

import webencodings
from ruamel.yaml import YAML, YAMLError

from seadet_ros.errors import InputError

MAX_BYTES = 1_000_000


def read_yaml(path: Path) -> dict[str, Any]:
    """YAML 1.2, in which 045 is forty-five, 1e-3 is a number and a repeated key is an error."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes: too large to be settings")
    before, pasted, _ = path.read_bytes().partition(":\N{NO-BREAK SPACE}".encode())
    if pasted and b"#" not in (lines := before.split(b"\n"))[-1]:
        raise InputError(
            f"{path}, line {len(lines)} has a no-break space after the colon: retype it"
        )
    try:
        document = YAML(typ="safe", pure=True).load(path)
    except (YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(f"{path}{where} is not valid YAML: {problem}") from error
    if not isinstance(document, dict):
        raise InputError(f"{path} holds no 'name: value' lines")
    return document


def read_lines(path: Path, encoding: str = "utf-8") -> list[str]:
    """A byte order mark overrules `encoding`."""
    text, _ = webencodings.decode(
        path.read_bytes(), webencodings.Encoding(encoding, codecs.lookup(encoding))
    )
    return [line.strip() for line in re.split(r"\r*\n|\r", text)]
