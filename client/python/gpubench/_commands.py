"""The commands of the same names.

Each keyword is the flag of that name: `max_time="200ms"`, `variant=["a", "b"]`, `strict=True`,
`axis={"cols": [256, 1024]}`. A number is seconds for `max_time`, and a fraction for `threshold` and
`precision`. They raise Error where the command would exit with 2 or 3.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

from . import _client
from ._results import Diff, History, Results

# The flags that also bear on a report of what was found.
_OF_REPORTS = ("--server", "--threshold", "--gate", "--strict", "--fail-on")


def cases_of(answer: _client.Answer, words: Sequence[str]) -> Results | Diff:
    """`words` are the command's flags."""
    report = [word for word in words if word.partition("=")[0] in _OF_REPORTS]
    if "summary" in answer.message:
        return Diff(answer, report)
    if "results" in answer.message:
        return Results(answer, report)
    raise _client.Error(f"That gives no results:\n{answer.table}".strip())


def run(
    suite: str | os.PathLike[str] | None = None, *kernels: str, **flags: object
) -> Results | Diff:
    """Builds, checks and times a suite's kernels. With `against`, it gives a Diff."""
    words = _client.flag_words({"suite": suite, **flags})
    return cases_of(_client.call("run", words, kernels), words)


def diff(
    baseline: str | int = "previous", current: str | int | None = None, **flags: object
) -> Diff:
    """Compares two stored runs: by default, your latest with the one before it."""
    words = _client.flag_words(flags)
    runs = [baseline, current] if current else [baseline]
    found = cases_of(_client.call("diff", words, runs), words)
    assert isinstance(found, Diff)
    return found


def history(case: str, **flags: object) -> History:
    return History(_client.call("history", _client.flag_words(flags), [case]))


def post(*files: str | os.PathLike[str], **flags: object) -> Results | Diff | None:
    """Stores result files as a run. Gives None for an export, and while shards are missing."""
    words = _client.flag_words(flags)
    answer = _client.call("post", words, files)
    return cases_of(answer, words) if {"summary", "results"} & set(answer.message) else None
