"""Writes a known plant in random forms, and counts how `pv.read` fares.

    python -m scripts.read_random_exports [CASES] [FIRST_SEED]

A refusal's advice is followed. A case's seed reproduces it. The exit status is 1 if any is misread,
if any advice leads nowhere, or if more than a tenth need an option.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.pv.reading.random_exports import outcome


def main(cases=5000, first=0):
    counts, options = Counter(), Counter()
    for seed in range(first, first + cases):
        with tempfile.TemporaryDirectory() as folder:
            try:
                result, detail = outcome(seed, Path(folder))
            except Exception as error:
                result, detail = "crash", repr(error)
        counts[result] += 1
        if result == "right with options":
            options.update(detail.split(", "))
        elif result != "right":
            print(f"seed {seed}, {result}: {detail.replace(folder, '')}", flush=True)
    print(dict(counts), "with the options", dict(options.most_common()))
    return counts["right"] < 0.9 * cases or counts["right"] + counts["right with options"] < cases


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
