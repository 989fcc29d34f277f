"""An operator's first hour: init, TLS, login lines, metrics, the service unit and a full disk."""

import contextlib
import os
import re
import shutil
import sqlite3
import ssl
import subprocess
import unittest
import urllib.error
import urllib.request
from pathlib import Path

from lab import BIN, CHECKOUT, Folder, free_port


class Initialised(Folder):
    def setUp(self):
        super().setUp()
        self.data = self.folder / "data"
        self.config = self.data / "gpubenchd.toml"
        self.certificate = self.data / "tls/certificate.pem"
        self.address = f"127.0.0.1:{free_port()}"
        self.web = f"127.0.0.1:{free_port()}"
        self.line = self.do(
            ["gpubenchd", "init", "--data", self.data, "--listen", self.address, "--web", self.web]
        )
        self.token, self.pin = re.search(r"--token (\S+) --ca (\S+)", self.line).groups()

    def start(self):
        self.serve([BIN / "gpubenchd", "--data", self.data, "--insecure-no-sandbox"])

    def status(self, **variables):
        given = {"GPUBENCH_SERVER": self.address, "GPUBENCH_TOKEN": self.token} | variables
        return self.call(["gpubench", "status"], GPUBENCH_PATIENCE="1ms", **given)

    def test_each_login_line_works_as_pasted(self):
        self.start()
        self.assertIn("as admin", self.do(["sh", "-c", self.line]))
        line = self.do(["gpubench", "admin", "token", "create", "ada", "--role", "post"])
        laptop = {"GPUBENCH_HOME": str(self.folder / "laptop")}
        self.assertIn("as ada, with the role post", self.do(["sh", "-c", line], **laptop))
        self.table("r.csv", parse=1)
        self.do(["gpubench", "post", "r.csv"], **laptop)
        self.assertIn("ada", self.do(["gpubench", "runs"]))
        for secret in [self.folder / "laptop/logins.toml", self.data / "tls/key.pem"]:
            self.assertEqual(secret.stat().st_mode & 0o077, 0, secret)
        self.assertIn("not running", self.do(["gpubench", "stop"], **laptop))
        self.assertIn("the private daemon", self.do(["gpubench", "logout"], **laptop))
        self.assertEqual(
            self.call(["gpubench", "runs", "--server", self.address], **laptop).returncode, 3
        )

    def test_a_job_knows_the_server_by_pin_file_or_text(self):
        self.start()
        text = self.certificate.read_text()
        for ca in [
            self.pin,
            self.pin.upper() + "\n",
            str(self.certificate),
            text,
            text.replace("\n", "\r\n"),
        ]:
            done = self.status(GPUBENCH_CA=ca, GPUBENCH_TOKEN=self.token + "\n")
            self.assertEqual(done.returncode, 0, done.stderr)

    def test_no_token_goes_to_a_server_with_another_key(self):
        other = self.folder / "other"
        line = self.do(["gpubenchd", "init", "--data", other, "--listen", self.address])
        self.start()
        for ca in [line.split()[-1], str(other / "tls/certificate.pem"), "system", ""]:
            done = self.status(GPUBENCH_CA=ca, GPUBENCH_TOKEN="gpb_unknown")
            self.assertEqual(done.returncode, 3)
            self.assertIn("Cannot reach", done.stderr)
        self.assertEqual(self.call(["sh", "-c", line]).returncode, 3)
        self.assertNotIn("refused", self.log.read_text())
        self.assertFalse(list(self.folder.rglob("logins.toml")))

    def test_a_second_init_changes_nothing(self):
        before = self.config.read_text(), self.certificate.read_text()
        again = self.call(["gpubenchd", "init", "--data", self.data])
        self.assertEqual((again.returncode, again.stdout), (2, ""))
        self.assertEqual((self.config.read_text(), self.certificate.read_text()), before)

    def test_every_setting_that_the_config_suggests_works_and_serves_metrics(self):
        self.config.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", self.config.read_text()))
        self.start()
        self.assertEqual(self.status(GPUBENCH_CA=self.pin).returncode, 0)
        trusted = urllib.request.HTTPSHandler(
            context=ssl.create_default_context(cafile=self.certificate)
        )
        client = urllib.request.build_opener(urllib.request.ProxyHandler({}), trusted)
        url = f"https://{self.web}/metrics"
        with self.assertRaisesRegex(urllib.error.HTTPError, "401"):
            client.open(url)
        client.addheaders = [("Authorization", f"Bearer {self.token}")]
        metrics = client.open(url).read().decode()
        self.assertIn('gpubench_calls_total{call="GetStatus",code="0"} 1\n', metrics)
        self.assertRegex(metrics, r'gpubench_device_state\{device="cpu",.*state="in_service"} 1\n')

    def test_a_wrong_config_is_refused_with_its_cause(self):
        good = self.config.read_text()
        for old, new, cause in [
            ("# memory =", "memroy =", 'Did you mean "memory"?'),
            ("# queue = 256", "queue = 0", "limits.queue: expected a whole number"),
            ('# runs = "365d"', 'runs = "6m"', "is not an age"),
            ("key.pem", "certificate.pem", "is no key"),
        ]:
            self.config.write_text(good.replace(old, new))
            done = self.call(["gpubenchd", "--data", self.data])
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)


class Host(Folder):
    def test_a_network_needs_tls_unless_the_operator_opts_out(self):
        # In a network of its own, which has no way out.
        alone = self.namespaces("--net")
        daemon = [
            *alone,
            "gpubenchd",
            "--data=data",
            "--listen=0.0.0.0:7420",
            "--idle-exit=1ms",
            "--insecure-no-sandbox",
        ]
        refused = self.call(daemon)
        self.assertEqual(refused.returncode, 2)
        self.assertIn("--insecure-no-tls", refused.stderr)
        self.do([*daemon, "--insecure-no-tls"])

    def test_a_full_disk_gives_a_clear_error_and_a_sound_database(self):
        alone = self.namespaces("--mount")
        (self.work / "data").mkdir()
        (self.work / "c.toml").write_text("limits.disk_reserve = '0MiB'")
        script = (
            "mount -t tmpfs -o size=12m none data && "
            "exec gpubenchd --data data --config c.toml --listen unix:sock"
        )
        daemon = self.serve([*alone, "sh", "-c", script])
        data = Path(f"/proc/{daemon.pid}/root{self.work}/data")
        self.environment["GPUBENCH_SERVER"] = f"unix:{self.work}/sock"
        self.table("r.csv", **{f"case{i}": i + 1 for i in range(5000)})
        self.do(["gpubench", "post", "r.csv"])
        with contextlib.suppress(OSError):
            (data / "filler").write_bytes(os.urandom(12 << 20))
        for _ in range(2):
            full = self.call(["gpubench", "post", "r.csv"])
            self.assertEqual(full.returncode, 3)
            self.assertIn("disk is full", full.stderr)
        self.assertIn("case4999", self.do(["gpubench", "show", "1", "--format=csv"]))
        (data / "filler").unlink()
        self.do(["gpubench", "post", "r.csv"])
        for file in data.glob("gpubench.db*"):
            shutil.copy(file, self.folder)
        with contextlib.closing(sqlite3.connect(self.folder / "gpubench.db")) as copy:
            self.assertEqual(copy.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
            self.assertEqual(copy.execute("SELECT count(*) FROM cases").fetchall(), [(10000,)])

    @unittest.skipUnless(shutil.which("systemd-analyze"), "There is no systemd-analyze.")
    def test_systemd_takes_every_line_of_the_unit(self):
        unit = self.work / "gpubenchd.service"
        text = (CHECKOUT / "deploy/gpubenchd.service").read_text()
        unit.write_text(text.replace("ExecStart=", f"ExecStart={BIN}/"))
        verify = ["systemd-analyze", "verify", "--man=no", unit]
        done = subprocess.run(verify, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        # A key or a value that it ignores is only a warning.
        self.assertNotIn("gpubenchd", done.stderr)
