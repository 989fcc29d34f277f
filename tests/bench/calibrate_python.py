#!/usr/bin/env python3
"""Counts false and missed verdicts on Python cases, whose sides have a process each.

Needs a build in build/, and NumPy in python3. docs/python-kernels.md describes the method.
"""

import argparse
import collections
import statistics
from pathlib import Path

from checkout import CLIENT, HERE, checkout, print_header, print_row, verdict_of

VERDICTS = ("regressed", "improved", "unchanged", "inconclusive")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=60, help="of unchanged code, 5 cases each")
    parser.add_argument("--planted-runs", type=int, default=6, help="for each amount of more work")
    parser.add_argument("--threshold", default="3%")
    parser.add_argument("--client", type=Path, default=CLIENT)
    options = parser.parse_args()

    flags = ("--device=cpu", f"--threshold={options.threshold}")
    print_header("Work", "Cases", *VERDICTS, "Median time a case")
    with checkout(HERE / "python_suite/work.py", options.client) as suite:
        for percent in (100, 110, 200):
            count = options.runs if percent == 100 else options.planted_runs
            runs = [suite.compare(percent, *flags) for _ in range(count)]
            cases = [(run, case) for run in runs for case in run.report["cases"]]
            verdicts = collections.Counter(verdict_of(case) for _, case in cases)
            seconds = statistics.median(run.seconds_of(case) for run, case in cases)
            row = [len(cases), *(verdicts[verdict] for verdict in VERDICTS), f"{seconds:.1f} s"]
            print_row(f"+{percent - 100}%", *row)


if __name__ == "__main__":
    main()
