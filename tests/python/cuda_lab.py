"""Test cases with a CUDA file, whose plain kernel is the reference of its other entries."""

import json
import shutil
import textwrap
import unittest

from lab import Private

needs_nvcc = unittest.skipUnless(shutil.which("nvcc"), "There is no nvcc.")
BUILD_ONLY = ("--build-only", "--arch=sm_90a")
HEAD = """
[kernel.k]
args = [
  { name = "x", type = "f32", shape = [64] },
  { name = "y", type = "f32", shape = [64], role = "out" },
]
grid = [1]
block = [64]
"""
PLAIN = "__global__ void plain(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }\n"


def metric(result, name):
    return next((one for one in result.get("metrics", []) if one["name"] == name), None)


class Files(Private):
    def suite(self, source, keys="", **variants):
        """Each variant has its name as its entry, unless it is given other keys."""
        self.write("k.cu", PLAIN + textwrap.dedent(source))
        lines = [
            f"variant.{name} = {{ {own or f'entry = {name!r}'} }}" for name, own in variants.items()
        ]
        keys += "" if "source" in keys else '\nsource = "k.cu"'
        self.write(
            "gpubench.toml",
            "\n".join([HEAD, keys, 'reference = "plain"', "variant.plain.entry = 'plain'", *lines]),
        )

    def json(self, *flags):
        done = self.call(["gpubench", "run", "--format=json", *flags])
        self.assertIn(done.returncode, (0, 1), done.stderr)
        return json.loads(done.stdout)

    def results(self, *flags):
        results = self.json(*(flags or ["--check-only"]))["results"]
        return {result["name"].split("/", 1)[1]: result for result in results}

    def expect(self, results, **ends):
        """An end is a status, and may go on with a pattern for the message. The others are ok."""
        self.assertLessEqual(ends.keys(), results.keys())
        for name, result in results.items():
            status, _, pattern = ends.get(name, "ok").partition(" ")
            message = result.get("message", "")
            with self.subTest(name):
                self.assertEqual(result["status"], "CASE_STATUS_" + status.upper(), message)
                self.assertRegex(message, pattern or "^")
                self.assertNotRegex(message, "gpubench[_:>]")
