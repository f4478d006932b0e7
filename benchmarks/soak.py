"""`python -m benchmarks.soak [MINUTES]`: each process's memory through a long run over DDS.

The sea is rough and the thresholds are low, so that tracks keep starting and ending.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import SEADET, memory_mb, print_table

SCENARIO = {
    "duration_s": 86_400,
    "sea_state": 5,
    "boat": {"speed_kn": 0},
    "radar": {"cells": 24, "first_range_m": 250},
    "pod": {"width_px": 640, "height_px": 360, "frames_per_s": 4},
    "targets": [{"kind": "vessel", "size_m": 12, "range_m": 300, "echo_db": 12}],
}
SAMPLES = 6


def main(minutes=30):
    with TemporaryDirectory() as folder:
        Path(folder, "soak.yaml").write_text(json.dumps(SCENARIO))
        command = [*SEADET, "run", "--sim", f"{folder}/soak.yaml", "-o", folder]
        command += ["--set", "pfa=0.02", "--set", "evidence_needed=4"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=os.environ | {"ROS_DOMAIN_ID": "89"}, **quiet) as run:
            rows, step = [], float(minutes) / SAMPLES
            for sample in range(1, SAMPLES + 1):
                time.sleep(60 * step)
                pids = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
                rows.append(
                    [f"{sample * step:g}", *(memory_mb(p, "VmRSS") for p in (*pids, run.pid))]
                )
            names = [Path(f"/proc/{pid}/cmdline").read_text().split("\0")[3] for pid in pids]
            run.terminate()
        print_table("Soak, in MB", ("Minute", *names, "recorder"), rows)
        print(Path(folder, "summary.json").read_text())


if __name__ == "__main__":
    main(*sys.argv[1:])
