"""The loop that both fuzzers share. Each case depends only on its number, so it can be rerun."""

import argparse
import logging
import random
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import numpy as np

from seqdiscrim.composition import kernels
from seqdiscrim.formats import scanner

OVERRUN = "index is out of bounds"  # As numba says it. NumPy names the index.


def planted_overruns_are_caught():
    """By scalar and by vector access. The arrays are views, so a miss harms nothing."""
    text = np.frombuffer(bytearray(64) + b">a\n" + b"A" * 99 + b"\n" + bytes(64), np.uint8)
    fields, spare = np.zeros((scanner.N_FIELDS, 1), np.int64), np.zeros(500, np.uint8)
    numbers = np.zeros(8, np.int64)
    overruns = [
        lambda: scanner.scan_records(text[:180], 167, ord(">"), fields),
        lambda: kernels.count_known(spare, numbers[:2], numbers[:2], numbers[4:5]),
    ]
    for overrun in overruns:
        try:
            overrun()
        except IndexError as error:
            assert str(error) == OVERRUN
            continue
        return False
    return True


def main(prepare):
    """`prepare(folder)` gives a function of a random generator, which names a case's outcome."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--cases", type=int, default=10**9)
    parser.add_argument("--seconds", type=float, default=600)
    options = parser.parse_args()
    if not planted_overruns_are_caught():
        parser.exit(2, "bounds are not checked; set NUMBA_BOUNDSCHECK=1\n")
    logging.disable()
    outcomes, failures = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        run_case = prepare(Path(folder))
        deadline = time.monotonic() + options.seconds
        for number in range(options.first, options.first + options.cases):
            try:
                outcomes[run_case(random.Random(number))] += 1
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                failures[place.filename, place.lineno] += 1
                if failures[place.filename, place.lineno] <= 2:
                    print(f"case {number}: {traceback.format_exc(-3)}", flush=True)
            if time.monotonic() > deadline:
                break
    print(f"{dict(sorted(outcomes.items()))}, {failures.total()} failures")
    parser.exit(bool(failures))
