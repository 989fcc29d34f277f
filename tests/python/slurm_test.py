"""Leases from a real Slurm. Its `h100` is the fake driver's, and its `plain` a node's processor."""

import json
import re

from cluster import NODES, Cluster
from lab import BIN, FAKE_DRIVER, Folder, needs_fake_driver

WORKING = "--variant=plain,tuned"
GPUS = """
gpus.h100 = { arch = "sm_90" }
gpus.plain = { arch = "cpu" }
"""
HELD_SUITE = """
[kernel.held]
kind = "host"
source = "held.cc"
entry = "held"
axes = {{ n = {shapes} }}
args = [{{ name = "y", type = "i32", shape = [1], role = "out" }}]
timeout = "200s"
"""
# Says in which job and on which node it is, and waits there until the test lets it go.
HELD_SOURCE = """
#include <unistd.h>
#include <cstdlib>
#include <fstream>
#include <string>
void held(int* y) {
  const std::string root = std::getenv("STATE_ROOT");
  std::ofstream(root + "/in-" + std::getenv("SLURM_JOB_ID") + "-" + std::getenv("SLURMD_NODENAME"));
  while (access((root + "/go").c_str(), F_OK) != 0) usleep(10000);
  *y = 1;
}
"""


class Daemon(Cluster):
    def start(self, settings="", gpus=GPUS, *, shared=False):
        sandbox = f'dependencies = ["{FAKE_DRIVER}"]' if FAKE_DRIVER.exists() else ""
        (self.data / "gpubenchd.toml").write_text(
            f'[sandbox]\n{sandbox}\nenvironment = ["FAKE_CUDA_*"]\n'
            f'[slurm]\npartition = "gpu"\n{settings}\n{gpus}'
        )
        self.environment |= {
            "LD_LIBRARY_PATH": str(FAKE_DRIVER),
            "GPUBENCH_SERVER": f"unix:{self.data}/gpubench.sock",
            # As when the daemon is itself started in a job.
            "SLURM_JOB_ID": "9999",
        }
        listen = ["--listen=127.0.0.1:0"] if shared else []
        self.daemon = self.serve(["gpubenchd", "--data", self.data, *listen])
        del self.environment["SLURM_JOB_ID"]

    def ask(self, *words):
        return json.loads(self.do(["gpubench", *words, "--format=json"]))

    def submit_held(self, shapes=1):
        (self.work / "gpubench.toml").write_text(HELD_SUITE.format(shapes=list(range(shapes))))
        (self.work / "held.cc").write_text(HELD_SOURCE)
        self.do(["gpubench", "run", "--device=plain", "--check-only", "--detach"])

    def arrivals(self, count):
        """The job and the node of each that the held kernel has reached, once there are so many."""
        self.until(lambda: len(list(self.folder.glob("in-*"))) >= count)
        return sorted(file.name.split("-")[1:] for file in self.folder.glob("in-*"))

    def finish(self):
        (self.folder / "go").touch()
        return self.ask("watch", "1")["results"]

    def nodes_of(self, results):
        self.assertEqual({result["status"] for result in results}, {"CASE_STATUS_OK"}, results)
        return sorted(result["conditions"]["device"]["node"] for result in results)


class Slurm(Daemon):
    def test_both_nodes_work_on_one_run_under_the_configured_terms(self):
        self.start('account = "lab"\ntime_limit = "90m"\noptions = ["--comment=ours"]')
        self.submit_held(shapes=2)
        self.assertEqual(sorted(node for _, node in self.arrivals(2)), NODES)
        self.assertEqual(
            self.jobs("%a %l %k %C %m %b"), ["lab 1:30:00 ours 4 16G gres:gpu:plain:1"] * 2
        )
        self.assertRegex(self.do(["gpubench", "status"]), r"plain:\d +node2 .* run 1 ")
        self.assertEqual(self.nodes_of(self.finish()), NODES)
        self.assertRegex(self.do(["gpubench", "show"]), r"n=\d .* node2")
        self.until(lambda: not self.jobs())

    @needs_fake_driver
    def test_a_pair_shares_one_gpu_in_a_sandbox(self):
        self.start(shared=True)
        self.use("gpu")
        [first, *_] = self.ask("run", "--device=h100", WORKING)["results"]
        device = first["conditions"]["device"]
        self.assertRegex(device["uuid"], f"^GPU-0000000{device['node'][-1]}-")
        suite = self.work / "gpubench.toml"
        suite.write_text(suite.read_text().replace("fill_48us", "fill_50us"))
        done = self.call(["gpubench", "run", WORKING, "--against=latest", "--gate"])
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        self.assertIn("regressed", done.stdout)

    def test_commands_and_python_need_no_shared_files(self):
        self.start(shared=True)
        for suite in ["command", "python"]:
            self.use(suite)
            self.assertIn(self.nodes_of(self.ask("run", "--device=plain")["results"])[0], NODES)

    def test_a_kernel_that_crashes_or_hangs_keeps_its_allocation(self):
        self.start("allocations = 1")
        (self.work / "gpubench.toml").write_text(
            '[kernel.bad]\nkind = "host"\nsource = "bad.cc"\nargs = []\ntimeout = "1s"\n'
            'variant.crash.entry = "crash"\nvariant.hang.entry = "hang"\n'
        )
        (self.work / "bad.cc").write_text(
            "#include <cstdio>\n#include <cstdlib>\n#include <unistd.h>\n"
            'void crash() { puts("last words"); abort(); }\nvoid hang() { sleep(1000); }\n'
        )
        self.assertEqual(self.call(["gpubench", "run", "--device=plain"]).returncode, 1)
        crash, hang = self.ask("show", "--logs")["results"]
        self.assertEqual(crash["status"], "CASE_STATUS_CRASHED")
        self.assertIn("last words", crash["log"])
        self.assertEqual(hang["status"], "CASE_STATUS_TIMED_OUT")
        self.assertEqual(self.log.read_text().count("job="), 1)

    def test_a_pending_job_shows_its_reason_and_ends_with_its_run_or_its_daemon(self):
        self.occupy("plain")
        self.start()
        self.submit_held()
        waiting = re.compile(r"waiting for Slurm job \d+ \(Resources\)")
        self.until(lambda: waiting.search(self.do(["gpubench", "status"], COLUMNS="200")))
        self.do(["gpubench", "cancel", "1"])
        self.until(lambda: not self.jobs())
        self.submit_held()
        self.until(lambda: self.jobs() == ["PENDING"])
        self.daemon.kill()
        self.until(lambda: not self.jobs())

    def test_a_running_job_ends_with_its_run_or_its_daemon(self):
        self.start()
        self.submit_held()
        self.arrivals(1)
        self.do(["gpubench", "cancel", "1"])
        self.until(lambda: not self.jobs())
        self.submit_held()
        self.arrivals(2)
        self.daemon.kill()
        self.until(lambda: not self.jobs())
        self.start()
        (self.folder / "go").touch()
        self.nodes_of(self.ask("watch", "2")["results"])

    def test_a_group_runs_again_elsewhere_when_its_node_dies(self):
        self.start('node_timeout = "5s"')
        self.submit_held()
        [[_, dead]] = self.arrivals(1)
        self.nodes[dead].kill()
        self.assertEqual(self.nodes_of(self.finish()), [node for node in NODES if node != dead])

    def test_a_group_runs_again_when_its_job_is_preempted_or_suspended(self):
        self.start()
        self.submit_held()
        self.arrivals(1)
        self.do(["scancel", self.occupy("plain", "--partition=urgent")])
        job, _ = self.arrivals(2)[-1]
        self.do(["scontrol", "suspend", job])
        self.do(["scontrol", "resume", job])
        self.arrivals(3)
        self.assertEqual(len(self.nodes_of(self.finish())), 1)

    def test_a_group_is_tried_only_so_often(self):
        self.start("retries = 1")
        self.submit_held()
        for count in [1, 2]:
            job, _ = self.arrivals(count)[-1]
            self.do(["scancel", "--signal=KILL", job])
        done = self.call(["gpubench", "watch", "1"])
        self.assertEqual(done.returncode, 3)
        self.assertRegex(done.stdout + done.stderr, r"lost its device 2 times\. Slurm job \d+ on")

    @needs_fake_driver
    def test_a_broken_gpu_is_passed_over_and_a_wrong_config_is_named(self):
        (self.folder / "node1").mkdir()
        (self.folder / "node1/broken-0").touch()
        self.start(gpus='gpus.h100 = { arch = "sm_90" }\ngpus.a100 = { arch = "sm_80" }')
        self.use("gpu")
        self.assertEqual(set(self.nodes_of(self.ask("run", WORKING)["results"])), {"node2"})
        refused = self.call(["gpubench", "run", "--device=a100"])
        self.assertEqual(refused.returncode, 3)
        self.assertIn("Slurm refuses the job", refused.stdout + refused.stderr)
        self.daemon.terminate()
        self.daemon.wait()
        (self.folder / "node1/broken-0").unlink()
        self.start(gpus='gpus.h100 = { arch = "sm_80" }')
        wrong = self.call(["gpubench", "run"])
        self.assertEqual(wrong.returncode, 3)
        self.assertIn("slurm.gpus.h100.arch is sm_80", wrong.stdout + wrong.stderr)

    def test_an_excluded_node_is_never_used_even_after_the_other_has_failed(self):
        self.start('exclude = ["node1"]')
        self.submit_held(shapes=2)
        [[job, _]] = self.arrivals(1)
        self.do(["scancel", "--signal=KILL", job])
        self.assertEqual(self.nodes_of(self.finish()), ["node2"] * 2)

    def test_a_node_that_was_avoided_is_used_once_no_other_can_serve(self):
        self.start()
        self.do(["salloc", "--no-shell", "-J", "other", "-w", "node2", "--gres=gpu:plain:1"])
        self.submit_held()
        [[job, _]] = self.arrivals(1)
        self.do(["scancel", "--signal=KILL", job])
        self.until(lambda: self.jobs("%T %x") == ["PENDING node1"])
        self.do(["scontrol", "update", "NodeName=node2", "State=DRAIN", "Reason=test"])
        self.arrivals(2)
        self.assertEqual(self.nodes_of(self.finish()), ["node1"])

    def test_runs_fail_and_leave_no_job_when_no_node_has_gpubench(self):
        self.start('prefix = "/nowhere"\nretries = 1')
        for _ in range(3):
            self.submit_held()
        for run in "123":
            done = self.call(["gpubench", "watch", run])
            self.assertEqual(done.returncode, 3)
            self.assertIn("/nowhere/bin/gpubench-node", done.stdout + done.stderr)
        self.until(lambda: not self.jobs())

    def test_types_share_the_allocations_that_are_allowed(self):
        self.start("allocations = 2", 'gpus.h100 = { arch = "cpu" }\ngpus.plain = { arch = "cpu" }')
        self.occupy("plain")
        for _ in range(3):
            self.submit_held()
        self.until(lambda: self.jobs() == ["PENDING"] * 2)
        (self.folder / "go").touch()
        self.nodes_of(self.ask("run", "--device=h100", "--check-only")["results"])
        self.assertLessEqual(len([job for job in self.jobs() if job != "COMPLETING"]), 2)


class UntypedGpus(Daemon):
    """Its nodes have no RealMemory either."""

    resources = "Gres=gpu:1"
    gres = "Name=gpu File=/dev/null\n"

    def refusal(self, *config):
        self.start(*config)
        done = self.call(["gpubench", "run", "--check-only"])
        self.daemon.terminate()
        self.daemon.wait()
        return " ".join((done.stdout + done.stderr).split())

    def test_the_refusals_lead_to_a_config_that_works(self):
        self.use("sum")
        typed = 'gpus.a = { arch = "cpu" }'
        self.assertIn('set slurm.gpus.a.gres = "gpu:1"', self.refusal('memory = "default"', typed))
        untyped = (
            'gpus.a = { arch = "cpu", gres = "gpu:1", constraint = "new" }\n'
            'gpus.b = { arch = "cpu", gres = "gpu:1", constraint = "old", partition = "urgent" }'
        )
        self.assertIn('set it to "default"', self.refusal("", untyped))
        self.start('memory = "default"', untyped)
        for name, node in [("a", "node2"), ("b", "node1")]:
            results = self.ask("run", "--check-only", f"--device={name}")["results"]
            self.assertEqual(set(self.nodes_of(results)), {node})


class Config(Folder):
    def test_a_wrong_one_is_refused_with_its_cause(self):
        good = "[slurm]\npartition = 'gpu'\n" + GPUS
        for old, new, cause in [
            ("partition = 'gpu'", "", "partition"),
            ("sm_90", "9.0", "Write it like sm_80"),
            ("gpus.h100", 'gpus."gpu:h100"', "give the type alone"),
            ("'gpu'", "'gpu'\noptions = ['--comment', 'a']", "with its value"),
            ("'gpu'", "'gpu'\noptions = ['--exclude=n1']", "the daemon's to set"),
            ("'gpu'", "'gpu'\ntime_limit = '5s'", "60s or more"),
            ('"cpu"', '"cpu", model = "H100"', "another type is also known as"),
            ("", "", "Put Slurm's commands on the daemon's PATH"),
        ]:
            (self.work / "c.toml").write_text(good.replace(old, new))
            done = self.call([BIN / "gpubenchd", "--data=data", "--config=c.toml"], PATH=str(BIN))
            self.assertEqual(done.returncode, 2, done.stderr)
            self.assertIn(cause, done.stderr)
