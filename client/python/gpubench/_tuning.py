"""Searching a variant's tunings."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import _client
from ._results import AxisValue, Results, axes_in


@dataclass(frozen=True)
class Winner:
    kernel: str
    variant: str
    shape: Mapping[str, AxisValue]
    tuning: Mapping[str, AxisValue]
    # Its time in seconds, or the value of `metric`, as it was confirmed.
    value: float
    # On the incumbent, as a fraction, with the bounds of its 95% interval. None if that has won.
    gain: float | None
    low: float | None
    high: float | None
    ties: tuple[Mapping[str, AxisValue], ...]

    @classmethod
    def parse(cls, search: dict[str, Any]) -> Winner:
        winner = search["winner"]
        own, *others = winner["finalists"]
        return cls(
            kernel=search["kernel"],
            variant=search["variant"],
            shape=axes_in(search["shape"]),
            tuning=axes_in(winner["tuning"]),
            value=own["value"],
            gain=winner.get("gain"),
            low=winner.get("gainInterval", {}).get("low"),
            high=winner.get("gainInterval", {}).get("high"),
            ties=tuple(axes_in(other["tuning"]) for other in others if other["ties"]),
        )


class Tuning(Results):
    """Its cases are the trials. It has passed if each search has a winner."""

    def __init__(self, answer: _client.Answer, report: list[str]) -> None:
        trials = _client.call("show", ["--results", *report], [answer.message["id"]])
        super().__init__(_client.Answer(trials.message, answer.table, answer.passed), report)
        self.passed = answer.passed
        self.winners = [Winner.parse(one) for one in answer.message["searches"] if "winner" in one]


def tune(suite: str | os.PathLike[str] | None = None, *kernels: str, **flags: object) -> Tuning:
    """As `gpubench tune`. Each keyword is a flag, as for `run`, and `budget` may be in seconds."""
    words = _client.flag_words({"suite": suite, **flags})
    answer = _client.call("tune", words, kernels)
    if "searches" not in answer.message:
        raise _client.Error(f"That gives no results:\n{answer.table}".strip())
    return Tuning(answer, [word for word in words if word.startswith("--server=")])
