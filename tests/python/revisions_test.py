"""Measuring git revisions: in place of the working tree, with today's suite, and in a history."""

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
            (["nowhere"], "no revision nowhere"),
            (["HEAD", "--commit=abcd"], "Leave out --commit"),
            (["HEAD", "--suite=builtin"], "needs a suite in a git repository"),
        ]:
            done = self.call(["gpubench", "run", "--at", *words])
            self.assertEqual(done.returncode, 2, words)
            self.assertIn(cause, done.stderr)

    def test_a_case_whose_source_came_later_is_not_measured(self):
        [result] = self.run_at("HEAD~2")["results"]
        self.assertEqual(result["status"], "CASE_STATUS_SKIPPED")


def kernel(name, keys):
    args = 'args = [{ name = "y", type = "f32", shape = [1], role = "out" }]'
    signal = 'signals.answer = { value = "sum(y)", better = "lower" }'
    return f"[kernel.{name}]\n{args}\n{signal}\n{keys}\n"


def host(name, source):
    return kernel(name, f'kind = "host"\nsource = "{source}"\nentry = "{name}"')


def python(name, entry):
    return kernel(name, f'kind = "python"\nframework = "numpy"\nentry = "{entry}"\npass = ["y"]')


class TodaysSuite(Private):
    def verdicts(self, *flags):
        done = self.call(
            ["gpubench", "run", "--check-only", "--against=git:HEAD", "--format=json", *flags]
        )
        self.assertIn(done.returncode, (0, 1), done.stderr)
        self.diff = json.loads(done.stdout)
        return {
            c["name"].split("/")[0]: c["verdict"].removeprefix("VERDICT_").lower()
            for c in self.diff["cases"]
        }

    def test_old_code_is_compared_and_new_code_is_added(self):
        self.use_system_python()
        self.write("same.h", "")
        self.write("was/moved.cc", "void moved(float* y) { *y = 1; }")

        def write_old_files(value):
            self.write("old.cc", f"void old(float* y) {{ *y = {value}; }}")
            self.write("value.h", f"constexpr float kValue = {value};")
            self.write("library.py", f"def f(y):\n    y[0] = {value}\n")

        write_old_files(1)
        self.commit()
        write_old_files(2)
        (self.work / "was/moved.cc").unlink()
        self.write("moved.cc", "void moved(float* y) { *y = 2; }")
        with (self.work / "old.cc").open("a") as old:
            old.write("void late(float* y) { *y = 1; }")
        self.write("glue.cc", '#include "value.h"\nvoid glue(float* y) { *y = kValue; }')
        self.write("fresh.cc", '#include "same.h"\nvoid fresh(float* y) { *y = 1; }')
        self.write("wrapper.py", "from library import f")
        self.write("novel.py", "def f(y):\n    y[0] = 1\n")
        suite = [host(name, f"{name}.cc") for name in ("old", "glue", "fresh", "moved")]
        suite += [host("late", "old.cc"), python("direct", "library:f")]
        suite += [python(name, f"{name}:f") for name in ("wrapper", "novel")]
        self.write("gpubench.toml", "".join(suite))
        expected = dict.fromkeys(["old", "glue", "moved", "direct", "wrapper"], "regressed")
        self.assertEqual(
            self.verdicts(), expected | dict.fromkeys(["fresh", "late", "novel"], "added")
        )
        self.assertIn("Today's gpubench.toml, fresh.cc", " ".join(self.diff["summary"]["notices"]))

    def test_todays_files_never_stand_in_for_the_revisions_own(self):
        self.use_system_python()
        body = "// The first line.\n// The second.\nvoid {}(float* y) {{ *y = {}; }}\n"
        for name in ("a", "b"):
            self.write(f"was_{name}/k.cc", "")
            (self.work / f"was_{name}/{name}").mkdir()
            self.write(f"was_{name}/{name}/k.cc", body.format(name, 1))
        self.write("first_name.cc", body.format("renamed", 1))
        self.write("include/value.h", "constexpr float kValue = 1;")
        self.write("hidden.cc", '#include "value.h"\nvoid hidden(float* y) { *y = kValue; }')
        self.write("library.py", "def f(y):\n    y[0] = 1\n")
        self.commit()
        self.do(["git", "rm", "-rq", "was_a", "was_b", "first_name.cc", "library.py"])
        for name in ("a", "b"):
            self.write(f"{name}/k.cc", body.format(name, 2))
        self.write("second_name.cc", body.format("renamed", 2))
        self.write("value.h", "constexpr float kValue = 2;")
        self.write("library/__init__.py", "def f(y):\n    y.fill(2)\n")
        suite = [host(name, f"{name}/k.cc") for name in ("a", "b")]
        suite += [host("renamed", "second_name.cc"), host("hidden", "hidden.cc")]
        suite += [python("package", "library:f")]
        self.write("gpubench.toml", 'include = ["include"]\n' + "".join(suite))
        self.assertEqual(list(self.verdicts().values()), ["regressed"] * 5)

    def test_a_project_that_is_all_new_passes(self):
        self.commit()
        self.write("k.cc", "void k(float* y) { *y = 1; }")
        self.write("gpubench.toml", host("k", "k.cc"))
        self.assertEqual(self.verdicts("--strict"), {"k": "added"})
        self.assertTrue(self.diff["summary"]["gate"]["passed"])

    def test_same_suite_replaces_the_revisions_own(self):
        self.write("k.cc", "void a(float* y) { *y = 1; } void b(float* y) { *y = 1; }")
        self.write("gpubench.toml", host("a", "k.cc"))
        self.commit()
        self.write("k.cc", "void a(float* y) { *y = 1; } void b(float* y) { *y = 2; }")
        self.write("gpubench.toml", host("b", "k.cc"))
        self.assertEqual(self.verdicts(), {"a": "removed", "b": "added"})
        self.assertEqual(self.verdicts("--same-suite"), {"b": "regressed"})
        self.assertIn(
            "applies to a git revision", self.call(["gpubench", "run", "--same-suite"]).stderr
        )


class History(Private):
    def post(self, numbers):
        """Of 12 commits, the seventh doubles the time."""
        for number in range(1, 13):
            self.commit(f"Commit {number}")
            self.do(["git", "tag", f"c{number}"])
        for number in numbers:
            self.do(["git", "checkout", "-q", f"c{number}"])
            self.table("../r.csv", k=(20 if number >= 7 else 10) + number / 100)
            self.do(["gpubench", "post", "../r.csv", "--branch=main", "--project=p"])
        return ["gpubench", "history", "k", "--branch=main", "--project=p"]

    def test_a_branch_is_in_the_order_of_its_commits(self):
        history = self.post([3, 10, 6, 8, 4, 7, 5, 9])
        points = json.loads(self.do([*history, "--format=json"]))["history"]["points"]
        self.assertEqual(
            [p["git"]["subject"] for p in points], [f"Commit {n}" for n in range(3, 11)]
        )
        last = json.loads(self.do([*history, "--limit=1", "--format=json"]))["history"]["points"]
        self.assertEqual([point["git"]["subject"] for point in last], ["Commit 10"])
        text = self.do(history)
        self.assertRegex(text, r"Commit 7 .* regressed")
        self.assertNotIn("bisect", text)

    def test_a_change_over_several_commits_gets_its_command(self):
        text = self.do(self.post([1, 2, 3, 4, 9, 10, 11, 12]))
        ends = [self.do(["git", "rev-parse", "--short=12", tag]).strip() for tag in ("c4", "c9")]
        self.assertIn("(5 commits)", text)
        self.assertIn(f"gpubench bisect {ends[0]} {ends[1]} k\n", text)
