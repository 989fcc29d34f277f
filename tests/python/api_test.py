"""The daemon as a client in another language sees it, and the real client on a bad network."""

import importlib
import json
import shutil
import sys

import grpc
from generated import generate
from lab import CHECKOUT, Lab
from relay import relay


def setUpModule():
    global STUBS, pb, stubs
    STUBS, pb, stubs = generate()


class FromPython(Lab):
    def setUp(self):
        super().setUp()
        self.environment["GPUBENCH_TOKEN"] = self.token
        channel = grpc.insecure_channel(f"unix:{self.folder}/data/gpubench.sock")
        self.daemon = stubs.GpuBenchStub(self.enterContext(channel))

    def post(self, value, request_id="", last=True):
        table = f"name,value,unit\nparse,{value},ms\n".encode()
        first = pb.PostRunRequest(request_id=request_id, file_name="r.csv", data=table[:20])
        return self.daemon.PostRun(iter([first, pb.PostRunRequest(data=table[20:], last=last)]))

    def test_the_example_of_the_docs_finds_a_regression(self):
        example = [sys.executable, CHECKOUT / "docs/client.py", self.address, "r.csv"]
        self.table("r.csv", parse=10)
        self.assertEqual(self.do(example, PYTHONPATH=STUBS), "parse VERDICT_ADDED\n")
        self.table("r.csv", parse=20)
        slower = self.call(example, PYTHONPATH=STUBS)
        self.assertEqual((slower.returncode, slower.stdout), (1, "parse VERDICT_REGRESSED\n"))

    def test_runs_a_kernel_of_the_catalog(self):
        selection = {"kernels": ["copy"], "variants": ["naive"]}
        spec = {"selection": selection, "config": {"goal": "GOAL_CHECK"}}
        run = self.daemon.SubmitRun(pb.SubmitRunRequest(spec=spec)).run
        watched = self.daemon.WatchRun(pb.WatchRunRequest(run={"ref": str(run.id)}))
        results = [result for message in watched for result in message.results]
        ok = importlib.import_module("gpubench.v1.result_pb2").CASE_STATUS_OK
        self.assertEqual({result.status for result in results}, {ok})

    def test_a_repeated_post_is_stored_once(self):
        self.assertEqual(self.post(1, "a").runs[0].id, self.post(1, "a").runs[0].id)
        with self.assertRaises(grpc.RpcError) as refused:
            self.post(2, "a")
        self.assertEqual(refused.exception.code(), grpc.StatusCode.FAILED_PRECONDITION)
        self.assertEqual(len(self.runs()), 1)

    def test_a_report_keeps_to_its_baseline_when_the_name_moves(self):
        for value in (10, 20, 20):
            self.post(value)

        def report(**fields):
            view = {"run": {"ref": "3"}, "diff": {"baseline": "previous", "gate": True, **fields}}
            request = importlib.import_module("gpubench.v1.web_pb2").ReadReportRequest(view=view)
            return b"".join(piece.data for piece in self.daemon.ReadReport(request)).decode()

        self.assertIn("The gate passed", report())
        self.assertIn("The gate failed", report(baseline_run=1))
        self.assertIn("There is no baseline", report(baseline_run=0, allow_missing_baseline=True))

    def test_a_post_that_breaks_off_stores_nothing(self):
        with self.assertRaisesRegex(grpc.RpcError, "broke off"):
            self.post(1, last=False)
        self.assertEqual(self.runs(), [])


class OnABadNetwork(Lab):
    def through(self, cuts, *words):
        self.environment["GPUBENCH_TOKEN"] = self.token
        with relay(self.address, cuts) as network:
            argv = ["gpubench", *words, "--format", "json"]
            out = self.do(argv, GPUBENCH_SERVER=network.address, GPUBENCH_PATIENCE="30s")
            self.assertTrue(network.has_cut)
        self.assertEqual(len(self.runs()), 1)
        return json.loads(out)

    def test_a_post_is_cut_on_its_way(self):
        self.table("r.csv", parse=10)
        self.through(lambda data, _: b"parse" in data, "post", "r.csv")

    def test_the_answer_to_a_post_is_lost(self):
        self.table("r.csv", parse=10)
        label = ["--label", "mark=echoed"]
        self.through(lambda data, back: back and b"echoed" in data, "post", "r.csv", *label)

    def test_the_client_joins_its_run_again(self):
        shutil.copytree(CHECKOUT / "tests/e2e/suites/sum", self.work, dirs_exist_ok=True)
        run = self.through(lambda data, back: back and b"sum/" in data, "run", "--check-only")
        self.assertEqual(run["results"], self.ask("show", "1")["results"])
