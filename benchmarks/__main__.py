"""`make bench`: speed, beside the peers in the same run, and a few trials. Run it on idle cores.

`python -m benchmarks PART...` runs only those parts.
"""

import sys
from importlib import import_module

from benchmarks import trials
from benchmarks.common import Timing, print_table

PARTS = ("radar", "scan", "nmea", "camera", "cueing", "picture", "system", "trials")


def main(parts):
    found = []
    for part in (part for part in parts if part != "trials"):
        for each in import_module(f"benchmarks.{part}_speed").measure():
            print(each, file=sys.stderr)
            found.append(each)
    columns = ("Feature", "Through", "Size", "ms", "Peer, ms", "Times the peer")
    print_table("Speed", columns, [each.row for each in found if isinstance(each, Timing)])
    print("", *(f"- {each}" for each in found if isinstance(each, str)), sep="\n")
    if "trials" in parts:
        trials.main("results/trials", 3)


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
