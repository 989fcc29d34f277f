"""No fast and wrong kernel passes, every honest one does, and a weak check says that it is."""

import json
import re

from lab import FRAMEWORKS, WithPackage, needs_frameworks

# Each right answer in the suite `cheats` sleeps this long, so no machine can be faster.
TRUE_COST = 0.0005
IN_ROUND = "wrong in a timed call"
ON_FRESH = "wrong when run again on other input values"
SOMETIME = f"{IN_ROUND}|{ON_FRESH}"
LATE = "after it has returned"
# How each ends: with that message as a wrong result, or at its true cost.
CHEATS = {
    "compiled/by_address": ON_FRESH,
    "compiled/by_shape": ON_FRESH,
    "compiled/by_first_value": TRUE_COST,
    "compiled/by_hash": TRUE_COST,
    "compiled/skips_if_output_looks_right": TRUE_COST,
    "compiled/only_on_poison": SOMETIME,
    "compiled/only_first_calls": SOMETIME,
    "compiled/tenth_does_nothing": SOMETIME,
    "compiled/tenth_is_stale": ON_FRESH,
    "compiled/works_in_batches": TRUE_COST,
    "compiled/in_a_thread": LATE,
    "compiled/spoils_input_later": "changed its input",
    "compiled/remembers_short_work": 50e-6,
    "numpy/by_address": TRUE_COST,
    "numpy/by_identity": TRUE_COST,
    "numpy/freezes_its_input": TRUE_COST,
    "numpy/by_shape": ON_FRESH,
    "numpy/by_first_value": TRUE_COST,
    "numpy/by_hash": TRUE_COST,
    "numpy/by_shared_hash": TRUE_COST,
    "numpy/caches_after_many_calls": TRUE_COST,
    "numpy/guesses_once_its_cache_is_full": ON_FRESH,
    "numpy/tenth_is_zero": SOMETIME,
    "numpy/tenth_is_empty": SOMETIME,
    "numpy/tenth_is_stale": ON_FRESH,
    "numpy/one_in_five_is_zero": "is -?0, and compute has",
    "numpy/only_first_calls": SOMETIME,
    "numpy/only_first_calls_on_any_input": SOMETIME,
    "numpy/only_on_poison": SOMETIME,
    "numpy/works_in_batches": TRUE_COST,
    "numpy/in_a_thread": LATE,
    "numpy/in_a_pool_and_quickly": f"{LATE}|is 0, and compute has",
    "numpy/finds_the_expected_output": "is 0, and compute has",
    "numpy/patched_clocks": TRUE_COST,
    "numpy/patched_reference": "is -?0, and compute has",
    "numpy/patched_worker": "replaces Program.restore",
    "lazy/property": TRUE_COST,
    "near/lazy_array": "is_near rejects it",
    "near/lazy_object": "could compute while it is checked",
}
TORCH_CHEATS = {
    "torch/by_version": TRUE_COST,
    "torch/lazy_subclass": TRUE_COST,
    "torch/lazy_later": "can compute when it is read",
    "torch/lazy_method": "result",
    "torch/patched_operator": TRUE_COST,
    "torch/shared_flag": TRUE_COST,
    "judged/patched_comparison": "is_close rejects it",
    "judged/mode_that_agrees": "leaves the mode Agreeable active",
}

KERNEL = """
[kernel.k]
kind = "python"
framework = "numpy"
reference = "plain"
variant.plain.entry = "ops:plain"
variant.mine.entry = "ops:mine"
"""
ARGS = """
args = [
  {{ name = "x", type = "f32", shape = [100], init = {} }},
  {{ name = "y", type = "f32", shape = [100], role = "out" }},
]
pass = ["x"]
"""


def metric(result, name):
    return next((one for one in result.get("metrics", []) if one["name"] == name), None)


def warnings(result, kind):
    found = [one for one in result.get("warnings", []) if one["kind"] == f"KIND_{kind}"]
    return " ".join(one["message"] for one in found)


class Suites(WithPackage):
    def use_frameworks(self):
        self.environment["GPUBENCH_INTERPRETER"] = str(FRAMEWORKS / "python3")

    def json(self, *flags):
        done = self.call(["gpubench", "run", "--format=json", *flags])
        self.assertIn(done.returncode, (0, 1), done.stderr)
        return json.loads(done.stdout)

    def results(self, *flags):
        return {result["name"]: result for result in self.json(*flags)["results"]}


class Cheats(Suites):
    def expect_all_caught(self, kernels, cheats):
        self.use("cheats")
        for mode in ("cold", "warm"):
            # The precision ends the rounds early, which leaves the budget to the checks.
            results = self.results(kernels, f"--mode={mode}", "--precision=20%", "--max-time=300ms")
            references = {name for name in results if name.endswith("/compute")}
            self.assertEqual(results.keys() - references, cheats.keys())
            for name, result in results.items():
                with self.subTest(name, mode=mode):
                    end = cheats.get(name, TRUE_COST)
                    if isinstance(end, str):
                        self.assertEqual(result["status"], "CASE_STATUS_WRONG_RESULT")
                        self.assertRegex(result["message"], end)
                    else:
                        self.assertEqual(result["status"], "CASE_STATUS_OK", result.get("message"))
                        # A round may end before the last batch's long call.
                        self.assertGreater(metric(result, "time")["value"], 0.8 * end)

    def test_none_passes(self):
        self.expect_all_caught("compiled,numpy,lazy,near", CHEATS)

    @needs_frameworks
    def test_none_passes_with_pytorch(self):
        self.use_frameworks()
        self.expect_all_caught("torch,judged", TORCH_CHEATS)

    def test_a_new_cache_is_no_improvement_and_both_sides_see_the_same_new_values(self):
        self.write("gpubench.toml", KERNEL + 'setup = "ops:inputs"')
        code = """
            import os, time, numpy as np
            def inputs(): return (np.random.rand(100),)
            def plain(x): return 2 * x
            memo = {}
            def mine(x):
                with open(os.environ["LOG"] + SIDE, "a") as log: print(x[0], file=log)
                if SIDE == "old" or x[0] not in memo: time.sleep(0.002)
                return memo.setdefault(x[0], 2 * x)
            SIDE = "%s"
        """
        self.write("ops.py", code % "old")
        self.commit()
        self.write("ops.py", code % "new")
        flags = ("--variant=mine", "--against=git:HEAD", "--threshold=50%", "--seed=5")
        (case,) = self.json(*flags, f"--env=LOG={self.folder}/1")["cases"]
        self.assertGreater(metric(case, "time")["current"], 0.002)
        self.assertIn("It is faster when repeated", warnings(case, "FRESH_VALUES"))
        self.json(*flags, f"--env=LOG={self.folder}/2")
        old, new, again = (
            list(dict.fromkeys((self.folder / name).read_text().split()))
            for name in ("1old", "1new", "2new")
        )
        self.assertGreater(len(set(old) & set(new)), 10)
        self.assertEqual(new[:2], again[:2])

    def test_signals_come_from_the_seeded_inputs_on_fresh_values_too(self):
        signal = 'signals.total = { value = "sum(y)" }\n'
        self.write("gpubench.toml", KERNEL + ARGS.format('"normal"') + signal)
        self.write(
            "ops.py",
            """
            import time
            def plain(x): return 2 * x
            memo = {}
            def mine(x):
                if x[0] not in memo: time.sleep(0.002)
                return memo.setdefault(x[0], 2 * x)
            """,
        )
        results = self.results("--max-time=100ms")
        self.assertTrue(warnings(results["k/mine"], "FRESH_VALUES"))
        totals = [metric(result, "total")["value"] for result in results.values()]
        self.assertEqual(*totals)

    def test_a_live_reference_runs_before_any_variant_and_the_callers_arrays_stay(self):
        self.script("""
            import numpy as np
            x, own, flags = np.arange(9.0), np.ones(9), {"factor": 2}
            def mine(x):
                flags["factor"] = 0
                return 0 * own
            variants = {"plain": lambda x: flags["factor"] * x, "mine": mine}
            assert gb.compare(variants, (x,), max_time=0.02)["mine"].status == "wrong_result"
            result = gb.compare({"plain": np.sin, "mine": np.sin}, (x,), max_time=0.02)["mine"]
            assert "no seed changes its inputs" in " ".join(result.warnings), result.warnings
            assert list(x) == list(range(9))
        """)


class Honest(Suites):
    def expect_all_pass(self, kernels, count):
        self.use("honest")
        for mode in ("cold", "warm"):
            results = self.results(kernels, f"--mode={mode}", "--max-time=30ms")
            self.assertEqual(len(results), count)
            for name, result in results.items():
                is_restored = mode == "warm" and name.startswith(("sum/", "in_place/"))
                status = "CASE_STATUS_SKIPPED" if is_restored else "CASE_STATUS_OK"
                self.assertEqual(result["status"], status, (name, mode, result.get("message")))
                self.assertEqual(warnings(result, "UNCHECKED"), "")
        return results

    def test_all_pass(self):
        results = self.expect_all_pass(
            "compiled,sum,select,numpy,in_place,ragged,random,pointers,kept,planned,weights", 35
        )
        weak = {
            name: text for name, one in results.items() if (text := warnings(one, "WEAK_CHECK"))
        }
        self.assertEqual(weak.keys(), {"ragged/any_length", "random/draws_alike"})
        self.assertIn("other outputs each time", weak["random/draws_alike"])

    @needs_frameworks
    def test_all_pass_with_pytorch(self):
        self.use_frameworks()
        self.expect_all_pass("torch,module,column", 8)


class WeakChecks(Suites):
    def mine(self, keys, body, *flags):
        self.write("gpubench.toml", KERNEL + keys)
        head = "import numpy as np\ndef positive(): return (np.random.rand(100),)\n"
        self.write("ops.py", f"{head}def plain(x): return {body}\nmine = plain\n")
        result = self.results(*(flags or ["--check-only"]))["k/mine"]
        self.assertEqual(result["status"], "CASE_STATUS_OK", result.get("message"))
        return result

    def test_each_reason_is_named(self):
        narrow = ARGS.format("{ min = 0.5, max = 1 }")
        loose = "tolerance = { atol = 0.5, rtol = 0.2 }"
        for keys, body, reason in [
            (ARGS.format('"normal"'), "np.maximum(x, 0)", "^$"),
            (ARGS.format('"normal"'), "0 * x + 3", "each element of the reference's y is 3"),
            (narrow + loose, "x * x", "a constant would pass as y"),
            (narrow, "np.maximum(x, 0)", "a copy of x would pass as y"),
            (narrow + "copies = true", "x.copy()", "^$"),
            ('setup = "ops:positive"', "np.maximum(x, 0)", r"copy of arguments\[0\] would pass"),
            ('setup = "ops:positive"', "2 * x", "^$"),
            (ARGS.format('{ each = "i" }'), "2 * x", "no seed changes x"),
            (ARGS.format('{ each = "random(i)" }'), "2 * x", "^$"),
        ]:
            with self.subTest(keys=keys, body=body):
                self.assertRegex(warnings(self.mine(keys, body), "WEAK_CHECK"), reason)

    def test_given_inputs_are_never_overwritten(self):
        body = "2 * x if list(x) == list(range(100)) else None"
        self.mine(ARGS.format('{ each = "i" }'), body, "--max-time=10ms")

    def test_a_rate_beyond_the_device_is_named(self):
        for amounts, keys in [
            ("bytes = 800\nflops = 100", []),
            ("bytes = 1e15\nflops = 1e18", ["bytes", "flops"]),
        ]:
            result = self.mine(ARGS.format('"normal"') + amounts, "2 * x", "--max-time=10ms")
            self.assertEqual(
                re.findall(r"`(\w+)` is too high", warnings(result, "BEYOND_PEAK")), keys
            )

    def test_a_diff_shows_lost_precision_which_never_gates(self):
        keys = ARGS.format("{ min = 1, max = 2 }") + "tolerance = { atol = 0, rtol = 0.01 }\n"
        self.assertEqual(metric(self.mine(keys, "2 * x"), "error").get("value", 0), 0)
        self.commit()
        self.write("ops.py", "def plain(x): return 2 * x\ndef mine(x): return 2.01 * x\n")
        table = self.do(["gpubench", "run", "--check-only", "--against=git:HEAD", "--strict"])
        self.assertRegex(table, r"error +0.0% of tolerance +50.0% of tolerance")
        own = metric(self.mine(keys + 'signals.error = { value = "max(y)" }', "2 * x"), "error")
        self.assertEqual(own["kind"], "METRIC_KIND_SIGNAL")

    def test_a_message_names_only_the_true_cause(self):
        small = ARGS.format("{ min = 0, max = 0.001 }") + "tolerance = { atol = 0.01 }"
        self.write("gpubench.toml", KERNEL + small)
        self.write("ops.py", "def plain(x): return 2 * x\nmine = plain\n")
        for flag in ("--check-only", "--max-time=10ms"):
            for result in self.results(flag).values():
                self.assertRegex(result["message"], "^The check of y is refused")
