"""Runs a recording through the stages, for their findings and for a line on each input."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from statistics import median_low
from typing import Any

from seadet_ros.cueing.watchdog import START_NS
from seadet_ros.doctor.patch import PatchFollower
from seadet_ros.errors import InputError
from seadet_ros.findings import Finding, Level, remap_setting
from seadet_ros.navigation.transforms import SECOND_NS, Motion, Transform
from seadet_ros.progress import OnProgress
from seadet_ros.recordings.bags import Bag
from seadet_ros.ros.messages.topics import COVERAGE, PLOTS, SENSORS, SWING, TOPICS, usual_name
from seadet_ros.settings.parameters import Parameters
from seadet_ros.trials.offline import Pipeline, Steps

_INPUTS = (*SENSORS, PLOTS, COVERAGE, SWING)
_SHOWN_FRAMES = 3
_PASSING = 0.2
"""A topic is at fault if it loses more than this share of its messages. A few go at the start."""


@dataclass
class Input:
    """What came on one of our topics."""

    taken: str
    count: int = 0
    first_ns: int = 0
    last_ns: int = 0
    frames: dict[str, None] = field(default_factory=dict)
    ages_ns: deque[int] = field(default_factory=lambda: deque(maxlen=101))
    thinning: float = 1.0
    """How many came for each that was kept."""

    @property
    def rate_hz(self) -> float:
        return self.thinning * (self.count - 1) * SECOND_NS / max(self.last_ns - self.first_ns, 1)

    @property
    def age_s(self) -> float | None:
        """From stamp to arrival. None if it has no stamps."""
        return median_low(self.ages_ns) / SECOND_NS if self.ages_ns else None

    def add(self, now_ns: int, values: list[Any]) -> None:
        self.count, self.first_ns, self.last_ns = self.count + 1, self.first_ns or now_ns, now_ns
        for value in values:
            value = getattr(value, "beam", value)
            frame = value.child if isinstance(value, Transform) else getattr(value, "frame_id", "")
            if isinstance(value, Motion):
                frame = f"{value.base_frame} in {value.fixed_frame}"
            if frame and len(self.frames) < _SHOWN_FRAMES:
                self.frames[frame] = None
            if getattr(value, "stamp_ns", 0) and not getattr(value, "static", False):
                self.ages_ns.append(now_ns - value.stamp_ns)


@dataclass(frozen=True)
class Examination:
    inputs: dict[str, Input]
    findings: list[Finding]
    radar: str
    """Its kind."""
    notes: list[str]
    """About the recording."""
    use_sim_time: bool = False

    @property
    def faults(self) -> list[Finding]:
        return [each for each in self.findings if each.level > Level.NOTE]


def examine(
    bag: Bag, parameters: Parameters, duration_s: float, on_progress: OnProgress
) -> Examination:
    """The pod is given no command, and no camera model runs. A duration of 0 is the whole bag."""
    parameters.assume(bag.parameters)
    pipeline = Pipeline(parameters, bag.topics, {"camera_detector": PatchFollower()})
    pipeline.cueing.enabled = False
    inputs = {
        name: Input(bag.names[name])
        for usual in _INPUTS
        for name in sorted(bag.topics)
        if usual_name(name) == usual
    }
    length_ns = round(duration_s * SECOND_NS) or bag.duration_ns

    def steps() -> Steps:
        for now_ns, name, data in bag:
            if duration_s and now_ns - bag.start_ns > length_ns:
                return
            if name in inputs:
                try:
                    values = bag.decode(name, data)
                except InputError as error:
                    values = []
                    pipeline.skipped[f"{name}: {error}"] += 1
                inputs[name].add(now_ns, values)
                yield now_ns, values
            on_progress(now_ns - bag.start_ns, length_ns)

    begun = [value for _, value, _ in pipeline.run(steps()) if isinstance(value, Finding)]
    lasting = [each for each in pipeline.findings() if not each.quiet]
    found = {each.key: each for each in (*begun, *lasting) if each.key not in ("operator", "blind")}
    findings = list(found.values())
    # An error would explain the losses.
    if not any(each.level is Level.ERROR for each in findings):
        findings += _losses(pipeline.skipped, inputs)
    if not any(name.startswith(("radar/", "camera/image", "cameras/", "ais")) for name in inputs):
        findings.append(Finding("sensors", "there is no radar and no camera", Level.ERROR))
    if bag.duration_ns <= START_NS:
        findings.append(
            Finding("short", "it is too short to check the pose or the frames", Level.NOTE)
        )
    return Examination(inputs, sorted(findings, key=lambda each: -each.level), bag.radar, bag.notes)


def misnamed(bag: Bag, expected: Mapping[str, str], told: Mapping[str, str]) -> Iterator[Finding]:
    """`expected` is where each of our topics is looked for, in full; `told`, the user's own remappings."""
    mended, texts = dict(told), {}
    for ours, topic in expected.items():
        if (
            usual_name(ours) not in _INPUTS
            or topic in bag.types
            or not (ours in told or ours in bag.topics)
        ):
            continue
        alike = [other for other, kind in bag.types.items() if kind == TOPICS[ours].type]
        closest = get_close_matches(topic, alike, n=1, cutoff=0.6 * (ours not in bag.topics))
        better = next(iter(closest), "") if ours in told else bag.names[ours]
        texts[ours] = f"nothing on {topic}"
        if better:
            texts[ours] += f", but {better} has that type"
            mended[ours] = better
    setting = remap_setting(mended) if mended != told else ""
    for ours, text in texts.items():
        is_mended = mended.get(ours) != told.get(ours)
        yield Finding(ours, text, Level.ERROR, setting if is_mended else "", "launch")


def _losses(skipped: Counter[str], inputs: dict[str, Input]) -> Iterator[Finding]:
    for name, heard in inputs.items():
        causes = Counter({k: n for k, n in skipped.items() if k.startswith(f"{name}: ")})
        if causes.total() > _PASSING * heard.count and "clock fault" not in max(
            causes, key=causes.__getitem__
        ):
            cause = causes.most_common(1)[0][0]
            yield Finding(
                name, f"{causes.total()} of {heard.count} messages were skipped on {cause}"
            )
