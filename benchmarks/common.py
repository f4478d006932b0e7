"""Timing, and the tables that the benchmarks print."""

import os
import statistics
import subprocess
import sys
import time
from bisect import bisect_left
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from seadet_ros.recordings.bags import create_bag

SEADET = (sys.executable, "-m", "seadet_ros")
COLUMNS = (
    *("Feature", "Through", "Size", "ms"),
    *("Start-up, s", "ms after start-up", "Peer, ms", "Times the peer"),
)


class Timing(NamedTuple):
    feature: str
    through: str
    size: str
    ms: float
    peer_ms: float | None = None
    start_up_s: float | None = None
    """What the command takes on next to no input."""
    items: float = 1
    """How many of the feature's items the command shared its start-up among."""

    @classmethod
    def of_command(cls, feature, size, items, took_s, start_up_s, peer_ms=None):
        return cls(feature, "command", size, 1e3 * took_s / items, peer_ms, start_up_s, items)

    @property
    def row(self):
        after_ms = self.start_up_s and max(self.ms - 1e3 * self.start_up_s / self.items, 0)
        ratio = self.peer_ms and self.peer_ms / self.ms
        figures = (self.ms, self.start_up_s, after_ms, self.peer_ms, ratio)
        return (*self[:3], *("" if each is None else figure(each) for each in figures))


def measure_part(part):
    """Its timings and remarks, each of which is shown as it comes."""
    found = []
    for each in import_module(f"benchmarks.{part}_speed").measure():
        print(*getattr(each, "row", [each]), sep=" | ", file=sys.stderr)
        found.append(each)
    return found


def figure(value):
    return f"{float(f'{value:.3g}'):g}"


def seconds(work, repeats=5):
    """The median time of a call, after one to warm up."""
    work()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def command_s(*arguments):
    """How long `seadet` takes, start-up included."""
    began = time.perf_counter()
    subprocess.run([*SEADET, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def writing_s(*arguments, repeats=1):
    """The median time of a command that is given a new place for its output."""
    with TemporaryDirectory() as folder:
        return statistics.median(
            command_s(*arguments, "-o", Path(folder, f"{run}")) for run in range(repeats)
        )


@contextmanager
def bag_of(readings):
    """The path of a bag that holds these times and readings."""
    with TemporaryDirectory() as folder:
        with create_bag(path := Path(folder, "bag")) as bag:
            for time_ns, reading in readings:
                bag.write(time_ns, reading)
        yield path


def replay_s(readings, repeats=1):
    with bag_of(readings) as bag:
        return writing_s("replay", bag, repeats=repeats)


def split_at(readings, time_ns):
    """The times and readings before that time, and the rest."""
    index = bisect_left(readings, time_ns, key=lambda timed: timed[0])
    return readings[:index], readings[index:]


def memory_mb(pid, kind):
    """Such as VmRSS, its peak VmHWM, or Pss. 0 once the process has ended."""
    file = "status" if kind.startswith("Vm") else "smaps_rollup"
    after = Path(f"/proc/{pid}/{file}").read_text().partition(f"\n{kind}:")[2]
    return int(after.split()[0]) // 1024 if after else 0


def cpu_s(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def print_table(title, columns, rows):
    print(f"\n{title}\n")
    for row in (columns, ["---"] * len(columns), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
