"""Runs deploy/ci and the release workflow's shell steps as GitHub Actions and GitLab CI would."""

import functools
import hashlib
import http.server
import json
import re
import shutil
import sys
import threading
import xml.etree.ElementTree as xml
import zipfile

import yaml
from lab import BIN, CHECKOUT, Folder, Lab

RECIPES = CHECKOUT / "deploy/ci"
SUBMODULE = "third_party/gpubench"
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]
# With this variable, git takes every repository for another user's, as it does in a container.
FOREIGN = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}


def load(name):
    return yaml.safe_load((RECIPES / name).read_text())


def evaluate(expression, context):
    """A condition or an expression of either service. A name that is not set is empty."""
    operators = {"&&": " and ", "||": " or ", "!": " not ", "\n": " "}
    functions = {"always": lambda: True, "cancelled": lambda: False, "format": str.format}
    functions["contains"] = lambda items, item: json.dumps(item in items)

    def in_python(found):
        word = found[0]
        if word[0] in "'\"" or word in functions:
            return word
        return operators.get(word) or repr(context.get(word.removeprefix("$"), ""))

    words = r"""'[^']*'|"[^"]*"|&&|\|\||!(?!=)|\n|\$?[\w.*-]+"""
    return eval(re.sub(words, in_python, expression).strip(), functions)


def expand(value, context):
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    return re.sub(r"\$\{\{(.*?)}}", lambda found: evaluate(found[1], context), text)


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Project(Lab):
    """A repository with a benchmark and a suite, and with gpubench where the recipes expect it."""

    def setUp(self):
        super().setUp()
        shutil.copytree(CHECKOUT / "tests/e2e/suites/sum", self.work, dirs_exist_ok=True)
        shutil.copytree(RECIPES, self.work / SUBMODULE / "deploy/ci")
        for name in (".gitignore", "CMakeLists.txt"):
            shutil.copy(CHECKOUT / name, self.work / SUBMODULE)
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
        write_script(self.work / "benchmark", f"echo '{text}' >\"${{2#*=}}\"")
        self.git("add", "benchmark", "gpubench.toml", "sum.cc")
        self.git("commit", "--allow-empty", "--message=Next")
        self.git("checkout", "--detach")

    def publish(self, branch):
        self.git("branch", "--force", branch)
        self.git("fetch", "origin")

    def wheel(self, command="gpubench", scripts=False):
        """Gives a wheel's path and checksum. Its command leaves a mark, and runs the client."""
        path = self.folder / "gpubench_tools-0-py3-none-any.whl"
        program = f'#!/bin/sh\ntouch {self.folder}/from-wheel\nexec {BIN}/gpubench "$@"\n'
        files = {f"gpubench_tools-0.data/scripts/{command}": program}
        if not scripts:
            files = {
                "tools/client": program,
                "tools/__init__.py": "import os, sys\ndef main():\n"
                "    os.execv(os.path.dirname(__file__) + '/client', sys.argv)\n",
                "gpubench_tools-0.dist-info/entry_points.txt": "[console_scripts]\n"
                f"{command} = tools:main\n",
            }
        with zipfile.ZipFile(path, "w") as wheel:
            for name, text in files.items():
                member = zipfile.ZipInfo(name)
                member.external_attr = 0o100755 << 16
                wheel.writestr(member, text)
        return path, hashlib.sha256(path.read_bytes()).hexdigest()

    def wheel_ran(self):
        return (self.folder / "from-wheel").exists()

    def no_shell_ran(self):
        self.assertEqual(list(self.folder.rglob("ran")), [])


class GitHub(Project):
    def steps(self, steps, context, variables):
        """Gives the first step that fails, or else the last."""
        for step in steps:
            if "run" in step:
                self.assertNotIn("${{", step["run"])
                given = {key: expand(value, context) for key, value in step.get("env", {}).items()}
                added = (self.folder / "path").read_text().splitlines()
                given["PATH"] = ":".join([*reversed(added), self.environment["PATH"]])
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

    def push(self):
        return {"github.event_name": "push", "github.ref": "refs/heads/main"}

    def pull_request(self, base="main", repository="lab/ops"):
        return {
            "github.event_name": "pull_request",
            "github.ref": "refs/pull/3/merge",
            "github.head_ref": "topic",
            "github.base_ref": base,
            "github.event.pull_request.head.repo.full_name": repository,
        }

    def merge_group(self, base="main"):
        return {
            "github.event_name": "merge_group",
            "github.ref": f"refs/heads/gh-readonly-queue/{base}/pr-3-{'0' * 40}",
            "github.event.merge_group.base_ref": f"refs/heads/{base}",
        }

    def context(self, given):
        known = {
            "vars.GPUBENCH_SERVER": self.address,
            "secrets.GPUBENCH_TOKEN": self.token,
            "github.actor": "ada",
            "github.repository": "lab/ops",
            "github.sha": self.git("rev-parse", "HEAD"),
            "github.event.repository.default_branch": "main",
            "github.run_id": "7",
            "github.job": "gate",
        }
        return known | self.push() | dict(given)

    def job(self, steps, context=(), **variables):
        context = self.context(context)
        for name in ("actor", "base_ref", "event_name", "head_ref", "ref", "repository", "sha"):
            variables[f"GITHUB_{name.upper()}"] = context.get(f"github.{name}", "")
        for name in ("summary", "output", "path"):
            (self.folder / name).write_text("")
        variables |= {
            "GITHUB_ACTIONS": "true",
            "GITHUB_WORKSPACE": str(self.work),
            "GITHUB_PATH": str(self.folder / "path"),
            "GITHUB_OUTPUT": str(self.folder / "output"),
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "RUNNER_TEMP": str(self.folder),
        }
        return self.steps(steps, context, variables)

    def action(self, context=(), **inputs):
        inputs = {"server": self.address, "token": self.token} | inputs
        return self.job([{"uses": f"./{SUBMODULE}/deploy/ci", "with": inputs}], context)

    def workflow(self, context, **variables):
        """Runs pull-request.yml. Gives the exit code of each job that was not skipped."""
        recipe = load("github/pull-request.yml")
        context = self.context(context)
        # YAML reads the key `on` as true.
        self.assertIn(context["github.event_name"], recipe[True])
        codes, self.errors, self.summary = {}, "", ""
        for name, job in recipe["jobs"].items():
            result = "skipped"
            if evaluate(job["if"], context):
                # Without one of these, GitHub also skips a job whose needs did not succeed.
                self.assertTrue("needs" not in job or re.search("always|cancelled", job["if"]))
                done = self.job(job["steps"], context | {"github.job": name}, **variables)
                codes[name] = done.returncode
                result = "success" if done.returncode == 0 else "failure"
                self.errors += done.stderr
                self.summary += (self.folder / "summary").read_text()
            context[f"needs.{name}.result"] = result
            if self.git("rev-parse", "HEAD") != context["github.sha"]:
                self.git("checkout", "--recurse-submodules", context["github.sha"])
        return codes

    def expect(self, context, **codes):
        self.assertEqual(self.workflow(context), codes, self.errors)

    def test_a_pull_request_is_gated_against_main(self):
        self.expect(self.push(), measure=0, gate=0)
        for milliseconds, code in [(20, 1), (20, 1), (10, 0)]:
            self.commit(milliseconds)
            self.expect(self.pull_request(), measure=code, gate=code)
            self.assertEqual(bool(re.search(r"parse.*regressed", self.summary)), code == 1)

    def test_other_terms_fail_a_pull_request_until_a_reviewer_accepts_them(self):
        self.publish("main")
        suite = self.work / "gpubench.toml"
        suite.write_text(suite.read_text().replace('value = "n"', 'value = "n - 1"'))
        self.commit(10)
        label = {"github.event.pull_request.labels.*.name": ["benchmark-change"]}
        for event, code in [
            (self.pull_request(), 1),
            (self.pull_request() | label, 0),
            (self.merge_group(), 0),
        ]:
            self.assertEqual(self.action(event, arguments="--check-only").returncode, code)

    def test_a_pull_request_without_a_baseline_fails(self):
        self.expect(self.pull_request(), measure=2, gate=1)
        self.assertIn("--allow-missing-baseline", self.errors)

    def test_a_job_with_mains_ref_that_acts_on_another_change_needs_a_baseline(self):
        self.table("a.csv", one=1)
        done = self.action({"github.event_name": "workflow_run"}, results="a.csv")
        self.assertEqual(done.returncode, 2, done.stderr)

    def test_a_forks_pull_request_fails_the_gate_and_asks_for_no_runner_of_the_lab(self):
        for base in ("main", "release"):
            self.expect(self.pull_request(base, repository="stranger/ops"), gate=1)
            self.assertIn("push it to a branch", self.errors)
        jobs = load("github/pull-request.yml")["jobs"]
        self.assertEqual(jobs["gate"]["runs-on"], "ubuntu-latest")

    def test_a_change_to_another_branch_is_gated_against_that_branch(self):
        self.expect(self.push(), measure=0, gate=0)
        self.commit(5)
        self.publish("release/1")
        for event in (self.pull_request("release/1"), self.merge_group("release/1")):
            # 10 would pass against main.
            for milliseconds, code in [(10, 1), (5, 0)]:
                self.commit(milliseconds)
                self.expect(event, base=0, measure=code, gate=code)

    def test_a_base_is_measured_with_its_own_submodules_but_todays_recipes(self):
        def commit_in(folder):
            self.git("-C", folder, "init")
            self.git("-C", folder, "add", ".")
            self.git("-C", folder, "commit", "--message=Next")

        recipes = self.work / SUBMODULE / "deploy/ci"
        shutil.rmtree(recipes)
        commit_in(SUBMODULE)
        (self.work / "library").mkdir()
        shutil.copy(self.work / "benchmark", self.work / "library")
        commit_in("library")
        for folder in (SUBMODULE, "library"):
            self.git("submodule", "add", f"./{folder}", folder)
        self.git("submodule", "absorbgitdirs")
        fast = (self.work / "benchmark").read_text()
        write_script(self.work / "benchmark", 'exec library/benchmark "$@"')
        self.git("commit", "--all", "--message=Base")
        self.publish("release")

        shutil.copytree(RECIPES, recipes)
        commit_in(SUBMODULE)
        (self.work / "library/benchmark").write_text(fast.replace(": 10", ": 20"))
        commit_in("library")
        self.git("commit", "--all", "--message=Slower")
        codes = self.workflow(self.pull_request("release"), **FOREIGN)
        self.assertEqual(codes, {"base": 0, "measure": 1, "gate": 1}, self.errors)
        # A suite's upload runs git in each submodule.
        self.do(["git", "-C", "library", "ls-files"], **FOREIGN)

    def test_a_base_that_cannot_be_measured_fails_the_gate(self):
        self.expect(self.pull_request("unknown"), base=2, gate=1)

    def test_a_change_cannot_be_stored_as_its_own_baseline(self):
        self.publish("release")
        self.commit(20)
        self.table("a.csv", one=1)
        done = self.action(self.pull_request("release"), results="a.csv", baseline=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("checkout_base.sh", done.stderr)

    def test_a_merge_queue_is_gated_and_gives_no_baseline(self):
        self.expect(self.merge_group(), measure=2, gate=1)
        self.expect(self.push(), measure=0, gate=0)
        for _ in range(2):
            self.commit(20)
            self.git("checkout", "-B", "main")
            self.expect(self.merge_group(), measure=1, gate=1)

    def test_a_merge_queue_runs_a_suite_against_its_own_base(self):
        self.commit(5)
        self.publish("release")
        base = self.git("rev-parse", "HEAD")
        self.commit(5)
        self.action(self.merge_group("release"), arguments="--max-shapes 1 --max-time 10ms")
        self.assertEqual(self.runs()[0]["baseline"]["git"]["commit"], base)

    def test_dependabot_is_told_which_secret_to_add(self):
        self.expect(self.push(), measure=0, gate=0)
        self.commit(10)
        event = self.pull_request() | {"github.actor": "dependabot[bot]"}
        self.expect(event | {"secrets.GPUBENCH_TOKEN": ""}, measure=3, gate=1)
        for text in (self.errors, self.summary):
            self.assertIn("Secrets and variables > Dependabot", text)
        self.expect(event, measure=0, gate=0)

    def test_a_socket_or_a_runners_login_needs_no_token(self):
        self.table("a.csv", one=1)
        self.do(["gpubench", "login", self.address, "--token", self.token])
        for server in (self.address, f"unix:{self.folder}/data/gpubench.sock"):
            done = self.action(server=server, token="", results="a.csv")
            self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_container_may_read_a_checkout_of_another_user(self):
        self.expect(self.push(), measure=0, gate=0)
        self.assertFalse((self.folder / ".gitconfig").exists())
        self.commit(20)
        self.assertEqual(self.workflow(self.pull_request(), **FOREIGN), {"measure": 1, "gate": 1})
        trusted = self.git("config", "--global", "--get-all", "safe.directory")
        self.assertEqual(trusted, str(self.work.resolve()))

    def test_a_wheel_at_a_url_comes_before_the_client_on_path(self):
        class Quiet(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_):
                pass

        files = functools.partial(Quiet, directory=self.folder)
        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), files))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        path, checksum = self.wheel()
        url = f"http://127.0.0.1:{server.server_port}/{path.name}"

        def naming(url, checksum):
            return {"vars.GPUBENCH_WHEEL": url, "vars.GPUBENCH_WHEEL_SHA256": checksum}

        for wrong, cause in [
            (naming(url, ""), "needs a checksum"),
            (naming(url, "0" * 64), checksum),
            (naming(url + ".gone", checksum), "404"),
        ]:
            self.expect(wrong, measure=2, gate=1)
            self.assertIn(cause, self.errors)
        self.assertFalse(self.wheel_ran())
        write_script(self.folder / "stale/gpubench", "echo gpubench 0.0.1")
        self.environment["PATH"] = f"{self.folder}/stale:{self.environment['PATH']}"
        self.expect(naming(url, checksum), measure=0, gate=0)
        self.assertIn("parse", self.summary)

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
        for name in ["kernels", "results", "base", "shard", "arguments", "wheel"]:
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
        known = {
            "GITLAB_CI": "true",
            "GPUBENCH_SERVER": self.address,
            "GPUBENCH_TOKEN": self.token,
            "CI_PROJECT_NAME": "ops",
            "CI_PROJECT_DIR": str(self.work),
            "CI_DEFAULT_BRANCH": "main",
            "CI_COMMIT_SHA": self.git("rev-parse", "HEAD"),
        }
        return self.call([*BASH, "\n".join(script)], **known | variables)

    def merge_request(self, target="main"):
        return {
            "CI_PIPELINE_SOURCE": "merge_request_event",
            "CI_MERGE_REQUEST_IID": "4",
            "CI_MERGE_REQUEST_PROJECT_ID": "1",
            "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "1",
            "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "topic",
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": target,
        }

    def pipeline(self, variables):
        """Gives the exit code of each job whose rules fit, in the order of their stages."""
        head = self.git("rev-parse", "HEAD")
        jobs, codes = load("gitlab.yml"), {}
        for name in sorted(jobs, key=lambda name: jobs[name].get("stage") != ".pre"):
            context = variables | {"CI_DEFAULT_BRANCH": "main"}
            if any(evaluate(rule["if"], context) for rule in jobs[name].get("rules", [])):
                codes[name] = self.job(name, **variables).returncode
                self.git("checkout", head)
        return codes

    def report(self):
        return xml.parse(
            self.work / load("gitlab.yml")[".gpubench"]["artifacts"]["reports"]["junit"]
        )

    def test_a_merge_request_is_gated_against_main(self):
        done = self.job("benchmarks", CI_COMMIT_BRANCH="main")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.commit(20)
        self.assertEqual(self.pipeline(self.merge_request()), {"benchmarks": 1})
        self.assertIsNotNone(self.report().find(".//testcase[@name='parse']/failure"))

    def test_a_pipeline_measures_the_listed_kernels(self):
        done = self.job("kernels", KERNELS="sum", CI_NODE_INDEX="1", CI_NODE_TOTAL="2")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIsNotNone(self.report().find(".//testcase"))

    def test_a_merge_request_to_another_branch_is_gated_against_that_branch(self):
        self.commit(5)
        self.publish("release")
        for milliseconds, code in [(10, 1), (5, 0)]:
            self.commit(milliseconds)
            codes = self.pipeline(self.merge_request("release"))
            self.assertEqual(codes, {"benchmarks-base": 0, "benchmarks": code})

    def test_a_job_says_that_protected_variables_were_withheld(self):
        self.addCleanup(self.call, ["gpubench", "stop"])
        none = {"GPUBENCH_SERVER": "", "GPUBENCH_TOKEN": ""}
        fork = {"CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "2"}
        for name, variables, code, remedy in [
            ("benchmarks", self.merge_request() | {"GPUBENCH_TOKEN": ""}, 3, "Protect variable"),
            ("benchmarks", self.merge_request() | none, 2, "Protect variable"),
            ("benchmarks", self.merge_request() | none | fork, 2, "A fork's pipeline"),
            ("kernels", none | {"CI_NODE_INDEX": "1", "CI_NODE_TOTAL": "1"}, 2, "Protect variable"),
        ]:
            done = self.job(name, **variables)
            self.assertEqual(done.returncode, code, done.stderr)
            self.assertIn(remedy, done.stderr)

    def test_a_wheel_at_a_path_needs_neither_pip_nor_venv(self):
        # With -S, this Python has no packages beyond the standard library.
        write_script(self.folder / "bare/python3", f'exec {sys.executable} -S "$@"')
        self.environment["PATH"] = f"{self.folder}/bare:/usr/bin:/bin"
        for scripts in (False, True):
            path, _ = self.wheel(scripts=scripts)
            done = self.job("benchmarks", CI_COMMIT_BRANCH="main", GPUBENCH_WHEEL=str(path))
            self.assertEqual((done.returncode, self.wheel_ran()), (0, True), done.stderr)
            (self.folder / "from-wheel").unlink()


class Install(Project):
    def setUp(self):
        super().setUp()
        write_script(self.work / SUBMODULE / "deploy/setup.sh", 'echo "setup $*"')

    def install(self, **variables):
        return self.call([f"{SUBMODULE}/deploy/ci/install.sh"], **variables)

    def with_client(self, script):
        write_script(self.folder / "other/gpubench", script)
        return self.install(PATH=f"{self.folder}/other:/usr/bin:/bin")

    def test_a_wheels_folder_hides_no_other_program(self):
        done = self.install(GPUBENCH_WHEEL=str(self.wheel()[0]))
        folder = self.work / done.stdout.strip()
        self.assertEqual([path.name for path in folder.iterdir()], ["gpubench"])

    def test_no_other_client_stands_in_for_a_wheel_that_does_not_work(self):
        for path in (self.wheel(command="other")[0], "benchmark", "missing.whl"):
            done = self.install(GPUBENCH_WHEEL=str(path))
            self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
            self.assertNotIn("Traceback", done.stderr)

    def test_an_older_client_on_path_serves_with_a_warning(self):
        for version, warned in [("0.0.9", True), ("10.0.0", False)]:
            done = self.with_client(f"echo gpubench {version}")
            self.assertEqual(done.stdout, f"{self.folder}/other\n")
            self.assertEqual("older than the recipes" in done.stderr, warned)

    def test_the_client_is_built_if_the_program_on_path_is_not_one(self):
        for script in ("exit 127", "echo Another GPU benchmark"):
            done = self.with_client(script)
            self.assertEqual(done.stdout, f"{self.work / SUBMODULE}/build/bin\n")
            self.assertIn("setup -DGPUBENCH_DAEMON=OFF", done.stderr)


class Release(Folder):
    def setUp(self):
        super().setUp()
        self.jobs = load(CHECKOUT / ".github/workflows/release.yml")["jobs"]

    def step(self, job, name, **variables):
        steps = self.jobs[job]["steps"]
        script = next(step["run"] for step in steps if step.get("name", "").startswith(name))
        return self.call([*BASH, script], **variables)

    def test_a_tag_must_be_the_version(self):
        shutil.copy(CHECKOUT / "CMakeLists.txt", self.work)
        output = self.folder / "output"

        def check(ref):
            return self.step("version", "Check", GITHUB_REF=ref, GITHUB_OUTPUT=str(output))

        self.assertEqual(check("refs/heads/main").returncode, 0)
        version = re.fullmatch(r"version=(\d+\.\d+\.\d+)\n", output.read_text())[1]
        self.assertEqual(check(f"refs/tags/v{version}").returncode, 0)
        self.assertEqual(check(f"refs/tags/v{version}1").returncode, 1)

    def test_only_a_pushed_tag_publishes(self):
        for event, publishes in [("push", True), ("workflow_dispatch", False)]:
            context = {"github.event_name": event}
            self.assertEqual(evaluate(self.jobs["publish"]["if"], context), publishes)

    def test_every_distributions_packages_are_published_with_checksums(self):
        (self.work / "packages").mkdir()
        (self.work / "gpubench_tools.whl").touch()
        for row in self.jobs["deb"]["strategy"]["matrix"]["include"]:
            for name in ("gpubench", "gpubenchd"):
                (self.work / f"packages/{name}_1.0.0_amd64.deb").write_text(row["image"])
            self.step("deb", "Name", DISTRIBUTION=row["distribution"])
            self.do([*BASH, "mv packages/* ."])
        write_script(self.folder / "fake/gh", 'printf "%s\\n" "$@"')
        path = f"{self.folder}/fake:{self.environment['PATH']}"
        done = self.step("publish", "Publish", PATH=path, GITHUB_REF_NAME="v1.0.0")
        *files, sums = done.stdout.partition("\n--\n")[2].split()
        self.assertEqual(len(files), 7)
        self.assertIn("gpubenchd_1.0.0_ubuntu24.04_amd64.deb", files)
        self.assertEqual(self.do(["sha256sum", "--check", sums]).split(": OK\n")[:-1], files)
