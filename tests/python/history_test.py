"""Replays a real GPU's CI history, from the folder that GPUBENCH_HISTORY names.

It holds JuliaGPU/GemmKernels.jl's results as NN_DATE_COMMIT.json.gz, in Google Benchmark's format.
Run 6 slowed some kernels, and run 16 mended that. The other changes are the machine's.
"""

import gzip
import json
import os
import unittest
from pathlib import Path

from lab import Private

FOLDER = os.environ.get("GPUBENCH_HISTORY")


@unittest.skipUnless(FOLDER, "GPUBENCH_HISTORY is not set.")
class Replay(Private):
    def post(self, results, *flags):
        (self.work / "r.json").write_text(json.dumps(results))
        return json.loads(
            self.call(
                ["gpubench", "post", "r.json", "--device=gpu", "--format=json", *flags]
            ).stdout
        )

    def test_only_real_changes_are_called_so(self):
        failed, improved, planted, found = [], [], 0, 0
        for number, path in enumerate(sorted(Path(FOLDER).glob("*.json.gz")), 1):
            results = json.loads(gzip.decompress(path.read_bytes()))
            _, date, commit = path.name.split(".")[0].split("_")
            origin = ["--branch=main", f"--commit={commit}", f"--date={date}"]
            diff = self.post(results, *origin, "--against=branch:main", "--allow-missing-baseline")
            failed += [number] * (not diff["summary"]["gate"]["passed"])
            verdicts = {case["verdict"] for case in diff["cases"]}
            improved += [number] * ("VERDICT_IMPROVED" in verdicts)
            if number < 12 or number == 16:
                continue
            # Cases are judged one by one, so this plants a slowdown on each of them.
            for row in results["benchmarks"]:
                row.update(
                    {key: row[key] * 1.25 for key in ("real_time", "cpu_time") if key in row}
                )
            baseline = diff["summary"]["baseline"]["id"]
            cases = self.post(results, "--branch=planted", f"--against={baseline}")["cases"]
            cases = [
                case
                for case in cases
                if case["verdict"] not in ("VERDICT_ADDED", "VERDICT_REMOVED")
            ]
            planted += len(cases)
            found += sum(case["verdict"] == "VERDICT_REGRESSED" for case in cases)
        print(f"Failed: {failed}. Improved: {improved}. Of {planted} planted, {found} were found.")
        self.assertEqual((failed, improved), ([6], [16]))
        self.assertGreater(found, 0.98 * planted)
