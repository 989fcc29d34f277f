"""Makes a manylinux_2_28 wheel of one that auditwheel has repaired, with conda's own Python.

    finish_wheel.py REPAIRED_WHEEL OUTPUT_FOLDER

auditwheel leaves libstdc++ to the host, but conda-forge's libraries need a newer one than that tag
promises. This bundles it, holds all else to the tag's policy, and adds the licence notices.
"""

import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

POLICY = "manylinux_2_28"
MAX_BYTES = 60_000_000
CXX_RUNTIME = "libstdc++.so.6"
# The packages whose code is compiled into the programs.
HEADER_ONLY = {"cli11", "cpp-httplib", "libboost-headers", "rapidjson", "tomlplusplus"}
TOOLCHAIN = Path(sys.prefix)


def run(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def binaries(folder: Path) -> Iterator[Path]:
    """The programs and libraries, without the cubins."""
    yield from (folder / "bin").iterdir()
    yield from (folder / "lib/gpubench").iterdir()


def bundle_cxx_runtime(prefix: Path) -> None:
    """Its soname stays, so that it also serves users' kernels and PyTorch, and no process gets two.

    Its file's name has its whole version, by which a Python worker chooses the newest.
    """
    source = (TOOLCHAIN / "lib" / CXX_RUNTIME).resolve()
    run("strip", "--strip-unneeded", "-o", prefix / "lib/gpubench" / source.name, source)
    for program in (prefix / "bin").iterdir():
        run("patchelf", "--replace-needed", CXX_RUNTIME, source.name, program)


def require_policy(prefix: Path) -> None:
    """Exits if a file needs a library or a symbol's version that the tag does not promise."""
    policies = resources.files("auditwheel.policy") / "manylinux-policy.json"
    [policy] = [one for one in json.loads(policies.read_text()) if one["name"] == POLICY]
    promised = policy["symbol_versions"][platform.machine()]
    bundled = {file.name for file in binaries(prefix)} | {CXX_RUNTIME}
    for file in binaries(prefix):
        needed = set(run("patchelf", "--print-needed", file).split()) - bundled
        faults = [n for n in needed - set(policy["lib_whitelist"]) if not n.startswith("ld-linux")]
        with file.open("rb") as stream:
            versions: Any = ELFFile(stream).get_section_by_name(".gnu.version_r")
            for library, names in versions.iter_versions() if versions else []:
                for name in (one.name for one in names if library.name not in bundled):
                    family, _, version = name.partition("_")
                    if version not in promised.get(family, []):
                        faults.append(name)
        if faults:
            sys.exit(f"{file.name} needs {', '.join(faults)}, which {POLICY} does not promise.")


def add_licences(prefix: Path, folder: Path) -> None:
    # auditwheel puts a hash into each name.
    unowned = {
        re.sub(r"-[0-9a-f]{8}(?=\.)", "", file.name) for file in prefix.glob("lib/gpubench/lib*")
    }
    lines = [
        "This wheel holds code of these conda-forge packages, whose recipes name their sources.\n"
    ]
    for record in sorted((TOOLCHAIN / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        own = unowned & {name.removeprefix("lib/") for name in package["files"]}
        if not own and package["name"] not in HEADER_ONLY:
            continue
        unowned -= own
        lines.append(f"{record.stem}: {package['license']}")
        about = Path(package["extracted_package_dir"]) / "info"
        if not about.exists():
            sys.exit(f"{about} is gone from conda's cache. Remove {TOOLCHAIN}, and build again.")
        if (about / "licenses").exists():
            shutil.copytree(about / "licenses", folder / package["name"])
    if unowned:
        sys.exit(f"No package of the toolchain has {', '.join(unowned)}.")
    (folder / "NOTICE").write_text("\n".join(lines) + "\n")


def main(repaired: Path, output: Path) -> None:
    tool = [sys.executable, "-m", "wheel"]
    with tempfile.TemporaryDirectory() as scratch:
        run(*tool, "unpack", "--dest", scratch, repaired)
        [tree] = Path(scratch).iterdir()
        [metadata] = tree.glob("*.dist-info")
        prefix = tree / "gpubench_tools"
        bundle_cxx_runtime(prefix)
        require_policy(prefix)
        add_licences(prefix, metadata / "licenses")
        tag = f"Tag: py3-none-{POLICY}_{platform.machine()}\n"
        (metadata / "WHEEL").write_text(
            re.sub(r"(Tag: .*\n)+", tag, (metadata / "WHEEL").read_text())
        )
        run(*tool, "pack", "--dest-dir", scratch, tree)
        [wheel] = Path(scratch).glob("*.whl")
        size = wheel.stat().st_size
        if size >= MAX_BYTES:
            sys.exit(f"The wheel would have {size} bytes, and may have {MAX_BYTES}.")
        output.mkdir(parents=True)
        print(f"{shutil.move(wheel, output)}: {size} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
