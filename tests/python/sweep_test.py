"""Plain runs of many tunings."""

import json

from cuda_lab import Files, metric

SOURCE = """
__global__ void spin(const float* x, float* y, int turns) {
  for (volatile int i = 0; i < turns; i = i + 1) {}
  y[threadIdx.x % 64] = 2 * x[threadIdx.x % 64];
}
"""


class Sweep(Files):
    def spin(self, axes, keys=""):
        self.suite(SOURCE, spin=f"entry = 'spin', pass = ['x', 'y', 'i32(t)'], axes = {axes}{keys}")

    def test_batches_share_one_best_and_the_reference(self):
        turns = [20_000 + n for n in range(20)] + [1]
        self.spin(f"{{ t = {turns} }}")
        ran = self.json("--max-time=1ms")["results"]
        shown = json.loads(self.do(["gpubench", "show", "--format=json"]))["results"]
        for results in (ran, shown):
            self.assertEqual(sum(one["best"] for one in results), 1)
            best = [one["name"] for one in results if one["bestOfVariant"]]
            self.assertEqual(best, ["k/plain", "k/spin/t=1"])
            self.assertTrue(all(metric(one, "speedup") for one in results[1:]))
        text = self.do(["gpubench", "show", "--best-per-variant"])
        self.assertIn("shows 2 of 22 cases", text)

    def test_batches_of_a_pair_have_speedups_and_one_reference(self):
        self.spin(f"{{ t = {list(range(21))} }}")
        self.commit()
        cases = self.json("--max-time=1ms", "--against=git:HEAD")["cases"]
        self.assertNotIn("VERDICT_ADDED", {m["verdict"] for c in cases for m in c["metrics"]})
        self.assertEqual(len(cases), 22)

    def test_shards_split_the_tunings(self):
        self.spin(f"{{ t = {list(range(100))} }}")
        shards = [self.json("--dry-run", f"--shard={n}/10")["cases"] for n in range(1, 11)]
        self.assertEqual(sorted(map(len, shards)), [10] * 9 + [11])
        self.assertEqual(len({case["name"] for shard in shards for case in shard}), 101)

    def test_what_cannot_launch_is_never_built_or_tried(self):
        self.spin("{ t = [64, 128, 2048], s = [0, 999999] }", ", block = ['t'], shared = 's'")
        reasons = {c["name"]: c["skipReason"] for c in self.json("--dry-run")["cases"]}
        self.assertIn("CUDA allows 1024 threads", reasons["k/spin/s=0,t=2048"])
        self.assertIn("999999 bytes of shared memory", reasons["k/spin/s=999999,t=64"])
        tried = self.do(["gpubench", "tune", "--max-time=1ms"])
        self.assertIn("2 trials of 6 tunings: 2 ok.", tried)
