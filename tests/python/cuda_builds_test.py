"""Builds of several sources, and compilations that several entries share."""

import shutil

from cuda_lab import BUILD_ONLY, PLAIN, Files, metric, needs_nvcc


class Sources(Files):
    def use_several(self):
        self.write("factor.cpp", "float factor() { return 2; }\n")
        self.write("one.c", "int one(void) { int class = 1; return class; }\n")
        self.write(
            "device.cu",
            "__device__ float doubled(float x) { return 2 * x; }\n"
            + PLAIN.replace("plain", "later"),
        )
        source = """
            float factor();
            extern "C" int one();
            __device__ float doubled(float x);
            __global__ void calls(const float* x, float* y) {
              y[threadIdx.x] = doubled(x[threadIdx.x]);
            }
            void launcher(const float* x, float* y) { calls<<<one(), 32 * factor()>>>(x, y); }
        """
        keys = 'source = ["factor.cpp", "k.cu", "device.cu", "one.c"]'
        self.suite(source, keys, calls="", later="", launcher='kind = "host", entry = "launcher"')

    def test_several_are_linked(self):
        self.use_several()
        self.expect(self.results())

    @needs_nvcc
    def test_several_are_linked_for_a_gpu(self):
        self.use_several()
        results = self.results(*BUILD_ONLY)
        self.expect(results)
        for name, result in results.items():
            self.assertGreater(metric(result, "registers")["value"], 0, name)

    @needs_nvcc
    def test_registers_outlast_a_long_log(self):
        others = "".join(
            f"__global__ void other_{i}(float* y) {{ y[0] = {i}; }}\n" for i in range(400)
        )
        self.suite(others + "int main() {}")
        self.assertGreater(metric(self.results(*BUILD_ONLY)["plain"], "registers")["value"], 0)


class SharedCompilations(Files):
    SOURCE = """
        constexpr int slow(int n) {
          int sum = 0;
          for (int i = 0; i < n; ++i) for (int j = 0; j < 100000; ++j) sum ^= j;
          return sum;
        }
        template <int kTile> __global__ void tiled(const float* x, float* y) {
          static_assert(kTile != 13);
          constexpr int kZero = slow(kTile == 2 ? %d : 0);
          y[threadIdx.x] = 2 * x[threadIdx.x] + kZero;
        }
    """

    def count_compilations(self):
        calls = self.folder / "calls"
        self.program("g++", f'echo "$*" >>{calls}; exec {shutil.which("g++")} "$@"')
        return lambda: calls.read_text().count(" -c ")

    def tiles(self, tiles, work=0):
        keys = 'options = ["-fconstexpr-ops-limit=4000000000"]'
        self.suite(self.SOURCE % work, keys, t=f'entry = "tiled<{{n}}>", axes.n = {tiles}')

    def test_entries_of_one_file_share_one_and_the_progress_counts_them(self):
        compilations = self.count_compilations()
        self.tiles([1, 2, 3])
        done = self.call(["gpubench", "run", "--check-only"])
        self.assertEqual((done.returncode, compilations()), (0, 1), done.stdout)
        self.assertRegex(done.stderr, r"building k \(\d of 4 built\)")

    def test_an_entry_that_fails_costs_only_itself(self):
        self.tiles([1, 13])
        self.expect(self.results(), **{"t/n=13": "compile_error static assertion"})

    def test_another_entrys_template_never_runs_code(self):
        source = """
            int factor = 2;
            template <int kTile> int registered = factor += kTile;
            template <int kTile> __global__ void counts(const float* x, float* y) {
              y[threadIdx.x] = (registered<kTile> - kTile) * x[threadIdx.x];
            }
        """
        self.suite(source, t='entry = "counts<{n}>", axes.n = [1, 2]')
        self.expect(self.results())

    def test_a_slower_compilation_is_pinned_on_its_variant(self):
        self.tiles([1, 2, 3])
        self.commit()
        self.tiles([1, 2, 3], work=60)
        cases = self.json("--check-only", "--against=git:HEAD")["cases"]
        regressed = [case["name"] for case in cases if case["verdict"] == "VERDICT_REGRESSED"]
        self.assertEqual(regressed, ["k/t/n=2"])

    def test_a_stored_compile_time_is_compared_only_with_the_same_entries(self):
        self.tiles([1, 2])
        self.json("--check-only")
        self.tiles([1, 2], work=40)
        self.json("--check-only")
        self.tiles([1, 2, 3], work=41)
        self.json("--check-only")
        same = self.call(["gpubench", "diff", "1", "2", "--gate"])
        self.assertEqual(same.returncode, 1)
        self.assertIn("all the file's entries", " ".join((same.stdout + same.stderr).split()))
        self.assertEqual(self.call(["gpubench", "diff", "1", "3", "--gate"]).returncode, 0)

    @needs_nvcc
    def test_another_entrys_alignment_never_moves_shared_memory(self):
        source = """
            __global__ void both(const float* x, float* y) {
              __shared__ float fixed[8];
              extern __shared__ float rest[];
              fixed[threadIdx.x] = rest[threadIdx.x] = x[0];
              __syncthreads();
              y[0] = fixed[1] + rest[2];
            }
            template <int kTile> __global__ void aligned(const float* x, float* y) {
              extern __shared__ __align__(1024) float tiles[];
              y[0] = tiles[kTile];
            }
        """
        self.suite(source, both="", aligned='entry = "aligned<1>"')
        self.assertLess(metric(self.results(*BUILD_ONLY)["both"], "shared_memory")["value"], 1024)
