"""A scratch copy of a suite in git, with a daemon of its own, for the benchmarks to drive."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
CLIENT = HERE / "../../build/bin/gpubench"
FLAGGED = ("regressed", "improved")
# Computes and sweeps the caches in bursts, and ends when its parent does.
BUSY = """
import os, random, time
parent, block = os.getppid(), bytearray(64 << 20)
while os.getppid() == parent:
    until = time.monotonic() + random.uniform(0.05, 1)
    work = random.choice([lambda: bytes(block), lambda: sum(range(100_000))])
    while time.monotonic() < until:
        work()
"""

Json = dict[str, Any]


class Run(NamedTuple):
    """What `run` reports, and the wall time for which each group held the device."""

    report: Json
    seconds: dict[str, float]

    def seconds_of(self, case: Json) -> float:
        kernel, _variant, *shape = case["name"].split("/")
        return self.seconds["/".join([kernel, *shape])]


def with_work(source: Path, percent: int) -> str:
    """The source with that much work, in a text that no cache has seen."""
    text = source.read_text().replace("kPercent = 100", f"kPercent = {percent}")
    return f"{text}{'#' if source.suffix == '.py' else '//'} {time.time_ns()}\n"


def verdict_of(case: Json) -> str:
    return str(case["verdict"]).removeprefix("VERDICT_").lower()


def time_of(case: Json) -> Json:
    return next(metric for metric in case["metrics"] if metric["name"] == "time")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


class Checkout:
    def __init__(self, source: Path, folder: Path, client: Path) -> None:
        self.source = source
        self.suite = Path(shutil.copytree(source.parent, folder / "suite"))
        self.client = str(client.resolve())
        self.environment = os.environ | {
            "GPUBENCH_HOME": str(folder / "home"),
            "GPUBENCH_SERVER": "local",
        }
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Baseline"]):
            self.git(*words)

    def git(self, *words: str) -> str:
        git = ["git", "-c", "user.name=calibrate", "-c", "user.email=calibrate@example.invalid"]
        return subprocess.check_output([*git, *words], cwd=self.suite, text=True).strip()

    def ask(self, *words: str) -> bytes:
        command = [self.client, *words]
        return subprocess.check_output(command, cwd=self.suite, env=self.environment)

    def show(self, *words: str) -> list[Json]:
        """The latest run's results, with their samples."""
        return list(json.loads(self.ask("show", "--samples", "--format=json", *words))["results"])

    def run(self, *words: str) -> Run:
        report = self.suite.parent / "report.json"
        command = [self.client, "run", *words, f"--output=json={report}"]
        started: dict[str, float] = {}
        with subprocess.Popen(
            command,
            cwd=self.suite,
            env=self.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as client:
            for line in client.stderr or []:
                if " measuring " in line:
                    started.setdefault(line.split()[-1], time.monotonic())
        if client.returncode != 0:
            sys.exit(f"{' '.join(command)} exited with {client.returncode}.")
        ends = itertools.pairwise([*started.values(), time.monotonic()])
        seconds = {group: end - start for group, (start, end) in zip(started, ends, strict=True)}
        return Run(json.loads(report.read_text()), seconds)

    def compare(self, percent: int, *words: str) -> Run:
        """Measures an edit that does that much work against the commit."""
        (self.suite / self.source.name).write_text(with_work(self.source, percent))
        return self.run("--against=git:HEAD", *words)


@contextlib.contextmanager
def checkout(source: Path, client: Path) -> Iterator[Checkout]:
    """Of the suite that holds `source`."""
    with tempfile.TemporaryDirectory() as folder:
        made = Checkout(source, Path(folder), client)
        try:
            yield made
        finally:
            made.ask("stop")
