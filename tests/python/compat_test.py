"""This version against what each release in tests/compat stored, offered and answered."""

import csv
import io
import json
import re
import shutil
import subprocess
import urllib.request

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from lab import CHECKOUT, Folder, free_port

ROUTES = [
    "",
    "runs",
    "runs/1",
    "runs/2/diff",
    "runs/4/diff?baseline=3",
    "history?case=parse",
    "metrics",
]


def rows_of(text, columns=None):
    """Later versions may add columns. A number's last digits depend on the version of Boost."""
    rows = csv.reader(io.StringIO(re.sub(r"\d+\.\d{12,}", lambda n: f"{float(n[0]):.10g}", text)))
    return [row[:columns] for row in rows]


def leaves_of(value, path=()):
    if not isinstance(value, dict | list):
        return {(*path, value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return set().union(*(leaves_of(item, (*path, key)) for key, item in items))


def outcomes_of(run):
    """What does not depend on the machine."""
    facts = set()
    for case in run["results"]:
        is_timed = any(metric["name"] == "time" for metric in case["metrics"])
        facts.add((case["name"], case["status"], case["timer"], case["reference"], is_timed))
        for metric in case["metrics"]:
            is_fixed = metric["kind"] == "METRIC_KIND_SIGNAL" or case["name"].startswith("program/")
            terms = (metric["name"], metric["unit"], metric["better"], metric.get("threshold"))
            facts.add((case["name"], *terms, is_fixed and round(metric["value"], 2)))
    return facts


def contract_of(descriptors):
    """Every fact about the protos that a client may rely on."""
    facts = set()

    def add(scope, messages, enums):
        for enum in enums:
            facts.update((scope, enum.name, value.name, value.number) for value in enum.value)
        for message in messages:
            name = f"{scope}.{message.name}"
            facts.add((name,))
            for field in message.field:
                oneof = field.HasField("oneof_index") and message.oneof_decl[field.oneof_index].name
                kind = (field.label, field.type, field.type_name, oneof)
                facts.add((name, field.name, field.json_name, field.number, *kind))
            add(name, message.nested_type, message.enum_type)

    for file in FileDescriptorSet.FromString(descriptors.read_bytes()).file:
        add(f"{file.name} {file.package}", file.message_type, file.enum_type)
        for service in file.service:
            for call in service.method:
                streams = (call.client_streaming, call.server_streaming)
                facts.add((service.name, call.name, call.input_type, call.output_type, *streams))
    return facts


class Version1(Folder):
    release = CHECKOUT / "tests/compat/v1"

    def setUp(self):
        super().setUp()
        self.work = shutil.copytree(self.release / "suite", self.folder / "suite") / "bench"
        self.use_system_python()
        self.then = json.loads((self.release / "run.json").read_text())

    def ask(self, *words):
        return json.loads(self.call(["gpubench", *words, "--format=json"]).stdout)

    def answers(self, name):
        parts = re.split(r"(?m)^\$ (.*)\n", (self.release / name).read_text())
        return dict(zip(parts[1::2], parts[2::2], strict=True))

    def assert_answers_as_then(self, name):
        for line, answer in self.answers(name).items():
            with self.subTest(line):
                then = rows_of(answer)
                self.assertGreater(len(then), 1)
                now = self.do(["gpubench", *line.split(), "--format=csv"])
                self.assertEqual(rows_of(now, len(then[0])), then)

    def test_its_database_opens_whole(self):
        data = self.folder / "data"
        data.mkdir()
        shutil.copy(self.release / "gpubench.db", data)
        site = f"127.0.0.1:{free_port()}"
        (data / "gpubenchd.toml").write_text(f"web = '{site}'")
        self.serve(["gpubenchd", "--data", data, "--listen=127.0.0.1:0", "--insecure-no-sandbox"])
        token = (self.release / "token.txt").read_text().strip()
        self.environment |= {"GPUBENCH_SERVER": self.address, "GPUBENCH_TOKEN": token}

        self.assert_answers_as_then("database.txt")
        self.assertIn(",regressed,history,", self.answers("database.txt")["diff 15 16"])
        self.assertLessEqual(leaves_of(self.then), leaves_of(self.ask("show", "1", "--logs")))
        self.assertIn("recorded", self.do(["gpubench", "status"]))
        http = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        http.addheaders = [("Authorization", f"Bearer {token}")]
        for route in ROUTES:
            self.assertEqual(http.open(f"http://{site}/{route}").status, 200)

        self.table("r.csv", other=1)
        shard = ["--device=h100", "--key=held", "--shard=2/2", "--commit=abcdef"]
        self.assertIn("scan", self.do(["gpubench", "post", "r.csv", *shard]))
        self.do(["gpubench", "admin", "resume", "cpu"])
        again = self.ask("diff", "1", "2", "--remeasure", "--device=cpu")["cases"]
        self.assertEqual([case["verdict"] for case in again], ["VERDICT_UNCHANGED"] * 3)

    def test_its_suite_keys_are_honoured(self):
        self.addCleanup(self.do, ["gpubench", "stop"])
        self.assert_answers_as_then("suite.txt")
        now = self.ask("run", "--device=cpu", "--max-time=5ms")
        self.assertEqual(now["run"]["project"], "every-key")
        self.assertEqual(outcomes_of(self.then) - outcomes_of(now), set())
        self.assertEqual(len(now["results"]), len(self.then["results"]))

    def test_its_protos_are_only_added_to(self):
        now = self.folder / "descriptors.pb"
        protos = (CHECKOUT / "proto").rglob("*.proto")
        subprocess.run(["protoc", f"-I{CHECKOUT}/proto", f"-o{now}", *protos], check=True)
        then = contract_of(self.release / "descriptors.pb")
        self.assertGreater(len(then), 100)
        self.assertEqual(then - contract_of(now), set())

    def test_its_flags_remain(self):
        for command, flags in json.loads((self.release / "flags.json").read_text()).items():
            text = self.do(["gpubench", *command.split(), "--help"])
            self.assertIn(f"Usage: gpubench {command}", text)
            now = ",".join(re.findall(r"(?m)^  (-[\w,-]+)", text)).split(",")
            self.assertEqual(set(flags) - set(now), set(), command)
