"""The functions that one case names."""

from __future__ import annotations

import contextlib
import json
import sys
from typing import Any

from . import fingerprint, frameworks, modules, patches, problems


class Code:
    def __init__(self, spec: dict[str, Any]) -> None:
        """Imports them all."""
        options = spec["python"]
        before = set(sys.modules)
        self.problem: problems.Problem | None = None
        self.shape = {a["name"]: json.loads(a["value"]) for a in options["axes"] if a["is_shape"]}
        if options["problem"]:
            frameworks.seed_all(0)
            self.problem = problems.load(options["problem"], self.shape, options["backward"])
        # The reference's process imports these in the same order, and so draws the same weights.
        trusted = [spec["setup"]["name"], options["check"]]
        trusted += [options["reference"]] if options["imports_reference"] else []
        for name in trusted:
            # A setup's or a check's failure is reported below, and a reference's by its own case.
            with contextlib.suppress(Exception):
                self._import(name)
        patches.remember()
        patches.remember_suite(sys.modules.keys() - before)
        for name in (spec["calls"][0]["name"], spec["setup"]["name"], options["check"]):
            self._import(name)

    def _import(self, name: str) -> None:
        if name:
            # What a module makes at its import must be the same in every process.
            frameworks.seed_all(0)
            self.find(name)

    def digest_of_check(self, name: str) -> str:
        if self.problem and name == "problem:check":
            return fingerprint.digest(self.problem.own_check)
        return fingerprint.digest(self.find(name))

    def find(self, name: str) -> modules.Function:
        if self.problem and name in ("problem:inputs", "problem:reference", "problem:check"):
            return getattr(self.problem, name.partition(":")[2])  # type: ignore[no-any-return]
        return modules.find(name)
