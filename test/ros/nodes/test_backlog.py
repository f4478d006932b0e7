from contextlib import nullcontext
from types import SimpleNamespace

from seadet_ros.ros.nodes import backlog


def test_what_has_waited_too_long_is_dropped_and_counted_but_never_the_newest(monkeypatch):
    clock, served, skipped, guards = SimpleNamespace(now_s=0.0), [], [], []
    monkeypatch.setattr(backlog, "time", SimpleNamespace(monotonic=lambda: clock.now_s))
    node = SimpleNamespace(
        create_guard_condition=lambda work: SimpleNamespace(trigger=lambda: guards.append(work)),
        catch_up=lambda: None,
        surviving=nullcontext,
        skip=lambda what, _, count: skipped.append((what, count)),
    )

    def serve(item):
        served.append(item)
        clock.now_s += 0.4 * backlog.LONGEST_WAIT_S

    waiting = backlog.Backlog(node, "windows", (), serve, lambda _: 2)
    for item in range(6):
        waiting.add(item)
    while guards:
        guards.pop()()
    assert (served, skipped) == ([0, 1, 2, 5], [("windows", 2)] * 2)
