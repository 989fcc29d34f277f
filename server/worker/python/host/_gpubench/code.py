"""The functions that one case names."""

from __future__ import annotations

import json
from typing import Any

from . import fingerprint, frameworks, modules, problems


class Code:
    def __init__(self, spec: dict[str, Any]) -> None:
        """Imports them all."""
        options = spec["python"]
        self.problem: problems.Problem | None = None
        self.shape = {a["name"]: json.loads(a["value"]) for a in options["axes"] if a["is_shape"]}
        if options["problem"]:
            frameworks.seed_all(0)
            self.problem = problems.load(options["problem"], self.shape, options["backward"])
        for name in (spec["calls"][0]["name"], spec["setup"]["name"], options["check"]):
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
