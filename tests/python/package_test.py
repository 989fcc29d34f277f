"""Python files as suites, the commands as functions, the cell magic, and `gpubench debug`."""

import json
import re
import shutil
import subprocess
import sys
import unittest

from lab import CHECKOUT, FRAMEWORKS, WithPackage, needs_frameworks

SUITE = """
    import gpubench as gb
    import numpy as np

    @gb.kernel(axes={"n": [1 << 20], "dtype": [np.float32]}, small={"n": [8, 16]},
               threshold="9000%")
    def twice(n, dtype):
        return (np.random.rand(n).astype(dtype),)

    @twice.reference
    def times(x):
        return x * 2

    @twice.variant(axes={"parts": [1, 2]})
    def added(x, parts):
        return np.concatenate([part + part for part in np.split(x, parts)])
"""


class Files(WithPackage):
    def setUp(self):
        super().setUp()
        self.write("bench.py", SUITE)

    def edit(self, old, new):
        self.write("bench.py", (self.work / "bench.py").read_text().replace(old, new))

    def test_it_has_the_names_of_a_toml_suite_and_each_side_runs_its_own(self):
        self.commit()
        self.assertIn("parts=1,2", self.do(["gpubench", "list", "-s", "bench.py"]))
        self.edit("part + part", "part + 1")
        self.script("""
            diff = gb.run("bench.py", against="git:HEAD", axis={"n": [8]}, max_time=0.01)
            assert {case.name: case.verdict for case in diff} == {
                "twice/times/dtype=f32,n=8": "unchanged",
                "twice/added/dtype=f32,n=8,parts=1": "broken",
                "twice/added/dtype=f32,n=8,parts=2": "broken",
            }, diff
            assert not diff.passed and diff.reasons == ("2 cases broken",)
            assert diff["times"].axes == {"dtype": "f32", "n": 8}
            [case] = gb.run("bench.py", variant="times", axis={"n": False}, check_only=True)
            assert case.axes["n"] is False
            assert "<iframe" in diff._repr_html_() and "2 broken" in diff._repr_html_()
            diff = gb.run("bench.py", against=diff.run_id, variant="times", check_only=True)
            assert diff.passed and len(diff) == 2
        """)

    def test_a_mistake_names_its_line(self):
        for old, new, said in [
            ("small=", "smal=", r'bench.py:4: kernel.twice.smal: .*"small"'),
            ('axes={"parts"', 'axs={"parts"', r"bench.py:13: kernel.twice.variant.added.axs"),
            ("[1, 2]", "[1, object()]", r'(?s)"bench.py", line 13.*needs a __name__'),
            ("def added", "def times", "twice already has a variant times"),
            ("import numpy as np", "import nothing", "has no module nothing"),
            ("    import gp", "    # /// gpubench\n    import gp", 'needs a line "# ///"'),
            (
                "    import gp",
                "    # /// gpubench\n    # file = 1\n    # ///\n    import gp",
                "py:2: file",
            ),
        ]:
            with self.subTest(new):
                self.write("bench.py", SUITE.replace(old, new))
                done = self.call(["gpubench", "run", "-s", "bench.py"])
                self.assertEqual(done.returncode, 2)
                self.assertRegex(done.stderr, said)

    def test_its_header_chooses_its_files_however_it_was_saved(self):
        self.write("src/ops.py", "def double(x): return x * 2")
        header = '# /// gpubench\n# root = ".."\n# files = ["src/*"]\n# include = ["src"]\n# ///\n'
        text = (
            header + (self.work / "bench.py").read_text() + "import ops\ntwice.variant(ops.double)"
        )
        (self.work / "in").mkdir()
        (self.work / "in/my-bench.py").write_text(text, encoding="utf-8-sig", newline="\r\n")
        run = ["gpubench", "run", "-s", "in/my-bench.py", "--variant=double", "--check-only"]
        self.assertIn("2 cases: 2 ok", self.do(run))

    def test_a_shared_daemon_describes_it_for_a_client_without_python(self):
        (self.folder / "gpubenchd.toml").write_text(f"environments.default = '{sys.executable}'")
        sandbox = (
            []
            if self.call(["bwrap", "--unshare-all", "--bind", "/", "/", "true"]).returncode == 0
            else ["--insecure-no-sandbox"]
        )
        del self.environment["PYTHONPATH"]
        self.serve(
            [
                "gpubenchd",
                "--data=../data",
                "--config=../gpubenchd.toml",
                "--listen=127.0.0.1:0",
                *sandbox,
            ]
        )
        self.program("python3", "exit 1")
        server = f"--server=unix:{self.folder}/data/gpubench.sock"
        self.assertIn(
            "6 ok", self.do(["gpubench", "run", "-s", "bench.py", "--check-only", server])
        )
        refused = self.call(["gpubench", "debug", "-s", "bench.py", "twice/times/n=8", server])
        self.assertIn("only for your private daemon", refused.stderr)

    def test_posts_and_errors(self):
        self.table("a.csv", parse=10)
        self.table("b.csv", parse=20)
        self.script("""
            assert gb.post("a.csv")["parse"].time == 0.01
            diff = gb.post("b.csv", against="latest", threshold=0.5, gate=True)
            assert (diff["parse"].verdict, diff["parse"].change) == ("regressed", 1)
            assert not diff.passed
            assert gb.diff(2, 1, threshold="60%")["parse"].verdict == "unchanged"
            assert [point.value for point in gb.history("parse")] == [0.01, 0.02]
            try:
                gb.run("bench.py", "twise")
                raise SystemExit("It did not fail.")
            except gb.Error as error:
                assert 'Did you mean "twice"?' in str(error)
        """)

    def debug(self, *words, typed=""):
        argv = ["gpubench", "debug", *words]
        keys = {"cwd": self.work, "env": self.environment, "capture_output": True, "text": True}
        return subprocess.run(argv, input=typed, timeout=120, **keys)

    def test_a_breakpoint_stops_in_the_foreground(self):
        self.edit("    return np.conc", "    breakpoint()\n    return np.conc")
        done = self.debug(
            "-s", "bench.py", "twice/added/n=8,parts=2", typed="p parts * 21\n" + "c\n" * 20
        )
        self.assertIn("(Pdb) 42", done.stderr)
        self.assertIn("1 case: 1 ok", done.stdout)
        self.assertIn("`debug` takes one case", self.debug("-s", "bench.py", "twice").stderr)

    @unittest.skipUnless(shutil.which("gdb"), "There is no gdb.")
    def test_gdb_stops_in_a_kernel(self):
        self.do(["gpubench", "init"])
        self.write(
            "steps",
            "set breakpoint pending on\nbreak row_sum_naive\nrun\nprint cols\ndelete\ncontinue",
        )
        done = self.debug("row_sum/naive/cols=64", "--under=gdb -q -batch -x steps --args")
        self.assertIn("$1 = 64", done.stderr)
        self.assertIn("1 case: 1 ok", done.stdout)

    @needs_frameworks
    def test_the_file_of_init_runs_and_gives_a_frame(self):
        (self.work / "bench.py").unlink()
        self.do(["gpubench", "init", "--python"])
        self.script(
            """
            frame = gb.run("bench.py", max_time=0.01).to_pandas()
            assert list(frame.status) == ["ok"] * 6 and set(frame.cols) == {1024, 4096}
            assert frame.parts.max() == 4 and (frame.time > 0).all() and frame.memory.min() > 0
            """,
            FRAMEWORKS / "python3",
        )

    @needs_frameworks
    def test_the_manuals_cells_run_in_a_real_kernel(self):
        page = (CHECKOUT / "docs/python.md").read_text()
        first = re.search(r"(?s)```python\n(.*?)```", page)[1]
        magic = re.search(r"(?s)```python\n(%%gpubench.*?)```", page)[1]
        before = "import torch\nx = torch.randn(8, 8)\nreference = mine = lambda x: x.softmax(-1)"
        cells = [before, first, magic, magic.replace("/ e.sum", "* e.sum"), magic + "\n"]
        (self.work / "cells.json").write_text(json.dumps(cells))
        shown = self.script(
            """
            import json
            from jupyter_client.manager import KernelManager
            manager = KernelManager(transport="ipc")
            manager.start_kernel()
            client, shown = manager.client(), []
            try:
                client.start_channels()
                client.wait_for_ready()
                for cell in json.load(open("cells.json")):
                    said = []
                    reply = client.execute_interactive(cell, output_hook=said.append)["content"]
                    assert reply["status"] == "ok", reply
                    shown.append([m["content"] for m in said if m["msg_type"] != "execute_input"])
            finally:
                manager.shutdown_kernel()
            print(json.dumps(shown))
            """,
            FRAMEWORKS / "python3",
        )
        _, compared, alone, wrong, mended = map(json.dumps, json.loads(shown))
        self.assertIn("2 cases: 2 ok", compared)
        self.assertRegex(alone, "2 cases: 2 ok.*text/html.*<iframe")
        self.assertIn("1 broken", wrong)
        self.assertRegex(mended, "Baseline: the sources of run 2.*Evidence: paired")
