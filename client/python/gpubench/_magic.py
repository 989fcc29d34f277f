"""`%%gpubench [FLAGS]` runs a notebook's cell as a suite file, against its previous version."""

from __future__ import annotations

import ast
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _client, _commands
from ._results import Diff, Results


@dataclass
class _Version:
    text: str
    run_id: int
    # The run of the version before it.
    baseline_id: int | None


# By the names of a cell's kernels, which are what stays when it is edited.
_versions: dict[str, _Version] = {}


def _kernel_names(cell: str) -> list[str]:
    return [
        node.name
        for node in ast.parse(cell).body
        if isinstance(node, ast.FunctionDef)
        and any(
            ast.unparse(one).partition("(")[0].rpartition(".")[2] == "kernel"
            for one in node.decorator_list
        )
    ] or [""]


def run_cell(line: str, cell: str) -> Results | Diff:
    """Takes the flags of `gpubench run`. The cell is a file of its own, which imports `gb`."""
    words = shlex.split(line)
    # In place of the magic's own line, so that messages have the cell's line numbers.
    text = f"import gpubench as gb\n{cell}"
    names = _kernel_names(text)
    last = next((_versions[name] for name in names if name in _versions), None)
    baseline_id = last and (last.baseline_id if last.text == text else last.run_id)
    if baseline_id and not any(word.partition("=")[0] == "--against" for word in words):
        words.append(f"--against={baseline_id}")
    with tempfile.TemporaryDirectory() as folder:
        # The folder gives the project its name.
        file = Path(folder, "notebook", "cell.py")
        file.parent.mkdir()
        file.write_text(text, encoding="utf-8")
        found = _commands.cases_of(_client.call("run", [*words, f"--suite={file}"]), words)
    # A version that fails would leave the next one nothing to be compared with.
    if all(case.status in ("ok", "skipped", "") for case in found) or last is None:
        _versions.update(dict.fromkeys(names, _Version(text, found.run_id, baseline_id or None)))
    return found


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext gpubench` calls this, and so does importing the package in a notebook."""
    shell.register_magic_function(run_cell, "cell", "gpubench")


def register_in_running_shell() -> None:
    ipython = sys.modules.get("IPython")
    if shell := ipython and ipython.get_ipython():
        load_ipython_extension(shell)
