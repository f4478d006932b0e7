"""An examination as text for a person, and as a first parameter file."""

from collections.abc import Iterator
from textwrap import indent

from seadet_ros.doctor.examination import Examination, Input
from seadet_ros.findings import Finding, remap_setting
from seadet_ros.intake import stream_of

_HEADINGS = ("input", "taken from", "rate", "age", "frame", "clock")


def table(examination: Examination) -> Iterator[str]:
    off = {f.key.removesuffix(" clock") for f in examination.findings if f.key.endswith(" clock")}
    rows = [_HEADINGS, *(_row(name, each, off) for name, each in examination.inputs.items())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def _row(name: str, heard: Input, off: set[str]) -> tuple[str, ...]:
    rate = f"{heard.rate_hz:.1f} Hz" if heard.last_ns > heard.first_ns else "once"
    age, clock = "-", "-" if name == "/tf_static" else "no stamps"
    if heard.age_s is not None:
        age, clock = (
            f"{heard.age_s:.2f} s",
            "FAULT" if {stream_of(name)[0], "all"} & off else "good",
        )
    frames = ascii(", ".join(heard.frames))[1:-1]
    return name, heard.taken, rate, age, frames or "-", clock


def paragraph(finding: Finding) -> str:
    text = f"{finding.level.name}: {finding.text}."
    if finding.setting:
        text += f" In the parameter file:\n{indent(_yaml(finding), '    ')}"
    return text


def first_file(examination: Examination) -> str:
    """A suggested setting may hold a guess, such as a mounting, so each is written as a comment."""
    names = {
        ours: each.taken
        for ours, each in examination.inputs.items()
        if each.taken != "/" + ours.lstrip("/")
    }
    lines = [
        "# Written by seadet doctor. Pass it as params_file:= or --params-file.",
        "launch:\n  ros__parameters:",
        f"    radar: {examination.radar}",
        *([f"    {remap_setting(names)}"] if names else []),
        "/**:\n  ros__parameters:",
        f"    use_sim_time: {str(examination.use_sim_time).lower()}",
    ]
    for finding in examination.findings:
        if finding.setting and finding.section == "/**":
            text = " ".join(finding.text.split())
            lines += [f"    # Found: {text}.", indent(finding.setting, "    # ")]
    return "\n".join(lines) + "\n"


def _yaml(finding: Finding) -> str:
    return f"{finding.section}:\n  ros__parameters:\n{indent(finding.setting, '    ')}"
