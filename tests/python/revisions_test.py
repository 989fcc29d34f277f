"""Measuring a revision in place of the working tree."""

import json

from lab import Private

SUITE = """
[kernel.k]
kind = "host"
source = "k.cc"
args = [{ name = "y", type = "f32", shape = [1], role = "out" }]
signals.answer = { value = "sum(y)", better = "lower" }
variant.plain.entry = "k"
"""


class At(Private):
    def setUp(self):
        super().setUp()
        self.commit("No suite")
        (self.work / "gpubench.toml").write_text(SUITE)
        for answer in (1, 2):
            self.answer(answer)
            self.commit()
        self.answer(3)

    def answer(self, value):
        (self.work / "k.cc").write_text(f"void k(float* y) {{ *y = {value}; }}\n")

    def run_at(self, *words, **variables):
        argv = ["gpubench", "run", "--check-only", "--format=json", "--at", *words]
        return json.loads(self.do(argv, **variables))

    def test_the_run_has_the_revisions_code_and_commit(self):
        status = self.do(["git", "status", "--porcelain"])
        found = self.run_at("HEAD~1", GITHUB_ACTIONS="true", GITHUB_REF="refs/heads/main")
        values = {one["name"]: one["value"] for one in found["results"][0]["metrics"]}
        self.assertEqual(values["answer"], 1)
        git = found["run"]["git"]
        commit = self.do(["git", "rev-parse", "HEAD~1"]).strip()
        self.assertEqual((git["commit"], git["branch"], git["dirty"]), (commit, "", False))
        self.assertEqual(self.do(["git", "status", "--porcelain"]), status)
        self.assertEqual(self.run_at("HEAD", "--branch=old")["run"]["git"]["branch"], "old")

    def test_two_revisions_are_compared(self):
        [case] = self.run_at("HEAD", "--against=git:HEAD~1")["cases"]
        [answer] = [one for one in case["metrics"] if one["name"] == "answer"]
        self.assertEqual((answer["baseline"], answer["current"]), (1, 2))

    def test_what_cannot_be_measured_is_refused(self):
        for words, cause in [
            (["HEAD~2"], "does not have gpubench.toml"),
            (["nowhere"], "no revision nowhere"),
            (["HEAD", "--commit=abcd"], "Leave out --commit"),
            (["HEAD", "--suite=builtin"], "needs a suite in a git repository"),
        ]:
            done = self.call(["gpubench", "run", "--at", *words])
            self.assertEqual(done.returncode, 2, words)
            self.assertIn(cause, done.stderr)
