"""`make bench`: speed, beside the peers in the same run. Run it on idle cores.

`python -m benchmarks PART...` runs only those parts.
"""

import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.common import COLUMNS, Timing, measure_part, print_table

PARTS = ("radar", "scan", "nmea", "camera", "cueing", "picture", "console", "system")


def main(parts):
    """Each part has a new process, so that no part's libraries or threads slow another."""
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"there is no part {', '.join(unknown)}: choose from {', '.join(PARTS)}")
    found, failed = [], []
    for part in parts:
        began = time.monotonic()
        try:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                found += process.submit(measure_part, part).result()
        except Exception:  # The other parts' figures are still wanted.
            traceback.print_exc()
            failed.append(part)
        print(f"The part {part} took {time.monotonic() - began:.0f} s.", file=sys.stderr)
    print_table("Speed", COLUMNS, [each.row for each in found if isinstance(each, Timing)])
    print("", *(f"- {each}" for each in found if isinstance(each, str)), sep="\n")
    if failed:
        sys.exit(f"these parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
