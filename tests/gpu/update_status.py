#!/usr/bin/env python3
"""Rewrites the status page's rows of the sections that `run.sh --keep RESULTS` ran on a GPU."""

import argparse
import collections
import re
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parent / "../../docs/status.md"
MOST_NAMED = 4

Checks = dict[str, list[str]]


def cell(text: str) -> str:
    return re.sub(r"[\\|*_`<\[]", r"\\\g<0>", text)


def listed(checks: list[str]) -> str:
    more = len(checks) - MOST_NAMED
    return "; ".join(map(cell, checks[:MOST_NAMED])) + (f"; and {more} more" if more > 0 else "")


def row(section: str, device: str, checks: Checks, ended: bool) -> str:
    tried = [f"{cell(device)}: {len(checks['passed'])} passed"]
    for result, words in (("FAILED", "Failed"), ("missed", "Short of the goal")):
        if checks[result]:
            tried.append(f"{words}: {listed(checks[result])}")
    untried = [] if ended else ["The rest of the section, which was cut off"]
    if checks["skipped"]:
        untried.append(listed(checks["skipped"]))
    return f"| GPU tests: `{section}` | {'. '.join(tried)} | {'. '.join(untried)} |"


def updated(page: str, results: Path) -> str:
    name, _, device = (results / "device.txt").read_text().strip().partition(", ")
    if not name.startswith("cuda:") or device.startswith("Fake GPU"):
        sys.exit(f"{results} is not from a GPU, but from {device or 'no device'}.")
    ended = (results / "ended.txt").read_text().split()
    sections: dict[str, Checks] = collections.defaultdict(lambda: collections.defaultdict(list))
    for line in (results / "rows.tsv").read_text().splitlines():
        section, result, check, _detail = line.split("\t")
        sections[section][result].append(check)
    for section, checks in sections.items():
        old = re.search(rf"^\| GPU tests: `{re.escape(section)}` \|.*", page, re.MULTILINE)
        if old is None:
            sys.exit(f"The page has no row for the section {section}. Add one.")
        page = page.replace(old[0], row(section, device, checks, section in ended))
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--page", type=Path, default=PAGE)
    options = parser.parse_args()
    try:
        options.page.write_text(updated(options.page.read_text(), options.results))
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
