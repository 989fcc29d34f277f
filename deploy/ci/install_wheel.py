"""Installs a wheel that has no dependencies: install_wheel.py URL_OR_PATH SHA256 PREFIX

It needs only Python 3.9's standard library, since many runners and images have neither pip nor
venv. PREFIX/bin gets the wheel's commands and no Python, so it can lead PATH without hiding the
job's interpreter. SHA256 may be empty for a path. The exit code is 2 if the wheel cannot be used.
"""

import configparser
import hashlib
import http.client
import io
import shlex
import shutil
import sys
import urllib.request
import zipfile
from pathlib import Path


class Refusal(Exception):
    pass


def read(source: str, checksum: str) -> bytes:
    if source.startswith(("https://", "http://")):
        # A download must have a checksum, since the program in it is given the job's token.
        if not checksum:
            raise Refusal("A URL needs a checksum. Set wheel-sha256 or GPUBENCH_WHEEL_SHA256.")
        with urllib.request.urlopen(source, timeout=60) as answer:
            content: bytes = answer.read()
    else:
        content = Path(source).read_bytes()
    found = hashlib.sha256(content).hexdigest()
    if checksum and found != checksum:
        raise Refusal(f"Its SHA-256 is {found}, and not {checksum}. Check both against SHA256SUMS.")
    return content


def unpack(content: bytes, prefix: Path, packages: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as wheel:
        for member in wheel.infolist():
            path = Path(wheel.extract(member, packages))
            if (member.external_attr >> 16) & 0o111:
                path.chmod(0o755)
    places = {"scripts": prefix / "bin", "data": prefix, "purelib": packages, "platlib": packages}
    for kind, place in places.items():
        for folder in packages.glob(f"*.data/{kind}"):
            shutil.copytree(folder, place, dirs_exist_ok=True, copy_function=shutil.move)


def write_commands(folder: Path, packages: Path) -> None:
    entry_points = configparser.ConfigParser()
    entry_points.read_dict({"console_scripts": {}})
    entry_points.read(packages.glob("*.dist-info/entry_points.txt"))
    folder.mkdir(exist_ok=True)
    for name, target in entry_points["console_scripts"].items():
        module, _, function = target.partition(":")
        # The first entry of sys.path is replaced, since it is the job's working folder.
        code = (
            f"import sys; sys.path[0] = {str(packages)!r}; sys.argv[0] = {str(folder / name)!r}; "
            f"import {module}; sys.exit({module}.{function}())"
        )
        command = shlex.join([sys.executable, "-E", "-c", code])
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    for path in folder.iterdir():
        path.chmod(0o755)


def main(source: str, checksum: str, destination: str) -> int:
    prefix = Path(destination).resolve()
    packages = prefix / "lib/python{}.{}/site-packages".format(*sys.version_info)
    try:
        unpack(read(source.strip(), checksum.strip().lower()), prefix, packages)
        write_commands(prefix / "bin", packages)
    except Refusal as refusal:
        print(f"The wheel was not installed. {refusal}", file=sys.stderr)
    except (OSError, ValueError, http.client.HTTPException, zipfile.BadZipFile) as error:
        print(f"The wheel was not installed: {error}. Check its URL or path.", file=sys.stderr)
    else:
        return 0
    return 2


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
