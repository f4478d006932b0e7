import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from seadet_ros.recordings.bags import create_bag

SEADET = (sys.executable, "-m", "seadet_ros")


class Timing(NamedTuple):
    feature: str
    through: str
    size: str
    ms: float
    peer_ms: float | None = None

    @property
    def row(self):
        peer = [figure(self.peer_ms), figure(self.peer_ms / self.ms)] if self.peer_ms else ["", ""]
        return (*self[:3], figure(self.ms), *peer)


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
    subprocess.run([*SEADET, *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


def replay(readings):
    """The seconds and peak MB of `seadet replay`, on a bag of these times and readings."""
    with TemporaryDirectory() as folder:
        with create_bag(Path(folder, "bag")) as bag:
            for time_ns, reading in readings:
                bag.write(time_ns, reading)
        command, peak = [*SEADET, "replay", f"{folder}/bag", "-o", folder], 0
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, memory_mb(process.pid, "VmHWM"))
                time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return time.perf_counter() - began, peak


def memory_mb(pid, kind):
    """0 once the process has ended."""
    after = Path(f"/proc/{pid}/status").read_text().partition(f"{kind}:")[2]
    return int(after.split()[0]) // 1024 if after else 0


def cpu_s(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def print_table(title, columns, rows):
    print(f"\n{title}\n")
    for row in (columns, ["---"] * len(columns), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
