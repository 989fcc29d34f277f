"""Hosts as users have them: shared homes, proxies, slim images, containers and old compilers."""

import fcntl
import json
import os
import re
import shutil
import signal
import socket
import sys
import threading
import unittest
from pathlib import Path

from lab import BIN, CHECKOUT, Folder, Private, free_port, needs_cuda_124

OTHER_HOST = "another-kernel node7"


class SharedHome(Private):
    """The other host's daemon is played by its `holder` file, as with host-local locks."""

    def setUp(self):
        super().setUp()
        self.data = self.home / "data"
        self.data.mkdir(parents=True)
        self.own_folder = self.home / "hosts" / socket.gethostname()

    def beat(self, count=0):
        (self.data / "holder").write_text(f"{count:012} {OTHER_HOST}\n")

    def live_elsewhere(self):
        done = threading.Event()

        def keep_beating():
            for count in range(1, 2000):
                if done.wait(0.1):
                    return
                self.beat(count)

        self.beat()
        thread = threading.Thread(target=keep_beating)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(done.set)
        return done

    def test_a_second_host_takes_a_folder_of_its_own_and_keeps_to_it(self):
        done = self.live_elsewhere()
        self.assertIn("not running", self.do(["gpubench", "stop"]))
        self.table("r.csv", parse=1)
        posted = self.call(["gpubench", "post", "r.csv"])
        self.assertEqual(posted.returncode, 0, posted.stderr)
        self.assertRegex(posted.stderr, f"node7 is using .*{re.escape(str(self.own_folder))}")
        self.assertFalse((self.data / "gpubench.db").exists())
        done.set()
        self.do(["gpubench", "stop"])
        self.assertIn("parse", self.do(["gpubench", "show", "1"]))

    def test_a_shared_daemon_refuses_the_folder_and_names_the_host(self):
        self.live_elsewhere()
        refused = self.call(["gpubenchd", "--data", self.data])
        self.assertEqual(refused.returncode, 4)
        self.assertIn("on node7", refused.stderr)

    def test_the_folder_of_a_host_that_died_is_taken_over(self):
        self.beat()
        self.do(["gpubench", "status"])
        self.assertFalse(self.own_folder.exists())
        self.assertIn(socket.gethostname(), (self.data / "holder").read_text())

    def test_a_daemon_whose_folder_was_taken_while_it_slept_ends(self):
        daemon = self.serve(["gpubenchd", "--data", self.data])
        daemon.send_signal(signal.SIGSTOP)
        self.live_elsewhere()
        daemon.send_signal(signal.SIGCONT)
        self.assertEqual(daemon.wait(60), 4)

    def test_a_lock_that_nobody_owns_up_to_is_explained_and_the_advice_works(self):
        lock = self.enterContext((self.data / "lock").open("w"))
        fcntl.flock(lock, fcntl.LOCK_EX)
        refused = self.call(["gpubench", "status"])
        self.assertEqual(refused.returncode, 3)
        self.assertIn("NFS", refused.stderr)
        self.do(["sh", "-c", re.search("`(mkdir [^`]*)`", refused.stderr)[1]])
        self.do(["gpubench", "status"])


class Network(Folder):
    def test_a_proxy_is_named_without_its_password_and_the_advice_bypasses_it(self):
        # This spelling of the loopback is not known as one, and so goes to the proxy.
        port = free_port()
        self.serve(["gpubenchd", "--data=d", f"--listen=127.0.0.1:{port}", "--insecure-no-sandbox"])
        status = f"gpubench status --server 127.1:{port}"
        given = {"http_proxy": f"http://ada:secret@127.0.0.1:{free_port()}", "GPUBENCH_CA": "none"}
        said = self.call(["sh", "-c", status], **given).stderr
        self.assertIn("through the proxy that http_proxy names", said)
        self.assertNotIn("secret", said)
        advice = re.search("`(export [^`]*)`", said)[1]
        said = self.call(["sh", "-c", f"{advice}; {status}"], no_proxy="a.invalid", **given).stderr
        self.assertIn("token", said)

    def test_a_pinned_login_needs_no_root_certificates(self):
        alone = self.namespaces("--mount")
        address = f"--listen=127.0.0.1:{free_port()}"
        line = self.do(["gpubenchd", "init", "--data=d", address, f"--web=127.0.0.1:{free_port()}"])
        self.serve(["gpubenchd", "--data=d", "--insecure-no-sandbox"])
        folders = filter(os.path.isdir, ["/etc/ssl", "/etc/pki", "/usr/share/grpc"])
        hide = "".join(f"mount -t tmpfs none {folder} && " for folder in folders)
        self.assertIn("as admin", self.do([*alone, "sh", "-c", hide + line]))


class Container(Folder):
    def test_a_covered_proc_is_named_and_a_whole_one_beside_it_mends_the_sandbox(self):
        alone = self.namespaces("--mount")
        daemon = "gpubenchd --data=d --listen=127.0.0.1:0 --idle-exit=1ms"
        if self.call([*alone, "sh", "-c", daemon]).returncode != 0:
            self.skipTest("This machine makes no sandbox.")
        cover = "mount -t tmpfs none /proc/driver"
        refused = self.call([*alone, "sh", "-c", f"{cover} && {daemon}"])
        self.assertIn("--volume /proc:", refused.stderr)
        (self.work / "whole").mkdir()
        self.do([*alone, "sh", "-c", f"mount --rbind /proc whole && {cover} && {daemon}"])


class Compilers(Private):
    def setUp(self):
        super().setUp()
        shutil.copytree(CHECKOUT / "tests/e2e/suites/gpu", self.work, dirs_exist_ok=True)

    def run_suite(self, *flags, **variables):
        argv = ["gpubench", "run", "--variant=plain", "--check-only", "--format=json", *flags]
        return json.loads(self.do(argv, **variables))

    def test_a_run_says_why_it_is_on_the_cpu_device_unless_that_was_asked_for(self):
        self.assertRegex(self.run_suite()["run"]["notices"][0], "no GPU to run on. .*(NVIDIA|CUDA)")
        self.assertEqual(self.run_suite("--device=cpu")["run"]["notices"], [])

    @unittest.skipIf((BIN.parent / "lib/gpubench/bin/g++").exists(), "The build brings its own.")
    def test_an_old_gxx_is_named_and_no_gate_passes(self):
        self.program("g++", "case $1 in -dump*) echo 8.5.0;; *) exit 1;; esac")
        result = self.run_suite()["results"][0]
        self.assertEqual(result["status"], "CASE_STATUS_SKIPPED")
        self.assertRegex(result["message"], r"g\+\+ 10 or later.* has g\+\+ 8.5.0")
        gated = self.call(["gpubench", "run", "--variant=plain", "--against=1", "--gate"])
        self.assertEqual(gated.returncode, 1, gated.stdout + gated.stderr)

    @needs_cuda_124
    def test_the_wheels_of_each_callers_environment_are_found_for_an_old_driver(self):
        self.use_fake_driver(FAKE_CUDA_VERSION="12040")
        self.environment["PATH"] = f"{BIN}:/usr/bin:/bin"
        self.do(["gpubench", "status"])
        self.do([sys.executable, "-m", "venv", "--without-pip", self.folder / "env"])
        [packages] = self.folder.glob("env/lib/python3.[0-9][0-9]/site-packages")
        (packages / "nvidia").symlink_to(BIN.parent / "cuda-12.4/nvidia")
        if list(Path("/usr/local/cuda").glob("lib*/libnvrtc.so.12")):
            self.skipTest("This host's own toolkit suits that driver.")
        run = self.run_suite(PATH=f"{self.folder}/env/bin:{self.environment['PATH']}")
        for result in run["results"]:
            self.assertEqual(result["status"], "CASE_STATUS_OK", result["message"])
            self.assertEqual(result["conditions"]["compiler"], "nvrtc 12.4")

    @needs_cuda_124
    def test_a_callers_cuda_home_counts_although_the_daemon_is_running(self):
        self.use_fake_driver()
        refused = self.call(["gpubench", "run"], CUDA_HOME="/no/toolkit")
        self.assertIn("/no/toolkit has none", refused.stderr)
        run = self.run_suite(CUDA_HOME=str(BIN.parent / "cuda-12.4/nvidia"))
        self.assertEqual(run["results"][0]["conditions"]["compiler"], "nvrtc 12.4")

    @needs_cuda_124
    def test_no_gate_passes_while_a_case_or_its_reference_may_need_nvcc(self):
        self.use_fake_driver(CUDA_HOME=str(BIN.parent / "cuda-12.4/nvidia"))
        (self.work / "host.cu").write_text(
            "#include <vector>\n__global__ void fill_98us(float* y) { *y = 1; }\n"
        )
        suite = self.work / "gpubench.toml"
        suite.write_text(suite.read_text().replace("plain = {", 'plain = { source = "host.cu",'))
        for number, variant in [(1, "plain"), (3, "tuned")]:
            argv = ["gpubench", "run", f"--variant={variant}", "--axis=n=64"]
            self.call(argv)
            gated = self.call([*argv, f"--against={number}", "--gate"])
            self.assertEqual(gated.returncode, 1, gated.stdout + gated.stderr)
            self.assertIn("the host lacks a compiler", gated.stdout + gated.stderr)

    @needs_cuda_124
    def test_a_toolkit_that_is_too_old_for_the_gpu_refuses_the_run_and_fails_doctor(self):
        self.use_fake_driver(FAKE_CUDA_ARCH="120", CUDA_HOME=str(BIN.parent / "cuda-12.4/nvidia"))
        for command in ["run", "doctor"]:
            said = self.call(["gpubench", command])
            self.assertNotEqual(said.returncode, 0)
            self.assertIn("cannot build for sm_120", " ".join((said.stdout + said.stderr).split()))
