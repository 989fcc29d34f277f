"""A test case with a daemon of its own on loopback, and a folder to work in."""

import json
import os
import re
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ["GPUBENCH_BIN_DIR"])


class Lab(unittest.TestCase):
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
        log = self.folder / "daemon.log"
        daemon = subprocess.Popen(
            [BIN / "gpubenchd", "--data", self.folder / "data", "--listen", "127.0.0.1:0"],
            env=self.environment,
            stderr=self.enterContext(log.open("w")),
        )
        self.addCleanup(daemon.wait)
        self.addCleanup(daemon.terminate)
        while not (found := re.search(r"(127\.0\.0\.1:\d+)\n", log.read_text())):
            self.assertIsNone(daemon.poll(), log.read_text())
            time.sleep(0.02)
        self.address = found[1]

    def call(self, argv, **variables):
        environment = self.environment | variables
        return subprocess.run(argv, cwd=self.work, env=environment, capture_output=True, text=True)

    def do(self, argv, **variables):
        done = self.call(argv, **variables)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def ask(self, *words):
        argv = ["gpubench", *words, "--format", "json"]
        return json.loads(self.do(argv, GPUBENCH_SERVER=self.address))

    def runs(self):
        return self.ask("runs", "--limit=100")["runs"]

    def table(self, name, **milliseconds):
        rows = "".join(f"{case},{value},ms\n" for case, value in milliseconds.items())
        (self.work / name).write_text("name,value,unit\n" + rows)
