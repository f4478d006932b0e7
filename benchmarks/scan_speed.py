"""`seadet replay` of real spokes, start-up and tracker included. It needs SEADET_DATA."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import print_table, seconds


def seadet(*arguments):
    subprocess.run(
        [sys.executable, "-m", "seadet_ros", *arguments], check=True, capture_output=True
    )


def times_real_time(spokes):
    with tempfile.TemporaryDirectory() as folder:
        seadet("convert", spokes, "-o", f"{folder}/bag")
        took_s = seconds(lambda: seadet("replay", f"{folder}/bag", "-o", folder, "--replace"), 1)
        return json.loads(Path(folder, "summary.json").read_text())["duration_s"] / took_s


def main():
    if "SEADET_DATA" in os.environ:
        files = sorted(Path(os.environ["SEADET_DATA"], "navico").glob("*.npz"))
        rows = [(f"`{path.stem}`", f"{times_real_time(path):.1f}") for path in files]
        print_table("Scanning radar", ("Recording", "Times real time"), rows)


if __name__ == "__main__":
    main()
