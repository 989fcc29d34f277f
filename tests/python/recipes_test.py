"""Runs the shell steps of deploy/ci as GitHub Actions and GitLab CI would."""

import json
import re
import shutil
import xml.etree.ElementTree as xml

import yaml
from lab import CHECKOUT, Lab

RECIPES = CHECKOUT / "deploy/ci"
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


def load(name):
    return yaml.safe_load((RECIPES / name).read_text())


def expand(value, context):
    """GitHub's expressions, as far as the recipes use them: names, quoted text and ||."""

    def first_set(found):
        terms = [term.strip() for term in found[1].split("||")]
        return next(filter(None, (t[1:-1] if t[0] == "'" else context[t] for t in terms)), "")

    return re.sub(r"\$\{\{(.*?)}}", first_set, str(value))


class Project(Lab):
    """A repository with a benchmark and a suite, and with gpubench where the recipes expect it."""

    def setUp(self):
        super().setUp()
        shutil.copytree(CHECKOUT / "tests/e2e/suites/sum", self.work, dirs_exist_ok=True)
        shutil.copytree(RECIPES, self.work / "third_party/gpubench/deploy/ci")
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", self.work)
        self.commit(10)

    def git(self, *words):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return self.do(["git", *who, *words]).strip()

    def commit(self, milliseconds):
        rows = [
            {"name": "parse", "real_time": milliseconds + i / 100, "time_unit": "ms"}
            for i in range(5)
        ]
        text = json.dumps({"benchmarks": rows})
        (self.work / "benchmark").write_text(f"#!/bin/sh\necho '{text}' >\"${{2#*=}}\"\n")
        (self.work / "benchmark").chmod(0o755)
        self.git("add", "benchmark", "gpubench.toml", "sum.cc")
        self.git("commit", "--allow-empty", "--message=Next")
        self.git("checkout", "--detach")

    def no_shell_ran(self):
        self.assertEqual(list(self.folder.rglob("ran")), [])


class GitHub(Project):
    def steps(self, steps, context, variables):
        """Gives the first step that fails, or else the last."""
        for step in steps:
            if "run" in step:
                self.assertNotIn("${{", step["run"])
                given = {key: expand(value, context) for key, value in step.get("env", {}).items()}
                done = self.call([*BASH, step["run"]], **variables | given)
            elif step["uses"].startswith("./"):
                folder = self.work / step["uses"]
                action = yaml.safe_load((folder / "action.yml").read_text())
                inputs = {key: item.get("default", "") for key, item in action["inputs"].items()}
                inputs = {
                    f"inputs.{key}": expand(value, context)
                    for key, value in (inputs | step["with"]).items()
                }
                inside = variables | {"GITHUB_ACTION_PATH": str(folder)}
                done = self.steps(action["runs"]["steps"], context | inputs, inside)
            else:
                continue
            if done.returncode != 0:
                break
        return done

    def job(self, steps, pull_request=0, context=()):
        for name in ("summary", "output"):
            (self.folder / name).write_text("")
        variables = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_REPOSITORY": "lab/ops",
            "GITHUB_SHA": self.git("rev-parse", "HEAD"),
            "GITHUB_REF": f"refs/pull/{pull_request}/merge" if pull_request else "refs/heads/main",
            "GITHUB_HEAD_REF": "topic" if pull_request else "",
            "GITHUB_PATH": str(self.folder / "path"),
            "GITHUB_OUTPUT": str(self.folder / "output"),
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "RUNNER_TEMP": str(self.folder),
        }
        known = {
            "vars.GPUBENCH_SERVER": self.address,
            "vars.GPUBENCH_CA": "",
            "secrets.GPUBENCH_TOKEN": self.token,
            "github.base_ref": "main" if pull_request else "",
            "github.event.repository.default_branch": "main",
            "github.run_id": "7",
            "github.job": "gate",
        }
        return self.steps(steps, known | dict(context), variables)

    def action(self, **inputs):
        inputs |= {"server": self.address, "token": self.token}
        return self.job([{"uses": "./third_party/gpubench/deploy/ci", "with": inputs}])

    def test_a_pull_request_is_gated_against_main(self):
        steps = load("github/pull-request.yml")["jobs"]["gate"]["steps"]
        for milliseconds, pull_request, code in [(10, 0, 0), (20, 3, 1), (20, 3, 1), (10, 3, 0)]:
            self.commit(milliseconds)
            done = self.job(steps, pull_request)
            self.assertEqual(done.returncode, code, done.stderr)
            summary = (self.folder / "summary").read_text()
            self.assertEqual(bool(re.search(r"parse.*regressed", summary)), code == 1, summary)

    def test_a_pull_request_without_a_baseline_fails(self):
        done = self.job(load("github/pull-request.yml")["jobs"]["gate"]["steps"], pull_request=3)
        self.assertEqual(done.returncode, 2)
        self.assertIn("--allow-missing-baseline", done.stderr)

    def test_a_dispatch_spreads_its_kernels_over_shards(self):
        jobs = load("github/dispatch.yml")["jobs"]
        self.job(jobs["plan"]["steps"], context={"inputs.shards": "2"})
        shards = json.loads((self.folder / "output").read_text().removeprefix("list="))
        self.assertEqual(shards, ["1/2", "2/2"])
        for shard in shards:
            context = {"inputs.kernels": "sum, su*", "matrix.shard": shard}
            done = self.job(jobs["measure"]["steps"], context=context)
            self.assertEqual(done.returncode, 0, done.stderr)
        measured = [
            r["name"] for run in "12" for r in self.ask("show", run, "--results")["results"]
        ]
        planned = self.ask("run", "--dry-run")["cases"]
        self.assertCountEqual(measured, [case["name"] for case in planned])

    def test_what_a_user_types_reaches_no_shell(self):
        jobs = load("github/dispatch.yml")["jobs"]
        typed = "$(touch ran)"
        for count in ["0", "65", "", typed, f"a[{typed}]"]:
            done = self.job(jobs["plan"]["steps"], context={"inputs.shards": count})
            self.assertIn("from 1 to 64", done.stderr)
        for name in ["kernels", "results", "base", "shard", "arguments"]:
            self.assertEqual(self.action(**{name: typed}).returncode, 2, name)
        self.no_shell_ran()

    def test_shards_of_globs_form_one_run(self):
        self.table("a 1.csv", one=1)
        self.table("a 2.csv", two=2)
        self.table("b.csv", three=3)
        for results, shard in [("a *.csv\n\n", "1/2"), ("b.csv", "2/2")]:
            done = self.action(results=results, shard=shard)
            self.assertEqual(done.returncode, 0, done.stderr)
        names = [result["name"] for result in self.ask("show", "1", "--results")["results"]]
        self.assertEqual((len(self.runs()), names), (1, ["one", "two", "three"]))
        self.assertIn("none*.csv", self.action(results="b.csv\nnone*.csv").stderr)


class GitLab(Project):
    def job(self, name, **variables):
        jobs = load("gitlab.yml")
        script = jobs[jobs[name]["extends"]]["before_script"] + jobs[name]["script"]
        return self.call(
            [*BASH, "\n".join(script)],
            GITLAB_CI="true",
            GPUBENCH_SERVER=self.address,
            GPUBENCH_TOKEN=self.token,
            CI_PROJECT_NAME="ops",
            CI_DEFAULT_BRANCH="main",
            CI_COMMIT_SHA=self.git("rev-parse", "HEAD"),
            **variables,
        )

    def report(self):
        return xml.parse(
            self.work / load("gitlab.yml")[".gpubench"]["artifacts"]["reports"]["junit"]
        )

    def test_a_merge_request_is_gated_against_main(self):
        done = self.job("benchmarks", CI_COMMIT_BRANCH="main")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.commit(20)
        done = self.job(
            "benchmarks",
            CI_MERGE_REQUEST_IID="4",
            CI_MERGE_REQUEST_SOURCE_BRANCH_NAME="topic",
            CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main",
        )
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIsNotNone(self.report().find(".//testcase[@name='parse']/failure"))

    def test_a_pipeline_measures_the_listed_kernels(self):
        done = self.job("kernels", KERNELS="sum", CI_NODE_INDEX="1", CI_NODE_TOTAL="2")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIsNotNone(self.report().find(".//testcase"))
