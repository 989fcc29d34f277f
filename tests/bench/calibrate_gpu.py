#!/usr/bin/env python3
"""Counts false and missed verdicts on a GPU, and measures what the method assumes of one.

Needs a build in build/ and git. docs/verdicts.md describes the method.
"""

import argparse
import collections
import itertools
import math
import statistics
from pathlib import Path

from checkout import (
    CLIENT,
    FLAGGED,
    HERE,
    Checkout,
    Json,
    checkout,
    print_header,
    print_row,
    time_of,
    verdict_of,
)

GPU = "--device=cuda:0"


def centred_log_ratios(current: Json, baseline: Json) -> list[float]:
    rounds = zip(time_of(current)["rounds"], time_of(baseline)["rounds"], strict=True)
    ratios = [math.log(new / old) for new, old in rounds]
    return [ratio - statistics.fmean(ratios) for ratio in ratios]


def autocorrelation(series: list[list[float]]) -> float:
    """Of neighbours. Centring each series of n takes 1 / n off, which is put back."""
    neighbours = sum(a * b for values in series for a, b in itertools.pairwise(values))
    squares = sum(value**2 for values in series for value in values)
    return neighbours / squares + 1 / statistics.fmean(map(len, series)) if squares else math.nan


def holds_zero(case: Json) -> bool:
    interval = time_of(case)["interval"]
    return bool(interval["low"] <= 0 <= interval["high"])


def verdicts(suite: Checkout, options: argparse.Namespace) -> None:
    same, planted = collections.defaultdict(list), collections.defaultdict(list)
    rounds, seconds = collections.defaultdict(list), collections.defaultdict(list)
    false_runs = 0
    for _ in range(options.runs):
        run = suite.compare(100, GPU, "hash,copy")
        false_runs += any(verdict_of(case) in FLAGGED for case in run.report["cases"])
        for case in run.report["cases"]:
            same[case["name"]].append(case)
            seconds[case["name"]].append(run.seconds_of(case))
        for current, baseline in zip(suite.show(), suite.show("--baseline-side"), strict=True):
            rounds[current["name"]].append(centred_log_ratios(current, baseline))
    print(f"\nUnchanged runs with a false verdict: {false_runs} of {options.runs}", flush=True)
    for _ in range(options.planted_runs):
        for case in suite.compare(102, GPU, "hash,copy").report["cases"]:
            planted[case["name"]].append(case)

    print_header(
        "Case",
        "Time",
        "Unchanged: inconclusive",
        "interval held zero",
        "largest change",
        "rounds' autocorrelation",
        "wall time",
        "+2%: found",
        "read as",
    )
    for name, cases in sorted(same.items()):
        found = sum(verdict_of(case) == "regressed" for case in planted[name])
        print_row(
            name,
            f"{statistics.median(time_of(case)['current'] for case in cases) * 1e6:.1f} µs",
            sum(verdict_of(case) == "inconclusive" for case in cases),
            f"{sum(map(holds_zero, cases))} of {len(cases)}",
            f"{max(abs(time_of(case)['change']) for case in cases):.2%}",
            f"{autocorrelation(rounds[name]):+.2f}",
            f"{statistics.median(seconds[name]):.2f} s",
            f"{found} of {len(planted[name])}",
            f"{statistics.median(time_of(case)['change'] for case in planted[name]):+.2%}",
        )


def floor(suite: Checkout, _options: argparse.Namespace) -> None:
    """How far apart two loads of one short kernel read."""
    steps = ",".join(str(100 + i) for i in range(30))
    cases = suite.compare(100, GPU, "hash", f"--axis=steps={steps}").report["cases"]
    deltas = [abs(time_of(case)["delta"]) * 1e9 for case in cases]
    print_header("Unchanged pairs", "Time", "Median difference", "Largest")
    print_row(
        len(cases),
        f"{statistics.median(time_of(case)['current'] for case in cases) * 1e6:.1f} µs",
        f"{statistics.median(deltas):.0f} ns",
        f"{max(deltas):.0f} ns",
    )


def heat(suite: Checkout, _options: argparse.Namespace) -> None:
    """Whether a variant that draws much power slows the one that it takes turns with."""
    print_header("Measured", "Case", "Time", "Clock", "Throttled by", "Unchanged reads as")
    for variants in ("hash", "hash,heater"):
        diff = suite.compare(100, GPU, "heat", f"--variant={variants}").report["cases"]
        for case in suite.show():
            pair = next(pair for pair in diff if pair["name"] == case["name"])
            print_row(
                variants,
                case["name"],
                f"{time_of(case)['value'] * 1e6:.1f} µs",
                f"{case['conditions']['clockHz'] / 1e6:.0f} MHz",
                ", ".join(case["conditions"]["throttleReasons"]),
                f"{verdict_of(pair)}, {time_of(pair)['change']:+.2%}",
            )


def main() -> None:
    parts = {part.__name__: part for part in (floor, heat, verdicts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=list(parts), action="append", help="default: all")
    parser.add_argument("--runs", type=int, default=100, help="of unchanged code, 5 cases each")
    parser.add_argument("--planted-runs", type=int, default=20, help="with 2%% more work")
    parser.add_argument("--client", type=Path, default=CLIENT)
    options = parser.parse_args()
    with checkout(HERE / "../gpu/suites/work/work.cu", options.client) as suite:
        for name in options.part or parts:
            parts[name](suite, options)


if __name__ == "__main__":
    main()
