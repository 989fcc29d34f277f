"""gpubench asm, on a machine with no GPU."""

import os

from cuda_lab import Files, needs_nvcc
from lab import BIN, FRAMEWORKS, NVDISASM, needs_frameworks, needs_nvdisasm

SOURCE = """
#include "half.cuh"
template <typename T>
__global__ void wide(const float* x, float* y) {
  T four = reinterpret_cast<const T*>(x)[threadIdx.x];
  four.x = halve(four.x);
  reinterpret_cast<T*>(y)[threadIdx.x] = four;
}
struct Loose { float x, y, z, w; };
void launch(const float* x, float* y) { wide<float4><<<1, 16>>>(x, y); }
"""
TRITON = """
import torch, triton, triton.language as tl

@triton.autotune([triton.Config({"BLOCK": 1024}), triton.Config({"BLOCK": 64})], key=[])
@triton.jit
def scale(x, y, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    values = tl.load(x + at)
    tl.store(y + at, values * 2)

def run(x):
    y = torch.empty_like(x)
    scale[(1,)](x, y)
    return y
"""


@needs_nvdisasm
class Assembly(Files):
    def setUp(self):
        super().setUp()
        self.program("nvdisasm", f'exec {NVDISASM} "$@"')
        self.write("half.cuh", "__device__ __noinline__ float halve(float v) { return v / 3; }\n")
        self.suite(SOURCE, wide="entry = 'wide<float4>'", launch="kind = 'host', entry = 'launch'")
        self.commit()

    def asm(self, *words):
        return self.do(["gpubench", "asm", *words])

    def replace(self, name, old, new):
        (self.work / name).write_text((self.work / name).read_text().replace(old, new))

    def test_a_listing_has_its_own_kernel_with_its_source(self):
        sass = self.asm("k/wide", "--arch=sm_80", "--keep=out/new")
        self.assertRegex(sass, r"k/wide · sm_80\nregisters: \d+; spills: 0 B")
        self.assertRegex(sass, r"// k.cu:6: T four = reinterpret.*\n(    .*\n)*.*LDG.E.128")
        self.assertIn("// half.cuh:1: __device__", sass)
        self.assertNotIn("plain", sass)
        ptx = self.asm("k/wide", "--ptx")
        self.assertRegex(ptx, r"(?s)// k.cu:6: .*ld.global.v4.*div.rn.f32")
        self.assertNotIn("plain", ptx)
        kept = {path.name: path.read_bytes() for path in (self.work / "out/new").iterdir()}
        self.assertEqual(kept.keys(), {"current.sass", "current.ptx", "current.cubin"})
        self.assertTrue(sass.endswith(kept["current.sass"].decode()))
        self.assertTrue(kept["current.cubin"].startswith(b"\x7fELF"))

    @needs_nvcc
    def test_a_difference_opens_with_the_counts(self):
        self.replace(
            "k.cu",
            "T four = reinterpret_cast<const T*>",
            "T four;\n(Loose&)four = reinterpret_cast<const Loose*>",
        )
        self.replace("k.cu", "struct Loose { float x, y, z, w; };\n", "")
        self.replace("half.cuh", "__device__", "struct Loose { float x, y, z, w; };\n__device__")
        for case in ("k/wide", "k/launch"):
            text = self.asm(case, "--against=git:HEAD")
            self.assertRegex(text, r"\n\n.*LDG.32: 0 to 4; LDG.128: 1 to 0")
            self.assertRegex(text, r"\n-.*LDG.E.128")
            self.assertRegex(text, r"// k.cu:7: \(Loose&\).*\n(.*\n)*\+.*LDG.E ")
        page = self.do(["gpubench", "show", "--format=html"])
        self.assertRegex(page, r"(?s)Machine code.*LDG.32: 0 to 4.*Sources")
        paired = self.json("--build-only", "--arch=sm_90", "--against=git:HEAD")["cases"]
        kinds = {case["variant"]: [one["kind"] for one in case["instructions"]] for case in paired}
        self.assertEqual((kinds["plain"], kinds["wide"][:2]), ([], ["LDG.32", "LDG.128"]))

    def test_what_only_moves_is_no_difference(self):
        other = "// More.\n__global__ void other(float* y) { for (; *y < 9;) *y /= y[2]; }\n"
        self.replace("k.cu", "#include", other + "#include")
        self.assertIn("The SASS is the same", self.asm("k/wide", "--against=git:HEAD"))
        self.assertIn("The PTX is the same", self.asm("k/wide", "--against=git:HEAD", "--ptx"))
        self.replace("k.cu", "four.x = halve(four.x)", "four.x = halve(four.y); four.y = four.x")
        self.assertRegex(self.asm("k/wide", "--against=git:HEAD", "--ptx"), r"\n\+ .*%f")

    def test_what_has_no_code_says_why(self):
        self.replace("half.cuh", "v / 3", "oops")
        for words, code, cause in [
            (["k"], 2, "takes one case, and 3 fit"),
            (["k/wide"], 1, "oops"),
            (["k/wide", "--at=HEAD", "--arch=ampere"], 2, "not an architecture"),
        ]:
            done = self.call(["gpubench", "asm", *words])
            self.assertEqual(done.returncode, code, done.stderr)
            self.assertIn(cause, done.stderr)

    def test_a_disassembler_that_fails_names_the_package(self):
        self.use_system_python()
        self.program("nvdisasm", "echo too old >&2; exit 1")
        done = self.call(["gpubench", "asm", "k/wide"])
        if done.returncode == 0:
            self.skipTest("The CUDA Toolkit has an nvdisasm of its own.")
        self.assertRegex(done.stderr, r"(?s)too old.*pip install --upgrade nvidia-cuda-nvdisasm")

    @needs_frameworks
    def test_triton(self):
        self.environment["PATH"] = f"{BIN}:{FRAMEWORKS}:{os.environ['PATH']}"
        self.write("scale.py", TRITON)
        self.write(
            "gpubench.toml",
            """
            [kernel.k]
            kind = "python"
            entry = "scale:run"
            args = [{ name = "x", type = "f32", shape = [1024] }]
            """,
        )
        self.commit()
        self.replace("scale.py", "tl.load(x + at)", "tl.load(x + (at ^ 1))")
        text = self.asm("k", "--against=git:HEAD", "--arch=sm_80")
        self.assertIn("LDG.128: 2 to 0", text)
        self.assertIn("// scale.py:7: values = tl.load(x + (at ^ 1))", text)
