"""What the commands give back. Times are in seconds, and changes are fractions."""

from __future__ import annotations

import contextlib
import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, Union

from . import _client
from ._client import Answer

AxisValue = Union[int, float, bool, str]


def _word(name: str, prefix: str) -> str:
    return name.removeprefix(prefix).lower()


def _axis_value(text: str) -> AxisValue:
    for number in (int, float) if text[-1].isdigit() else ():
        with contextlib.suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text, text)


def axes_in(point: str) -> dict[str, AxisValue]:
    """From a text such as "cols=256,dtype=bf16"."""
    settings = (setting.partition("=") for setting in point.split(","))
    return {name: _axis_value(value) for name, _, value in settings if value}


def _axes(case: dict[str, Any]) -> dict[str, AxisValue]:
    """From the part of its name after its kernel and variant."""
    point = case["name"].removeprefix(f"{case['kernel']}/{case['variant']}/")
    return axes_in(point.rpartition("/")[2])


def _frame(rows: list[dict[str, Any]]) -> Any:
    import pandas

    return pandas.DataFrame(rows)


@dataclass(frozen=True)
class Metric:
    value: float
    unit: str
    # The bounds of its 95% interval, if it has one.
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Case:
    name: str
    kernel: str
    variant: str
    axes: Mapping[str, AxisValue]
    # "ok", "wrong_result", "compile_error", "crashed", "timed_out" or "skipped".
    status: str
    message: str
    warnings: tuple[str, ...]
    metrics: Mapping[str, Metric] = field(repr=False)
    # These are None where the case has no such metric. `low` and `high` bound `time`.
    time: float | None
    low: float | None
    high: float | None
    speedup: float | None
    memory: float | None

    @classmethod
    def parse(cls, case: dict[str, Any]) -> Case:
        metrics = {
            one["name"]: Metric(
                one["value"], one["unit"], *map(one.get("interval", {}).get, ("low", "high"))
            )
            for one in case["metrics"]
        }
        values = {name: metric.value for name, metric in metrics.items()}
        time = metrics.get("time")
        is_reference = time and case["reference"] == case["name"]
        return cls(
            name=case["name"],
            kernel=case["kernel"],
            variant=case["variant"],
            axes=_axes(case),
            status=_word(case["status"], "CASE_STATUS_"),
            message=case["message"],
            warnings=tuple(warning["message"] for warning in case["warnings"]),
            metrics=metrics,
            time=values.get("time"),
            low=time.low if time else None,
            high=time.high if time else None,
            speedup=1.0 if is_reference else values.get("speedup"),
            memory=values.get("memory"),
        )


@dataclass(frozen=True)
class MetricDiff:
    baseline: float | None
    current: float | None
    change: float | None
    # The bounds of the change's 95% interval, if it has one.
    low: float | None
    high: float | None
    unit: str
    verdict: str


@dataclass(frozen=True)
class CaseDiff:
    name: str
    kernel: str
    variant: str
    axes: Mapping[str, AxisValue]
    # Such as "regressed", "unchanged" or "broken".
    verdict: str
    # Of the current side. Empty for a case that was removed.
    status: str
    message: str
    warnings: tuple[str, ...]
    metrics: Mapping[str, MetricDiff] = field(repr=False)
    # Of its time, with the bounds of the 95% interval.
    change: float | None
    low: float | None
    high: float | None

    @classmethod
    def parse(cls, case: dict[str, Any]) -> CaseDiff:
        metrics = {
            one["name"]: MetricDiff(
                baseline=one.get("baseline"),
                current=one.get("current"),
                change=one.get("change"),
                low=one.get("interval", {}).get("low"),
                high=one.get("interval", {}).get("high"),
                unit=one["unit"],
                verdict=_word(one["verdict"], "VERDICT_"),
            )
            for one in case["metrics"]
        }
        time = metrics.get("time")
        return cls(
            name=case["name"],
            kernel=case["kernel"],
            variant=case["variant"],
            axes=_axes(case),
            verdict=_word(case["verdict"], "VERDICT_"),
            status=_word(case["currentStatus"], "CASE_STATUS_").replace("unspecified", ""),
            message=case["message"],
            warnings=tuple(warning["message"] for warning in case["warnings"]),
            metrics=metrics,
            change=time.change if time else None,
            low=time.low if time else None,
            high=time.high if time else None,
        )


_Item = TypeVar("_Item", Case, CaseDiff)


class _Cases(Generic[_Item]):
    """It prints as the command line's table, and shows in a notebook as the HTML report."""

    def __init__(
        self, answer: Answer, cases: list[_Item], run: dict[str, Any], report: list[str]
    ) -> None:
        self.cases: list[_Item] = cases
        self.run_id = int(run["id"])
        self.json = answer.message
        # Other names under which variants are found.
        self.aliases: dict[str, str] = {}
        self._table, self._report = answer.table, report

    def __getitem__(self, name: str) -> _Item:
        """By its whole name, or by its variant's or kernel's if that fits only one."""
        name = self.aliases.get(name, name)
        found = [case for case in self.cases if case.name == name] or [
            case
            for case in self.cases
            if name in (case.variant, case.kernel, f"{case.kernel}/{case.variant}")
        ]
        if len(found) != 1:
            names = ", ".join(case.name for case in (found or self.cases)[:20])
            raise KeyError(f"{name} fits {len(found)} cases. Name one of these: {names}")
        return found[0]

    def __iter__(self) -> Iterator[_Item]:
        return iter(self.cases)

    def __len__(self) -> int:
        return len(self.cases)

    def __repr__(self) -> str:
        return self._table.rstrip()

    def _repr_html_(self) -> str:
        page = _client.call("show", ["--format=html", *self._report], [self.run_id]).table
        style = 'style="width: 100%; height: 32em; border: 0; resize: vertical"'
        return f'<iframe sandbox="allow-scripts" {style} srcdoc="{html.escape(page)}"></iframe>'

    @staticmethod
    def _row(case: _Item, values: dict[str, Any]) -> dict[str, Any]:
        """An axis that has the name of another column gets "axis_" before it."""
        own = {"case": case.name, "kernel": case.kernel, "variant": case.variant}
        axes = {f"axis_{k}" if k in own or k in values else k: v for k, v in case.axes.items()}
        return own | axes | values


class Results(_Cases[Case]):
    def __init__(self, answer: Answer, report: list[str]) -> None:
        cases = list(map(Case.parse, answer.message["results"]))
        super().__init__(answer, cases, answer.message["run"], report)
        # Whether the run finished, and no case failed.
        self.passed = answer.passed and all(case.status in ("ok", "skipped") for case in cases)

    def to_pandas(self) -> Any:
        """A row for each case, with a column for each axis and each metric."""
        rows = []
        for case in self.cases:
            values: dict[str, Any] = {
                "status": case.status,
                "time": case.time,
                "low": case.low,
                "high": case.high,
            }
            values |= {name: metric.value for name, metric in case.metrics.items()}
            rows.append(
                self._row(case, values | {"speedup": case.speedup, "message": case.message})
            )
        return _frame(rows)


class Diff(_Cases[CaseDiff]):
    def __init__(self, answer: Answer, report: list[str]) -> None:
        summary = answer.message["summary"]
        cases = list(map(CaseDiff.parse, answer.message["cases"]))
        # A name may lead to another run by the time that the report is shown.
        pinned = (
            []
            if summary["paired"] or "baseline" not in summary
            else [f"--against={summary['baseline']['id']}"]
        )
        super().__init__(answer, cases, summary["current"], report + pinned)
        # Whether it passes the gate, and if not, why.
        self.passed: bool = summary["gate"]["passed"]
        self.reasons: tuple[str, ...] = tuple(summary["gate"]["reasons"])

    def to_pandas(self) -> Any:
        """A row for each case. Each metric has columns for its two sides and for its change."""
        rows = []
        for case in self.cases:
            values: dict[str, Any] = {"verdict": case.verdict, "status": case.status}
            values |= {"change": case.change, "low": case.low, "high": case.high}
            for name, metric in case.metrics.items():
                values |= {f"baseline_{name}": metric.baseline, name: metric.current}
                values[f"{name}_change"] = metric.change
            rows.append(self._row(case, values | {"message": case.message}))
        return _frame(rows)


@dataclass(frozen=True)
class Point:
    run_id: int
    # As in 2027-01-31T09:30:00Z.
    created: str
    commit: str
    branch: str
    value: float
    low: float | None
    high: float | None
    # These two are set where a lasting change begins.
    change: float | None
    verdict: str | None


class History:
    def __init__(self, answer: Answer) -> None:
        history = answer.message["history"]
        changes = {change["index"]: change for change in history["changes"]}
        self.case: str = history["caseName"]
        self.metric: str = history["metric"]
        self.unit: str = history["unit"]
        # The oldest comes first.
        self.points = [
            Point(
                run_id=int(point["runId"]),
                created=point["created"],
                commit=point.get("git", {}).get("commit", ""),
                branch=point.get("git", {}).get("branch", ""),
                value=point["value"],
                low=point.get("interval", {}).get("low"),
                high=point.get("interval", {}).get("high"),
                change=changes.get(index, {}).get("change"),
                verdict=_word(changes[index]["verdict"], "VERDICT_") if index in changes else None,
            )
            for index, point in enumerate(history["points"])
        ]
        self._table = answer.table

    def __iter__(self) -> Iterator[Point]:
        return iter(self.points)

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return self._table.rstrip()

    def to_pandas(self) -> Any:
        """A row for each run."""
        return _frame([vars(point) for point in self.points])
