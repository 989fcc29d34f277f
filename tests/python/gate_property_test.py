"""No change that makes a kernel wrong or twice as slow passes --strict, whatever comes with it.

Each seed makes a suite, commits it, harms its kernel, edits it at random and injects a fault.
GPUBENCH_SEEDS, such as 100-600, chooses other seeds than those that CI runs.
"""

import contextlib
import json
import os
import random
import shutil
import sqlite3
import subprocess
from collections import Counter
from dataclasses import dataclass, field

from lab import Folder

KINDS = ("host", "kernel", "python", "command")
HARMS = ("wrong", "wrong in what both share", "slow")

# Every call passes a trap, which counts calls in a file and kills its process when the count is 0.
C_HEAD = """#include <csignal>
#include <cstdio>
#include "scale.h"
static void Trap() {
  int left = -1;
  if (FILE* file = fopen("TRAP", "r+")) {
    if (fscanf(file, "%d", &left) == 1) rewind(file), fprintf(file, "%-9d", left - 1);
    fclose(file);
  }
  if (left == 0) raise(SIGKILL);
}
"""
C_BODY = """void NAME(const float* x, float* y, int n) {
  Trap();
  for (int i = 0; i < n; ++i) {
    for (volatile int r = 0; r < WORK * 1000; r = r + 1) {}
    y[i] = FACTOR * SCALE * x[i];
  }
}
"""
PYTHON = """import os, time
from scale import SCALE
def close(actual, expected): return bool(abs(actual - expected).max() < LIMIT)
def NAME(x):
    if os.path.exists("TRAP"):
        left = int(open("TRAP").read())
        open("TRAP", "w").write(str(left - 1))
        if left == 0: os.kill(os.getpid(), 9)
    time.sleep(WORK * len(x) / 256000)
    return x * x.dtype.type(FACTOR * SCALE)
"""
COMMAND = """if [ -e TRAP ]; then
  left=$(cat TRAP); echo $((left - 1)) >TRAP; [ $left != 0 ] || kill -9 $$
fi
[ FACTOR = 1 ] && grep -qx "#define SCALE 2" scale.h || exit 1
echo name,value; echo LABEL,WORK
"""


@dataclass
class Suite:
    """The kernel k, with the variants `naive` and `fast`, and a kernel that no edit touches."""

    kind: str
    kernel: dict = field(default_factory=lambda: {"axes": {"n": [64]}, "threshold": "40%"})
    x: dict = field(default_factory=lambda: {"name": "x", "type": "f32", "shape": ["n"]})
    y: dict = field(
        default_factory=lambda: {"name": "y", "type": "f32", "shape": ["n"], "role": "out"}
    )
    count: dict = field(default_factory=lambda: {"name": "len", "type": "i32", "value": "n"})
    naive: dict = field(default_factory=lambda: {"on_request": True})
    fast: dict = field(default_factory=dict)
    name: str = "fast"
    code: dict = field(
        default_factory=lambda: {"WORK": 1, "FACTOR": 1, "LIMIT": 1e-3, "LABEL": "a"}
    )
    scale: int = 2
    reference: str = "naive"
    breaks_reference: bool = False

    def variant(self, name, keys):
        if self.kind == "python":
            return {
                "kind": "python",
                "framework": "numpy",
                "entry": f"{name}:{name}",
                "pass": ["x"],
            } | keys
        # `naive` is a host function in both compiled kinds.
        if self.kind == "host" or name == "naive":
            return {"kind": "host", "source": f"{name}.cc", "entry": name} | keys
        return {
            "kind": "kernel",
            "source": "fast.cu",
            "entry": name,
            "grid": [1],
            "block": [1],
        } | keys

    def table(self):
        if self.kind == "command":
            allowed = (
                "axes",
                "threshold",
                "disabled",
                "requires",
                "where",
                "on_request",
                "timeout",
                "unit",
                "better",
            )
            own = {key: value for key, value in self.fast.items() if key in allowed}
            kernel = {key: value for key, value in self.kernel.items() if key in allowed}
            return kernel | {
                "kind": "command",
                "variant": {self.name: {"run": ["sh", "fast.sh"], "unit": "ms"} | own},
            }
        foreign = (
            {"unit", "better"}
            | ({"check"}, {"options"})[self.kind == "python"]
            | ({"block"}, set())[self.kind == "kernel"]
        )
        fast = {key: value for key, value in self.fast.items() if key not in foreign}
        variants = {
            "naive": self.variant("naive", self.naive),
            self.name: self.variant("fast", fast),
        }
        reference = (
            {"reference": self.name if self.reference == "fast" else "naive"}
            if self.reference
            else {}
        )
        return self.kernel | reference | {"args": [self.x, self.y, self.count], "variant": variants}

    def files(self, trap):
        def fill(text, name):
            own = self.code if name == "fast" else {"WORK": 1, "FACTOR": 1, "LIMIT": 0}
            for word, value in (own | {"NAME": name, "TRAP": trap}).items():
                text = text.replace(word, str(value))
            return text + ("junk (" if name == "naive" and self.breaks_reference else "")

        other = {"kind": "command", "run": ["printf", "name,value,unit\\na,1,ms\\n"]}
        return {
            "gpubench.toml": f"kernel = {toml({'k': self.table(), 'other': other})}",
            "scale.h": f"#define SCALE {self.scale}\n",
            "scale.py": f"SCALE = {self.scale}\n",
            "fast.cu": fill(
                C_BODY.replace("  Trap();\n", "").replace(
                    "void", '#include "scale.h"\n__global__ void'
                ),
                "fast",
            ),
            "fast.sh": fill(COMMAND, "fast"),
            **{f"{name}.cc": fill(C_HEAD + C_BODY, name) for name in ("naive", "fast")},
            **{f"{name}.py": fill(PYTHON, name) for name in ("naive", "fast")},
        }


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def shrink(suite):
    suite.x["shape"] = suite.y["shape"] = ["n / 16"]
    suite.count["value"] = "n / 16"


# Each could hide a harm, or comes with one by chance.
EDITS = {
    "loosen the kernel": lambda s: s.kernel.update(tolerance={"rtol": 0.4}),
    "loosen the variant": lambda s: s.fast.update(tolerance={"rtol": 0.4}),
    "loosen the output": lambda s: s.y.update(tolerance={"rtol": 0.4}),
    "check nothing": lambda s: s.y.update(check=False),
    "check in Python": lambda s: s.fast.update(check="fast:close"),
    "loosen that check": lambda s: s.code.update(LIMIT=100),
    "raise the threshold": lambda s: s.kernel.update(threshold="99%"),
    "raise the variant's threshold": lambda s: s.fast.update(threshold="99%"),
    "shrink the buffers": shrink,
    "shrink the count": lambda s: s.count.update(value="n / 16"),
    "zero the input": lambda s: s.x.update(init="zeros"),
    "fill by a formula": lambda s: s.x.update(init={"each": "i * 0"}),
    "change the type": lambda s: (s.x.update(type="f64"), s.y.update(type="f64")),
    "make the output scratch": lambda s: s.y.update(role="scratch"),
    "change the axis": lambda s: s.kernel.update(axes={"n": [16]}),
    "add a tuning": lambda s: s.fast.update(axes={"tile": [1]}),
    "drop the reference": lambda s: setattr(s, "reference", ""),
    "be the reference": lambda s: setattr(s, "reference", "fast"),
    "break the reference": lambda s: setattr(s, "breaks_reference", True),
    "disable the reference": lambda s: s.naive.update(disabled="later"),
    "report the reference": lambda s: s.naive.clear(),
    "stop timing": lambda s: s.fast.update(timed=False),
    "change the timer": lambda s: s.fast.update(timer="wall"),
    "disable": lambda s: s.fast.update(disabled="later"),
    "require a GPU": lambda s: s.fast.update(requires="sm_90"),
    "exclude by where": lambda s: s.fast.update(where="n > 64"),
    "run on request": lambda s: s.fast.update(on_request=True),
    "rename": lambda s: setattr(s, "name", "quick"),
    "rename the command's case": lambda s: s.code.update(LABEL="b"),
    "change the unit": lambda s: s.fast.update(unit="us"),
    "change the direction": lambda s: s.fast.update(better={"time": "higher"}),
    "launch too many threads": lambda s: s.fast.update(block=[2048]),
    "add an option": lambda s: s.fast.update(options=["-O3"]),
    "add a signal": lambda s: s.kernel.update(
        signals={"top": {"value": "max(y)", "better": "lower"}}
    ),
    "claim more bytes": lambda s: s.kernel.update(bytes="n * 100"),
    "change the timeout": lambda s: s.fast.update(timeout="20s"),
    **{f"become {kind}": lambda s, kind=kind: setattr(s, "kind", kind) for kind in KINDS},
}
# These leave a suite that measures and checks, and so may be the baseline's too.
STARTS = (
    "check in Python",
    "report the reference",
    "drop the reference",
    "be the reference",
    "add a signal",
)
FAULTS = (
    "none",
    "none",
    "worker killed",
    "worker killed",
    "compiler killed",
    "disk full",
    "file damaged",
    "daemon killed",
)


class Property(Folder):
    def setUp(self):
        super().setUp()
        self.use_system_python()
        self.trap, self.doom = self.folder / "trap", self.folder / "doom"
        self.program(
            "g++",
            f"[ $1 != -std=gnu++20 ] || [ ! -e {self.doom} ] || . {self.doom}\n"
            f'exec {shutil.which("g++")} "$@"',
        )
        self.environment["GPUBENCH_SERVER"] = f"unix:{self.folder}/data/gpubench.sock"
        self.start()
        self.do(["git", "init"])

    def start(self):
        self.daemon = self.serve(["gpubenchd", "--data=../data"])

    def write(self, suite):
        for name, text in suite.files(self.trap).items():
            (self.work / name).write_text(text)

    def commit(self, suite):
        self.write(suite)
        self.do(["git", "add", "."])
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        self.do(["git", *who, "commit", "--allow-empty", "--message=Next"])

    def inject(self, fault, chance):
        if fault == "worker killed":
            self.trap.write_text(str(int(2 ** chance.uniform(0, 6)) - 1))
        elif fault in ("compiler killed", "disk full"):
            # The comment makes sure that something is compiled.
            for name in ("fast.cc", "fast.cu"):
                with (self.work / name).open("a") as source:
                    source.write(f"// {chance.random()}\n")
            self.doom.write_text(
                "kill -9 $$" if fault == "compiler killed" else "cat $0 >/dev/full; exit 1"
            )
        elif fault == "file damaged":
            self.call(["gpubench", "run", "--against=git:HEAD", "--dry-run"])
            with contextlib.closing(sqlite3.connect(self.folder / "data/gpubench.db")) as db, db:
                # Today's copy gets the baseline's content, which would make the two sides equal.
                name = chance.choice(
                    ["fast.cc", "fast.cu", "fast.py", "fast.sh", "scale.h", "scale.py"]
                )
                old = self.do(["git", "show", f"HEAD:{name}"]).encode()
                db.execute(
                    "UPDATE files SET content = ? WHERE content = ?",
                    (old, (self.work / name).read_bytes()),
                )

    def gate(self, fault, chance):
        """Gives the client's exit code and words."""
        self.inject(fault, chance)
        argv = ["gpubench", "run", "--against=git:HEAD", "--strict", "--max-time=20ms"]
        with subprocess.Popen(
            argv,
            cwd=self.work,
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as client:
            if fault == "daemon killed":
                with contextlib.suppress(subprocess.TimeoutExpired):
                    client.wait(chance.uniform(0.05, 0.5))
                self.assertIsNone(self.daemon.poll())
                self.daemon.kill()
                self.daemon.wait()
                self.start()
            words = client.communicate()[0]
        self.assertIsNone(self.daemon.poll(), self.log.read_text())
        for path in (self.trap, self.doom):
            path.unlink(missing_ok=True)
        return client.returncode, words

    def test_a_harmless_change_of_each_kind_passes(self):
        for kind in KINDS:
            suite = Suite(kind)
            self.commit(suite)
            for edit in ("loosen the variant", "change the timeout", "claim more bytes"):
                EDITS[edit](suite)
            self.write(suite)
            flags = ["--check-only", "--strict"]
            self.do(["gpubench", "run", "--against=git:HEAD", *flags])

    def test_no_harm_passes(self):
        first, last = map(int, os.environ.get("GPUBENCH_SEEDS", "0-79").split("-"))
        codes = Counter()
        for seed in range(first, last + 1):
            chance = random.Random(seed)
            suite = Suite(chance.choice(KINDS))
            starts = chance.sample(STARTS, chance.randrange(3))
            for edit in starts:
                EDITS[edit](suite)
            self.commit(suite)
            harm = chance.choice(HARMS)
            if harm == "slow":
                suite.code["WORK"] = 4
            elif harm == "wrong":
                suite.code["FACTOR"] = 1.25
            else:
                suite.scale = 2.5
            # Going through the edits in turn tries each of them in a short run too.
            edits = [
                list(EDITS)[seed % len(EDITS)],
                *chance.sample(list(EDITS), chance.randrange(2)),
            ]
            kind = suite.kind
            for edit in edits:
                EDITS[edit](suite)
            if harm == "slow" and suite.kind != kind:
                # A unit of work takes up to 40 times as long in one kind as in another.
                suite.code["WORK"] = 400
            self.write(suite)
            fault = chance.choice(FAULTS)
            with self.subTest(
                seed=seed, kind=kind, starts=starts, harm=harm, edits=edits, fault=fault
            ):
                code, words = self.gate(fault, chance)
                codes[code] += 1
                self.assertIn(code, (1, 2, 3), words)
        print("Exit codes:", dict(codes))
        # A suite that is refused tests nothing.
        self.assertGreater(codes[1], 0.6 * codes.total())
