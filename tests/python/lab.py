"""Test cases with a folder to work in, and with a daemon of their own on loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ["GPUBENCH_BIN_DIR"])
FAKE_DRIVER = BIN.parent / "fake-cuda"
needs_fake_driver = unittest.skipUnless(FAKE_DRIVER.exists(), "There is no CUDA Toolkit.")
needs_cuda_124 = unittest.skipUnless((BIN.parent / "cuda-12.4").exists(), "There is no CUDA 12.4.")


NVDISASM = BIN.parent / "nvdisasm/nvidia/cu13/bin/nvdisasm"
needs_nvdisasm = unittest.skipUnless(NVDISASM.exists(), "There is no nvdisasm.")
FRAMEWORKS = BIN.parent / "python/bin"
needs_frameworks = unittest.skipUnless(FRAMEWORKS.exists(), "tests/frameworks.sh has not been run.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Folder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.work = self.folder / "work"
        self.work.mkdir()
        # Not inherited: the tests may themselves be in a CI job.
        self.environment = {
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "HOME": str(self.folder),
            "CUDA_VISIBLE_DEVICES": "",
            "GPUBENCH_LOCK_DIR": str(self.folder),
        }
        self.log = self.folder / "daemon.log"

    def write(self, name, text):
        (self.work / name).parent.mkdir(exist_ok=True)
        (self.work / name).write_text(textwrap.dedent(text).lstrip("\n"))

    def use(self, suite):
        shutil.copytree(CHECKOUT / "tests/e2e/suites" / suite, self.work, dirs_exist_ok=True)

    def commit(self, subject="Next"):
        """Commits all of the working folder, which becomes a repository if it is none."""
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for words in (
            ["init", "-q"],
            ["add", "."],
            [*who, "commit", "--allow-empty", "-qm", subject],
        ):
            self.do(["git", *words])

    def use_system_python(self):
        """Whose NumPy tests/run.sh installs."""
        self.environment["PATH"] = f"{BIN}:{Path(sys.executable).parent}:{os.environ['PATH']}"

    def use_fake_driver(self, **settings):
        self.environment |= {"LD_LIBRARY_PATH": str(FAKE_DRIVER), "CUDA_VISIBLE_DEVICES": "0"}
        self.environment |= settings

    def program(self, name, script):
        """Puts a shell script of that name first on PATH."""
        path = self.folder / "programs" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        self.environment["PATH"] = f"{path.parent}:{self.environment['PATH']}"

    def namespaces(self, *flags):
        """The words that run a command in those, as their root."""
        alone = ["unshare", "--user", "--map-root-user", *flags]
        if self.call([*alone, "true"]).returncode != 0:
            self.skipTest("This machine makes no user namespaces.")
        return alone

    def serve(self, argv):
        """Returns the daemon once it listens."""
        errors = self.enterContext(self.log.open("w"))
        daemon = subprocess.Popen(argv, cwd=self.work, env=self.environment, stderr=errors)
        self.addCleanup(daemon.wait)
        self.addCleanup(daemon.terminate)
        while not (found := re.search(r"listening on (.*)\n", self.log.read_text())):
            self.assertIsNone(daemon.poll(), self.log.read_text())
            time.sleep(0.02)
        self.address = found[1]
        return daemon

    def call(self, argv, **variables):
        environment = self.environment | variables
        return subprocess.run(argv, cwd=self.work, env=environment, capture_output=True, text=True)

    def do(self, argv, **variables):
        done = self.call(argv, **variables)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def until(self, probe):
        deadline = time.monotonic() + 60
        while not (found := probe()):
            if time.monotonic() > deadline:
                logs = sorted(self.folder.rglob("*.log"))
                self.fail("\n".join(f"{log}:\n{log.read_text()[-3000:]}" for log in logs))
            time.sleep(0.05)
        return found

    def table(self, name, **milliseconds):
        rows = "".join(f"{case},{value},ms\n" for case, value in milliseconds.items())
        (self.work / name).write_text("name,value,unit\n" + rows)


class Private(Folder):
    """Its commands start a private daemon."""

    def setUp(self):
        super().setUp()
        self.home = self.folder / "home"
        self.environment["GPUBENCH_HOME"] = str(self.home)
        self.addCleanup(self.call, ["gpubench", "stop"])


class WithPackage(Private):
    """Its Python programs can import gpubench."""

    def setUp(self):
        super().setUp()
        self.use_system_python()
        self.environment["PYTHONPATH"] = str(BIN.parent / "lib/python")
        self.environment["PYTHONDONTWRITEBYTECODE"] = "1"

    def script(self, text, python=sys.executable):
        """Runs a program that has imported the package, and gives what it prints."""
        self.write("script.py", "import gpubench as gb\n" + textwrap.dedent(text))
        return self.do([python, "script.py"])


class Lab(Folder):
    def setUp(self):
        super().setUp()
        self.serve(["gpubenchd", "--data=../data", "--listen=127.0.0.1:0", "--insecure-no-sandbox"])
        socket = f"--server=unix:{self.folder}/data/gpubench.sock"
        line = self.do(["gpubench", "admin", "token", "create", "ci", "--role=run", socket])
        self.token = re.search(r"gpb_\w+", line)[0]

    def ask(self, *words):
        argv = ["gpubench", *words, "--format", "json"]
        return json.loads(self.do(argv, GPUBENCH_SERVER=self.address, GPUBENCH_TOKEN=self.token))

    def runs(self):
        return self.ask("runs", "--limit=100")["runs"]
