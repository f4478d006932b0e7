"""Puts a page together from its parts in `web`. It is one file, and may load nothing from elsewhere."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from seadet_ros.recordings.mounting import EPOCH_NS

_SHARED_SCRIPTS = ("units", "labels", "symbols", "plan", "cameras", "panels", "view")


def render(page: str, **values: Any) -> Iterator[str]:
    """`page` is live or review, each of which has a template and a script of its own."""
    web = files("seadet_ros.console") / "web"
    script = "\n".join((web / f"{name}.js").read_text("utf-8") for name in (*_SHARED_SCRIPTS, page))
    templates = Environment(
        loader=PackageLoader("seadet_ros.console", "web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["base64"] = lambda data: b64encode(data).decode()
    return templates.get_template(f"{page}.html").generate(
        made_up_start_s=EPOCH_NS / 1e9,
        script=script,
        script_hash=sha256(script.encode()).digest(),
        **values,
    )
