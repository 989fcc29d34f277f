"""gpubench tune and run --tuned. Most searches are for a signal, which has no noise."""

import csv
import io
import json
import os
import signal

from lab import WithPackage

# Its cost is least at a = n and b = 3. Where b is 2 it costs nothing, but is wrong.
SOURCE = """
#ifndef SCALE
#define SCALE 1
#endif
void plain(int* y, int* cost, int n, int a, int b) { *y = 1, *cost = 0; }
void tuned(int* y, int* cost, int n, int a, int b) {
  *y = b != 2;
  *cost = b == 2 ? 0 : SCALE * (10 + (a - n) * (a - n) + (b - 3) * (b - 3));
}
"""
SUITE = """
[kernel.k]
kind = "host"
source = "k.cc"
timed = false
axes = { n = [5] }
args = [
  { name = "y", type = "i32", shape = [1], role = "out" },
  { name = "cost", type = "i32", shape = [1], role = "out", check = false },
]
reference = "plain"
signals.cost = { value = "sum(cost)", better = "lower" }
signals.merit = { value = "1000 - sum(cost)", better = "higher" }
signals.plain = { value = "sum(cost)" }
variant.plain = { entry = "plain", pass = ["y", "cost", "i32(n)", "i32(0)", "i32(0)"] }

[kernel.k.variant.tuned]
entry = "tuned"
pass = ["y", "cost", "i32(n)", "i32(a)", "i32(b)"]
axes = { a = [0, 1, 2, 3, 4, 5, 6, 7], b = [0, 1, 2, 3, 4, 5], style = ["wide"], fast = [true] }
"""
BEST = "a=5,b=3,fast=true,style=wide"


class Tune(WithPackage):
    def setUp(self):
        super().setUp()
        self.write("k.cc", SOURCE)
        self.write("gpubench.toml", SUITE)

    def tune(self, *flags, metric="cost"):
        words = ["gpubench", "tune", f"--metric={metric}", "--output=csv=../trials.csv", *flags]
        self.text = self.do([*words, "--output=json=../run.json"])
        rows = csv.DictReader(io.StringIO((self.folder / "trials.csv").read_text()))
        self.trials = list(dict.fromkeys(row["case"] for row in rows))
        return json.loads((self.folder / "run.json").read_text())["searches"]

    def refusal(self, *words):
        done = self.call(["gpubench", *words])
        self.assertEqual(done.returncode, 2, done.stderr)
        return done.stderr

    def test_the_winner_is_right_and_is_the_next_incumbent(self):
        [search] = self.tune("--trials=30", "--output=header=../best.h")
        winner = search["winner"]
        self.assertEqual(winner["values"], {"a": 5, "b": 3, "style": "wide", "fast": True})
        self.assertAlmostEqual(winner["gain"], 1 - 10 / 44)
        self.assertEqual(len(self.trials), 30)
        self.assertIn("wrong_result", self.text)
        self.assertIn("#define K_A 5\n", (self.folder / "best.h").read_text())
        self.assertIn("The best so far", self.do(["gpubench", "show", "--format=html"]))
        self.assertIn("unknown case", self.refusal("history", "k/tuned", "--metric=cost"))
        self.do(["gpubench", "admin", "prune", "--runs=1s"])

        [search] = self.tune("--trials=3", "--strategy=random")
        self.assertEqual((search["winner"]["incumbent"], search["winner"]["tuning"]), (BEST, BEST))
        self.assertNotIn("gain", search["winner"])
        self.assertEqual(self.trials[0], "k/tuned/a=5,b=3,fast=true,n=5,style=wide")

    def test_tuned_runs_the_winner_on_both_sides(self):
        self.commit()
        self.assertIn("gpubench tune k --variant tuned --axis n=5", self.refusal("run", "--tuned"))
        self.tune("--axis=a=4,9", "--axis=b=3,4")
        self.write("k.cc", "#define SCALE 2\n" + SOURCE)
        words = ["gpubench", "run", "--tuned", "--against=git:HEAD", "--format=json"]
        cases = {case["name"]: case["verdict"] for case in json.loads(self.do(words))["cases"]}
        expected = {"k/plain/n=5": "VERDICT_UNCHANGED"}
        expected["k/tuned/a=4,b=3,fast=true,n=5,style=wide"] = "VERDICT_REGRESSED"
        self.assertEqual(cases, expected)
        self.assertIn("at n=6", self.refusal("run", "--tuned", "--axis=n=6"))
        self.write("gpubench.toml", SUITE + 'where = "a != 4"\n')
        self.assertIn("no winner that fits", self.refusal("run", "--tuned"))

    def test_a_winner_is_checked_and_compared_or_else_refused(self):
        suite = SUITE.replace('reference = "plain"', 'reference = "tuned"')
        self.write("gpubench.toml", suite + 'where = "a != 7"\n')
        self.commit()
        self.tune("--axis=a=4,5", "--axis=b=3")
        self.assertIn("no winner that fits", self.refusal("run", "--tuned", "--axis=a=3,4"))
        self.write("k.cc", SOURCE.replace("b != 2", "b != 3"))
        self.assertIn("wrong_result", self.call(["gpubench", "run", "--tuned"]).stdout)

        self.write("k.cc", SOURCE)
        self.write("gpubench.toml", suite)
        self.tune("--axis=a=7", "--axis=b=3,4")
        self.assertIn("without being compared", self.text)
        self.assertIn("exclude the winner", self.refusal("run", "--tuned", "--against=git:HEAD"))
        self.write(
            "gpubench.toml", SUITE.replace('entry = "plain"', 'where = "n < 3", entry = "plain"')
        )
        self.assertIn("reference does not run", self.refusal("tune", "--metric=cost"))

    def test_a_noisy_signal_is_measured_until_it_tells(self):
        noisy = "(a == 5 ? 500 : 1000) + std::random_device()() % 50; (void)"
        source = SOURCE.replace("b == 2 ? 0 : SCALE *", noisy)
        self.write("k.cc", "#include <random>\n" + source)
        [search] = self.tune("--axis=a=0,5", "--axis=b=0")
        self.assertEqual(search["winner"]["values"]["a"], 5)

    def test_each_shape_starts_from_the_last_ones_winner(self):
        self.write("gpubench.toml", SUITE + 'defines = { SCALE = "1 + (a < 0)", N = "n" }\n')
        flags = ["--axis=n=5,6", "--axis=b=3", "--output=header=../best.h"]
        searches = self.tune(*flags, metric="merit")
        self.assertEqual([one["winner"]["values"]["a"] for one in searches], [5, 6])
        self.assertEqual(self.trials[9], "k/tuned/a=5,b=3,fast=true,n=6,style=wide")
        self.write(
            "use.c", '#define K_TUNED_N_6\n#include "../best.h"\n_Static_assert(N == 6, "");\n'
        )
        self.do(["gcc", "-fsyntax-only", "use.c"])

    def test_a_billion_points_are_sampled_and_the_seed_sets_which(self):
        axes = "".join(f"x{i} = {list(range(10))}, " for i in range(9))
        self.write(
            "gpubench.toml", SUITE.replace("style =", axes + "style =") + 'where = "x0 == x1"\n'
        )
        lists = []
        for seed in (1, 1, 2):
            [search] = self.tune("--trials=12", f"--seed={seed}", "--axis=b=2,3", "--axis=a=0")
            self.do(["gpubench", "stop"])
            os.rename(self.home, self.folder / f"home{len(lists)}")
            lists.append(self.trials)
        self.assertEqual(search["points"], 2e9)
        self.assertEqual((lists[0] == lists[1], lists[0] == lists[2]), (True, False))
        self.assertIn("gpubench tune", self.refusal("run"))

    def test_it_survives_a_crash_and_a_cancelled_one_keeps_its_best(self):
        daemon = self.serve(["gpubenchd", "--data=../data"])
        self.environment["GPUBENCH_SERVER"] = f"unix:{self.folder}/data/gpubench.sock"
        many = f"--axis=a={','.join(map(str, range(400)))}"
        self.do(["gpubench", "tune", "--metric=cost", "--budget=1h", many, "--detach"])

        def trials():
            return json.loads(self.do(["gpubench", "show", "--format=json"]))["searches"][0][
                "trials"
            ]

        before = self.until(trials)
        daemon.send_signal(signal.SIGKILL)
        daemon.wait()
        self.serve(["gpubenchd", "--data=../data"])
        self.until(lambda: trials() > before + 20)
        self.do(["gpubench", "cancel"])
        self.assertRegex(self.do(["gpubench", "show"]), r"Best so far: a=\d+,b=\d.*not confirmed")
        results = json.loads(self.do(["gpubench", "show", "--results", "--format=json"]))["results"]
        self.assertEqual([one["trial"] for one in results], list(range(1, len(results) + 1)))
        self.assertIn("no winner", self.refusal("run", "--tuned"))

    def test_what_cannot_be_tuned_says_why(self):
        for flags, cause in [
            ([], "It is not timed"),
            (["--metric=plain"], "no direction"),
            (["--metric=cots"], 'Did you mean "cost"'),
            (["--metric=cost", "--variant=plain"], "nothing to tune"),
            (["--metric=cost", "--trials=1001"], "1000 trials at most"),
        ]:
            self.assertIn(cause, self.refusal("tune", *flags))
        done = self.call(
            ["gpubench", "tune", "--metric=cost", "--axis=b=2", "--output=header=../h"]
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn("No tuning works", done.stdout)
        self.assertFalse((self.folder / "h").exists())

    def test_time_in_python(self):
        self.write(
            "bench.py",
            """
            import time, numpy, gpubench as gb

            @gb.kernel()
            def nap():
                return (numpy.ones(4),)

            @nap.variant(axes={"ms": [20, 40, 2, 30]})
            def sleeps(x, ms):
                time.sleep(ms / 1000)
                return x + 1
            """,
        )
        printed = self.script(
            """
            found = gb.tune("bench.py", max_time=0.05)
            [winner] = found.winners
            stops = {one["stopReason"] for one in found.json["results"]}
            print(winner.tuning, winner.low < winner.gain < winner.high, len(found), min(stops))
            """
        )
        self.assertEqual(printed, "{'ms': 2} True 4 STOP_REASON_BEATEN\n")
