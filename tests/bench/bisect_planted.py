#!/usr/bin/env python3
"""Counts how often `gpubench bisect` pins a planted slowdown, beside a busy process.

Needs a build in build/. docs/regressions.md describes the method.
"""

import argparse
import collections
import json
import random
import statistics
import subprocess
import sys
import time

from checkout import BUSY, CLIENT, HERE, Checkout, checkout, print_header, print_row

SOURCE = HERE / "suite/work.cc"
COMMITS = 64
UNBUILDABLE = 5


def plant(suite: Checkout, percent: int, chance: random.Random) -> str:
    """Makes the commits, and gives the culprit. It and its parent build, so it can be pinned."""
    culprit = chance.randint(1, COMMITS)
    others = [n for n in range(1, COMMITS) if n not in (culprit - 1, culprit)]
    unbuildable = chance.sample(others, UNBUILDABLE)
    for number in range(1, COMMITS + 1):
        # Every commit has other machine code, so that no step is spared its measurement.
        text = SOURCE.read_text().replace("state = 1", f"state = {number + 1}")
        if number >= culprit:
            text = text.replace("kPercent = 100", f"kPercent = {100 + percent}")
        (suite.suite / SOURCE.name).write_text(text + ("oops" if number in unbuildable else ""))
        suite.git("commit", "-qam", f"Commit {number}")
    return suite.git("rev-parse", f"HEAD~{COMMITS - culprit}")


def try_once(percent: int, seed: int) -> tuple[str, int, float]:
    """The outcome, the number of steps, and the seconds that they took."""
    with checkout(SOURCE, CLIENT) as suite:
        culprit = plant(suite, percent, random.Random(seed))
        words = [f"HEAD~{COMMITS}", "--device=cpu", "--axis=n=50000", "--format=json"]
        start = time.monotonic()
        done = subprocess.run(
            [suite.client, "bisect", *words],
            cwd=suite.suite,
            env=suite.environment,
            capture_output=True,
            check=False,
        )
        seconds = time.monotonic() - start
    found = json.loads(done.stdout)
    pinned = {one["commit"]["commit"] for one in found["culprits"] if not one["doubt"]}
    outcome = "wrong" if pinned - {culprit} else "right" if pinned else "none"
    return outcome, len(found["steps"]), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=20)
    parser.add_argument("--percent", type=int, default=3)
    options = parser.parse_args()
    busy = subprocess.Popen([sys.executable, "-c", BUSY])
    try:
        tries = [try_once(options.percent, seed) for seed in range(options.tries)]
    finally:
        busy.kill()
        busy.wait()
    outcomes, steps, seconds = zip(*tries, strict=True)
    counts = collections.Counter(outcomes)
    print_header("Right commit", "A wrong one", "None", "Median steps", "Median time", "Longest")
    print_row(
        *[counts[outcome] for outcome in ("right", "wrong", "none")],
        statistics.median(steps),
        f"{statistics.median(seconds):.0f} s",
        f"{max(seconds):.0f} s",
    )


if __name__ == "__main__":
    main()
