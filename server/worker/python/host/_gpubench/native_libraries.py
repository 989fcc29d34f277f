"""A library that was built beforehand is the same on both sides, whatever its sources say."""

from __future__ import annotations

import importlib.metadata
import json
import os
import sys
from pathlib import Path
from typing import Any

from .faults import Mismatch, root


def _loaded() -> set[Path]:
    """The files whose code is in this process."""
    rows = (line.split(maxsplit=5) for line in Path("/proc/self/maps").read_bytes().splitlines())
    return {Path(os.fsdecode(row[5])) for row in rows if len(row) == 6 and b"x" in row[1]}


def _installed_from(checkout: Path) -> set[Path]:
    """The files of the packages that pip has built from there."""
    files = set()
    for package in importlib.metadata.distributions():
        url = json.loads(package.read_text("direct_url.json") or "{}").get("url", "")
        if f"{url}/".startswith(f"{checkout.as_uri()}/"):
            files |= {Path(file.locate()).resolve() for file in package.files or []}
    return files


def refuse(stale: dict[str, Any], checkout: str, own_folders: list[str]) -> None:
    """Raises Mismatch if one of the project's is loaded. `stale` is a StaleLibraries, and
    `own_folders` are gpubench's. `checkout` is empty if it is not known."""
    loaded = _loaded()
    shared = loaded & {Path(root(), path) for path in stale["files"]}
    if checkout:
        own = [Path(folder).resolve() for folder in own_folders]
        environments = [Path(folder).resolve() for folder in (sys.prefix, sys.base_prefix)]
        installed = _installed_from(Path(checkout))
        for path in loaded:
            is_installed = "site-packages" in path.parts or any(
                map(path.is_relative_to, environments)
            )
            is_projects = path in installed or (path.is_relative_to(checkout) and not is_installed)
            if is_projects and not any(map(path.is_relative_to, own)):
                shared.add(path)
    if shared:
        raise Mismatch(
            f"Both sides would load the same {str(min(shared)).removeprefix(root())}, although "
            f"{stale['changed_source']} has changed. Give the variant a `build` that makes the "
            "library for each side, or build = [] if that source is no part of it."
        )
