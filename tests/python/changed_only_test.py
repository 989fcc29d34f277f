"""run --changed-only: what is proved to be the same is not run, and nothing else is left out."""

import json

from cuda_lab import Files, metric, needs_nvcc
from lab import needs_fake_driver

SOURCE = """
__constant__ float scale[1] = {2};
namespace {
__device__ __noinline__ float twice(float x) { return x + x; }
__global__ void hidden(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x] * 2.0f; }
}
__global__ void shared(const float* x, float* y) {
  __shared__ float tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  y[threadIdx.x] = 2 * tile[threadIdx.x];
}
__global__ void table(const float* x, float* y) { y[threadIdx.x] = scale[0] * x[threadIdx.x]; }
__global__ void calls(const float* x, float* y) { y[threadIdx.x] = twice(x[threadIdx.x]); }
void launch_hidden(const float* x, float* y) { hidden<<<1, 64>>>(x, y); }
void launch_shared(const float* x, float* y) { shared<<<1, 64>>>(x, y); }
"""
LAUNCHERS = {"launch_hidden", "launch_shared"}


class Edits(Files):
    def setUp(self):
        super().setUp()
        hosts = {name: f"kind = 'host', entry = '{name}'" for name in LAUNCHERS}
        self.suite(SOURCE, shared="", table="", calls="", **hosts)
        self.commit()

    def edit(self, name, old, new):
        path = self.work / name
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new, 1))

    def diff(self, *flags):
        return self.json("--against=git:HEAD", "--changed-only", "--max-time=0.01s", *flags)

    def run_after(self, *edits, name="k.cu", variants="*"):
        """The variants that are run after just these edits."""
        self.do(["git", "checkout", "-q", "."])
        for old, new in edits:
            self.edit(name, old, new)
        cases = self.diff("--variant", variants)["cases"]
        return {case["variant"] for case in cases if not case["identical"]}

    def expect_only_what_has_changed(self):
        comment = ("__global__", "// A comment.\n\n__global__")
        run = self.run_after(comment, ("2 * tile[threadIdx.x]", "2 *\n tile[threadIdx.x ^ 1]"))
        self.assertEqual(run, {"shared", "launch_shared"})
        run = self.run_after(("* 2.0f", "* 3.0f"), ("x + x", "x * x"))
        self.assertEqual(run - {"table"}, {"launch_hidden", "calls"})
        run = self.run_after(("shared<<<1, 64", "shared<<<1, 32"), ("{2}", "{3}"))
        self.assertLessEqual({"launch_shared", "table"}, run)
        self.assertNotIn("shared", run)


class OnTheCpuDevice(Edits):
    def test_only_code_that_has_changed_is_run(self):
        self.expect_only_what_has_changed()

    def test_two_barriers_are_not_one(self):
        split = "if (threadIdx.x < 32) { __syncthreads(); }\n else { __syncthreads(); }"
        self.assertEqual(self.run_after(("__syncthreads();", split), variants="shared"), {"shared"})

    def test_the_same_code_at_another_task_is_run(self):
        for old, new in [
            ("[64] }", '[64], init = "zeros" }'),
            ("grid = [1]", "grid = [2]"),
            ("grid = [1]", "grid = [1]\ntolerance = { atol = 1 }"),
            ("grid = [1]", 'grid = [1]\nsignals.total = { value = "sum(y)" }'),
            ("grid = [1]", 'grid = [1]\nlink = ["m"]'),
        ]:
            run = self.run_after((old, new), name="gpubench.toml", variants="plain")
            self.assertEqual(run, {"plain"}, new)
        self.assertEqual(self.run_after(("2 * x[", "3 * x["), variants="table"), {"table"})

    def test_it_counts_as_compared_but_is_no_result(self):
        found = self.diff("--strict", "--fail-on=memory", "--variant=plain")
        self.assertTrue(found["summary"]["gate"]["passed"], found["summary"])
        time = metric(found["cases"][0], "time")
        self.assertEqual(
            (time["verdict"], time["evidence"]), ("VERDICT_UNCHANGED", "EVIDENCE_EXACT")
        )
        self.do(["gpubench", "run", "--max-time=0.01s", "--variant=plain"])
        history = json.loads(self.do(["gpubench", "history", "k/plain", "--format=json"]))
        self.assertEqual([point["runId"] for point in history["history"]["points"]], ["2"])
        stored = self.call(["gpubench", "diff", "1", "2", "--gate"])
        self.assertIn("gate failed: the two sides have no case in common", stored.stderr)
        self.assertFalse(
            self.diff("--fail-on=spills", "--variant=plain")["summary"]["gate"]["passed"]
        )

    def test_python_is_always_run_and_so_is_what_it_checks(self):
        self.use_system_python()
        self.write("twin.py", "def twin(x):\n    return 2 * x\n")
        keys = "kind = 'python', framework = 'numpy', entry = 'twin:twin', pass = ['x']"
        twin = f"variant.twin = {{ {keys} }}"
        self.edit("gpubench.toml", 'reference = "plain"', f'reference = "twin"\n{twin}')
        self.commit()
        cases = self.diff("--variant=plain,twin")["cases"]
        self.assertEqual([case["currentStatus"] for case in cases], ["CASE_STATUS_OK"] * 2)

    def test_it_needs_a_baseline(self):
        self.assertIn("needs a baseline", self.call(["gpubench", "run", "--changed-only"]).stderr)


@needs_nvcc
@needs_fake_driver
class OnTheFakeGpu(Edits):
    def test_only_code_that_has_changed_is_run(self):
        self.use_fake_driver()
        self.expect_only_what_has_changed()

    def test_what_the_kernels_own_code_does_not_show(self):
        self.use_fake_driver()
        source = """
        __constant__ float scale[1] = {2};
        __global__ void braces(const float* x, float* y) { asm volatile("{\\n}\\n"); *y = *scale; }
        struct Range { float low, high; };
        __global__ void fields(const float* x, float* y, Range r) { *y = r.high - r.low; }
        """
        fields = "entry = 'fields', pass = ['x', 'y', { low = 'f32(1)', high = 'f32(5)' }]"
        self.suite(source, braces="", fields=fields)
        self.commit()
        edits = [("{2}", "{3}"), ("low, high", "high, low"), ("r.high - r.low", "r.low - r.high")]
        self.assertEqual(self.run_after(*edits), {"braces", "fields"})

    def test_a_comment_needs_no_device(self):
        self.use_fake_driver()
        self.do(["gpubench", "admin", "drain", "cuda:0"])
        self.edit("k.cu", "__global__", "// A comment.\n__global__")
        found = self.diff("--strict")
        self.assertEqual([case["identical"] for case in found["cases"]], [True] * 6)
        self.assertTrue(found["summary"]["gate"]["passed"])
