"""The daemon when its host fails, and when its callers stall, vanish or lose their tokens."""

import contextlib
import os
import re
import shutil
import socket
import sqlite3
import threading
import urllib.request
from pathlib import Path

import grpc
from generated import generate
from lab import Folder, free_port

TABLE = b"name,value,unit\nparse,1,ms\n"


def setUpModule():
    global pb, stubs
    _, pb, stubs = generate()


class BadDay(Folder):
    def start(self, config="", wrapper=()):
        self.data = self.folder / "data"
        self.data.mkdir(exist_ok=True)
        self.web = free_port()
        (self.data / "gpubenchd.toml").write_text(f"web = '127.0.0.1:{self.web}'\n{config}")
        argv = ["gpubenchd", f"--data={self.data}", "--listen=127.0.0.1:0", "--insecure-no-sandbox"]
        self.process = self.serve([*wrapper, *argv])
        self.environment["GPUBENCH_SERVER"] = f"unix:{self.data}/gpubench.sock"
        self.admin = self.connect(self.environment["GPUBENCH_SERVER"])

    def connect(self, address):
        channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        return stubs.GpuBenchStub(self.enterContext(channel))

    def token(self, name):
        line = self.do(["gpubench", "admin", "token", "create", name, "--role=post"])
        return "Bearer " + re.search(r"gpb_\w+", line)[0]

    def expect(self, code, words, line):
        done = self.call(["gpubench", *line.split()])
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        self.assertIn(words, " ".join((done.stdout + done.stderr).split()))


class TheHostFails(BadDay):
    RUN = "run --check-only --variant=fast"

    def test_a_compiler_that_is_killed_fails_the_run_and_is_not_remembered(self):
        self.use("scale")
        doom = self.folder / "doom"
        compiler = shutil.which("g++")
        self.program(
            "g++",
            f'case "$*" in *fast.cc*) [ ! -e {doom} ] || . {doom} ;; esac\nexec {compiler} "$@"',
        )
        self.start()
        for script, cause in [
            ("kill -9 $$", "killed a compiler"),
            ("kill -9 $PPID", "killed a compiler"),
            (
                "echo 'g++: fatal error: Killed signal terminated program cc1plus'; exit 1",
                "cc1plus",
            ),
            ("echo a >/dev/full; cat $0 >/dev/full; exit 1", "is full"),
        ]:
            doom.write_text(script)
            self.expect(3, cause, self.RUN)
        doom.unlink()
        self.expect(0, "1 ok", self.RUN)

    def test_a_source_that_only_mentions_a_full_disk_is_a_compile_error(self):
        self.use("scale")
        (self.work / "fast.cc").write_text("junk; // No space left on device\n")
        self.start()
        self.expect(1, "compile_error", self.RUN)

    def test_a_disk_that_a_command_finds_full_fails_the_run(self):
        disk = self.folder / "disk"
        disk.mkdir()
        mount = f'mount -t tmpfs -o size=8m none {disk} && TMPDIR={disk} exec "$@"'
        self.start(wrapper=[*self.namespaces("--mount"), "sh", "-c", mount, "sh"])
        # It takes no notice of the failed write.
        script = f"echo name,value,unit; echo a,1,ms; cat /dev/zero >{disk}/fill 2>/dev/null; true"
        (self.work / "gpubench.toml").write_text(
            f"[kernel.k]\nkind = 'command'\nrun = ['sh', '-c', '{script}']"
        )
        self.expect(3, "disk is full", "run")

    def test_a_damaged_file_fails_one_run_and_is_uploaded_afresh(self):
        self.use("scale")
        self.start()
        self.do(["gpubench", "run", "--dry-run"])
        with contextlib.closing(sqlite3.connect(self.data / "gpubench.db")) as db, db:
            db.execute(
                "UPDATE files SET content = ? WHERE content = ?",
                (b"#define SCALE 3\n", b"#define SCALE 2\n"),
            )
        self.expect(3, "is damaged", self.RUN)
        self.expect(0, "1 ok", self.RUN)

    def test_a_read_that_spans_a_prune_fails(self):
        self.start()
        self.table("r.csv", **{f"{'x' * 900}{i}": 1 for i in range(30000)})
        self.do(["gpubench", "post", "r.csv", "--date=2020-01-01", "--format=csv"])
        run = {"ref": "1"}
        # It takes so little at a time that the daemon must wait for it.
        options = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
        channel = self.enterContext(
            grpc.insecure_channel(self.environment["GPUBENCH_SERVER"], options)
        )
        slow = stubs.GpuBenchStub(channel)
        streams = [
            slow.ExportRuns(pb.ExportRunsRequest(runs=[run])),
            slow.WatchRun(pb.WatchRunRequest(run=run)),
        ]
        for stream in streams:
            next(stream)
        page = self.admin.GetRun(pb.GetRunRequest(run=run)).next_page_token
        self.do(["gpubench", "admin", "prune", "--runs=30d"])
        for read in [
            *(lambda s=s: list(s) for s in streams),
            lambda: self.admin.GetRun(pb.GetRunRequest(page_token=page)),
        ]:
            with self.assertRaises(grpc.RpcError) as caught:
                read()
            self.assertEqual(caught.exception.code(), grpc.StatusCode.ABORTED)


class CodeMisbehaves(BadDay):
    def test_a_hang_at_load_or_unload_keeps_to_the_timeout(self):
        suite = "[kernel.k]\nkind = 'host'\nentry = 'f'\ntimeout = '2s'\nargs = []\n"
        for name, member in {"load": "S()", "unload": "~S()"}.items():
            hangs = f"struct S {{ {member} {{ sleep(200); }} }} s;"
            (self.work / f"{name}.cc").write_text(f"#include <unistd.h>\n{hangs}\nvoid f() {{}}\n")
            suite += f"variant.{name}.source = '{name}.cc'\n"
        (self.work / "gpubench.toml").write_text(suite)
        self.start()
        self.expect(1, "Loading it did not finish within 2 s", "run --check-only")
        self.expect(0, "Unloading it did not finish within 2 s", "show")

    def test_a_child_in_a_session_of_its_own_ends_with_its_worker(self):
        pid = self.folder / "pid"
        script = f"setsid sh -c 'echo $$ >{pid}; exec sleep 200' &"
        script += f"until [ -s {pid} ]; do sleep .01; done"
        (self.work / "b.sh").write_text(f"{script}\necho name,value,unit; echo a,1,ms\n")
        (self.work / "gpubench.toml").write_text(
            "[kernel.k]\nkind = 'command'\nrun = ['sh', 'b.sh']"
        )
        self.start()
        self.expect(0, "1 ok", "run")
        self.assertFalse(Path("/proc", pid.read_text().strip()).exists())

    def test_a_command_ends_although_its_workers_supervisor_is_killed(self):
        pid = self.folder / "pid"
        # The supervisor leads the command's group.
        script = f"sleep 200 & echo $! >{pid}; kill -9 $(cut -d' ' -f5 /proc/$$/stat); wait"
        (self.work / "b.sh").write_text(script)
        (self.work / "gpubench.toml").write_text(
            "[kernel.k]\nkind = 'command'\nrun = ['sh', 'b.sh']"
        )
        self.start()
        self.expect(1, "crashed", "run")
        self.until(lambda: not Path("/proc", pid.read_text().strip(), "cwd").exists())


class CallersMisbehave(BadDay):
    def stalled_post(self, token):
        """It has sent all but its end, which follows when the event is set."""
        release = threading.Event()
        self.addCleanup(release.set)

        def pieces():
            yield pb.PostRunRequest(file_name="r.csv", data=TABLE, last=True)
            release.wait()

        post = self.connect(self.address).PostRun.future(
            pieces(), metadata=[("authorization", token)]
        )
        self.until(lambda: "spool-" in "".join(self.descriptors()))
        return post, release

    def descriptors(self):
        return [os.path.realpath(fd) for fd in Path(f"/proc/{self.process.pid}/fd").iterdir()]

    def test_a_submit_with_many_labels_is_safe_to_repeat(self):
        self.start()
        spec = {
            "selection": {"kernels": ["copy"], "variants": ["naive"]},
            "config": {"goal": "GOAL_BUILD"},
        }
        spec["labels"] = {f"key{i}": "value" for i in range(20)}
        request = pb.SubmitRunRequest(spec=spec, request_id="once")
        self.assertEqual({self.admin.SubmitRun(request).run.id for _ in range(10)}, {1})

    def test_a_stalled_post_is_dropped(self):
        self.start("limits.upload_stall = '1s'")
        post, _ = self.stalled_post(self.token("ci"))
        self.assertEqual(post.exception(60).code(), grpc.StatusCode.ABORTED)
        self.assertIn("Nothing arrived for 1 s", post.exception().details())
        self.until(lambda: "spool-" not in "".join(self.descriptors()))
        self.assertEqual(len(self.admin.ListRuns(pb.ListRunsRequest()).runs), 0)

    def test_a_post_ends_with_its_token_whether_or_not_it_goes_on(self):
        self.start("limits.upload_stall = '1h'")
        for goes_on in (True, False):
            post, release = self.stalled_post(self.token("ci"))
            self.do(["gpubench", "admin", "token", "revoke", "ci"])
            if goes_on:
                release.set()
            self.assertEqual(post.exception(60).code(), grpc.StatusCode.UNAUTHENTICATED)
            self.until(lambda: "spool-" not in "".join(self.descriptors()))
        self.assertEqual(len(self.admin.ListRuns(pb.ListRunsRequest()).runs), 0)

    def test_slow_connections_stall_neither_the_dashboard_nor_a_shutdown(self):
        self.start()
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.web}/metrics", headers={"Authorization": self.token("ci")}
        )
        peers, done = [], threading.Event()

        def trickle():
            while not done.wait(0.5):
                for peer in peers:
                    with contextlib.suppress(OSError):
                        peer.send(b"a")

        threading.Thread(target=trickle).start()
        self.addCleanup(done.set)
        for _ in range(20):
            peer = self.enterContext(socket.create_connection(("127.0.0.1", self.web)))
            peer.send(b"GET / HTTP/1.1\r\nX: ")
            peers.append(peer)
        http = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.assertEqual(http.open(request, timeout=60).status, 200)
        self.process.terminate()
        self.assertEqual(self.process.wait(60), 0)

    def test_watchers_leave_no_descriptor_behind(self):
        self.start()
        self.do(["gpubench", "admin", "drain", "cpu"])
        self.do(["gpubench", "run", "-s", "builtin", "copy", "--variant=naive", "--detach"])
        with grpc.insecure_channel(self.environment["GPUBENCH_SERVER"]) as channel:
            watch = stubs.GpuBenchStub(channel).WatchRun
            for stream in [watch(pb.WatchRunRequest(run={"ref": "1"})) for _ in range(300)]:
                next(stream)
        # A connection to the database has two.
        most = 2 * (os.cpu_count() + 7) + 1
        self.assertLessEqual(sum("gpubench.db" in path for path in self.descriptors()), most)
