"""Fails on an include that the table of folders in docs/architecture.md does not allow."""

import graphlib
import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent


def read_arrows(page):
    """For each folder of the table, those that its last column names."""
    rows = re.findall(r"^\| `([\w/]+)/` \|.*\|([^|]*)\|$", page, re.MULTILINE)
    by_name = {folder.removeprefix("server/"): folder for folder, _ in rows}
    return {
        folder: {by_name[name] for name in re.findall(r"`([\w/]+)`", uses)} for folder, uses in rows
    }


def faults_of(path, text, arrows):
    def folder_of(file):
        return next((folder for folder in arrows if file.startswith(folder + "/")), None)

    own = folder_of(path)
    if own is None:
        yield f"{path}: its folder is not in the table of docs/architecture.md."
        return
    allowed = {own, "proto/common", *arrows[own]}
    if own.startswith("server/"):
        allowed.add("server/common")
    for header in re.findall(r'^#include "((?:client|proto|server|storage|tests)/.*)"', text, re.M):
        if folder_of(header) not in allowed:
            yield f"{path}: docs/architecture.md does not let {own} include {header}."
    is_the_wrapper = path == "proto/common/mutex.h"
    if "std::mutex" in text and not is_the_wrapper:
        yield f"{path}: use Mutex from proto/common/mutex.h, whose use clang checks."


def main():
    arrows = read_arrows((CHECKOUT / "docs/architecture.md").read_text())
    graphlib.TopologicalSorter(arrows).prepare()
    tops = ["client", "proto", "server", "storage"]
    patterns = [f"{top}/*.{suffix}" for top in tops for suffix in ("h", "cc")]
    listed = subprocess.check_output(["git", "ls-files", *patterns], cwd=CHECKOUT, text=True)
    faults = [
        fault
        for path in listed.splitlines()
        for fault in faults_of(path, (CHECKOUT / path).read_text(), arrows)
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
