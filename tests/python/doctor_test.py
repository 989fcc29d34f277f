"""`gpubench doctor`, on hosts that are well and on those that are not."""

import json
import sys

from lab import Lab, Private, free_port, needs_fake_driver


def examine(test, code, *flags, **variables):
    """The findings, by subject and level."""
    done = test.call(["gpubench", "doctor", "--format=json", *flags], **variables)
    test.assertEqual(done.returncode, code, done.stdout + done.stderr)
    found = {}
    for one in json.loads(done.stdout)["findings"]:
        key = f"{one['subject']} {one['level'].removeprefix('LEVEL_').lower()}"
        found[key] = f"{found.get(key, '')}{one['found']} $ {one['fix']}\n"
    return found


class ThisHost(Private):
    def setUp(self):
        super().setUp()
        self.use_system_python()
        self.environment["PYTHONPATH"] = str(self.work)
        # A host without a GPU. One whose GPUs are hidden has a problem.
        self.environment["LD_LIBRARY_PATH"] = str(self.folder)
        (self.folder / "libcuda.so.1").write_text("")

    def test_a_laptop_has_no_problem_and_every_subject_is_reported(self):
        found = examine(self, 0)
        subjects = "login daemon driver toolkit compilers python frameworks sandbox data"
        self.assertLessEqual(set(subjects.split()), {key.split()[0] for key in found})
        self.assertIn(sys.executable, found["python ok"])
        self.assertIn("numpy", found["frameworks ok"])
        self.assertIn(str(self.home), found["data ok"])
        self.assertTrue(self.do(["gpubench", "doctor"]).endswith("\nNo problems.\n"))

    def test_a_framework_that_cannot_be_imported_is_a_problem(self):
        (self.work / "helion.py").write_text("raise ImportError('no name in torch._inductor')")
        self.assertRegex(
            examine(self, 1)["frameworks problem"], r"torch._inductor \$ .*--upgrade helion torch"
        )

    def test_a_data_folder_that_cannot_be_made_is_a_problem(self):
        found = examine(self, 1, GPUBENCH_HOME="/dev/null/home")
        self.assertIn("export GPUBENCH_HOME=", found["data problem"])

    @needs_fake_driver
    def test_a_toolkit_and_a_pytorch_must_suit_the_driver(self):
        self.use_fake_driver(FAKE_CUDA_VERSION="12040")
        (self.work / "torch.py").write_text("__version__ = '2.11'\nclass version: cuda = '13.0'")
        found = examine(self, 1, CUDA_HOME="/no/toolkit")
        self.assertIn("for CUDA up to 12.4. cuda:0 is Fake GPU (sm_90)", found["driver ok"])
        self.assertIn("pip install --upgrade nvidia-cuda-nvrtc-cu12", found["toolkit problem"])
        self.assertIn("built for CUDA 13.0", found["frameworks problem"])

    @needs_fake_driver
    def test_a_driver_that_does_not_start_is_a_problem(self):
        self.use_fake_driver(FAKE_CUDA_INIT_ERROR="803")
        self.assertIn("different versions", examine(self, 1)["driver problem"])


class SharedDaemon(Lab):
    def examine(self, code, token):
        return examine(self, code, "--server", self.address, GPUBENCH_TOKEN=token)

    def test_a_wrong_token_and_a_missing_daemon_are_told_apart(self):
        self.assertIn("$ gpubench login", self.examine(1, "gpb_wrong")["login problem"])
        self.address = f"127.0.0.1:{free_port()}"
        self.assertIn("Cannot reach", self.examine(1, self.token)["login problem"])

    def test_only_a_token_that_may_run_code_sees_the_host(self):
        socket = f"--server=unix:{self.folder}/data/gpubench.sock"
        line = self.do(["gpubench", "admin", "token", "create", "viewer", "--role=read", socket])
        found = self.examine(0, line.split("--token ")[1].split()[0])
        self.assertEqual(set(found), {"login ok", "daemon ok", "daemon note"})
        argv = ["gpubench", "doctor", "--server", self.address]
        self.assertRegex(self.call(argv, GPUBENCH_TOKEN=self.token).stdout, r"ok +compilers +g\+\+")
