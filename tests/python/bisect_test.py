"""gpubench bisect, on a signal, which has no noise. tests/client/bisect_test.cc has the search."""

import csv
import io

from lab import Private

SUITE = """
[kernel.k]
kind = "host"
source = "k.cc"
timed = false
args = [{ name = "y", type = "f32", shape = [1], role = "out" }]
variant.plain.entry = "plain"
variant.mine.entry = "mine"
reference = "plain"

[kernel.cost]
kind = "host"
source = "k.cc"
timed = false
entry = "cost"
args = [{ name = "y", type = "f32", shape = [1], role = "out" }]
signals.cost = { value = "sum(y)", better = "lower" }
"""


class Bisect(Private):
    def step(self, subject, cost=100, mine=1):
        functions = {"plain": 1, "mine": mine, "cost": cost}
        self.write(
            "k.cc", "".join(f"void {f}(float* y) {{ *y = {v}; }}\n" for f, v in functions.items())
        )
        self.commit(subject)
        return self.do(["git", "rev-parse", "HEAD"]).strip()

    def bisect(self, *words, code=0):
        done = self.call(["gpubench", "bisect", *words, "--output=csv=../found.csv"])
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        self.text = done.stdout
        return list(csv.DictReader(io.StringIO((self.folder / "found.csv").read_text())))

    def test_each_case_gets_its_own_commit_with_todays_suite(self):
        good = self.step("First")
        self.step("Typo", cost="oops")
        self.step("Mended")
        slow = self.step("=Slower", cost=150)
        self.step("Typo again", cost="oops")
        self.step("Mended again", cost=150)
        wrong = self.step("Wrong", cost=150, mine=2)
        self.step("Last", cost=150, mine=2)
        self.write("gpubench.toml", SUITE)
        self.write("k.cc", "an edit that no step may see")
        status = self.do(["git", "status", "--porcelain", "--branch"])
        rows = {(row["case"], row["metric"]): row for row in self.bisect(good)}
        cost, mine = rows["cost/default", "cost"], rows["k/mine", ""]
        self.assertEqual(
            (cost["commit"], cost["change"], cost["subject"]), (slow, "0.5", "'=Slower")
        )
        self.assertEqual((mine["commit"], mine["verdict"]), (wrong, "broken"))
        self.assertIn(f"Culprit: {slow[:12]} =Slower\n", self.text)
        self.assertEqual(self.do(["git", "status", "--porcelain", "--branch"]), status)
        self.assertEqual(self.call(["gpubench", "history", "cost", "--metric=cost"]).returncode, 2)
        self.assertEqual({row["case"] for row in self.bisect(good, "HEAD", "k")}, {"k/mine"})

    def test_commits_that_cannot_be_measured_leave_a_range(self):
        self.write("gpubench.toml", SUITE)
        good = self.step("First")
        self.write("gpubench.toml", "not a suite")
        unreadable = self.step("Spoil the suite")
        self.write("gpubench.toml", SUITE)
        bad = self.step("Slower", cost=150)
        row = self.bisect(good, code=1)[-1]
        self.assertEqual(
            (row["commit"], row["candidates"]), (f"{good}..{bad}", f"{unreadable} {bad}")
        )

    def test_no_change_and_wrong_ends(self):
        self.write("gpubench.toml", SUITE)
        good = self.step("First")
        self.step("Second")
        self.assertEqual(self.bisect(good, code=1), [])
        self.assertIn("No case has been shown to change", self.text)
        for words, cause in [
            (["HEAD", good], "is no ancestor"),
            (["nowhere"], "no revision nowhere"),
            ([good, "HEAD", "kk"], 'unknown kernel "kk"'),
        ]:
            done = self.call(["gpubench", "bisect", *words])
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)
