"""Kernels get the arguments that they really take, and a misfit is named."""

from cuda_lab import BUILD_ONLY, Files, metric, needs_nvcc
from lab import needs_fake_driver


class Arguments(Files):
    def test_each_kind_is_passed_checked_and_timed(self):
        self.use("arguments")
        for flags in (["--check-only"], ["--max-time=10ms"], ["--max-time=10ms", "--mode=warm"]):
            results = self.results(*flags)
            self.assertEqual(len(results), 14)
            self.expect(results)
        self.assertGreater(metric(results["bf16"], "error")["value"], 0.05)

    @needs_nvcc
    def test_each_kind_builds_for_a_gpu_with_its_registers(self):
        self.use("arguments")
        results = self.results(*BUILD_ONLY)
        self.expect(results)
        for name, result in results.items():
            self.assertGreater(metric(result, "registers")["value"], 0, name)

    def expect_misfits(self, *flags):
        source = """
            struct P { int n; float s; };
            struct Padded { int a; int b; double c; };
            __global__ void k(const float* x, float* y, P p) {}
            __global__ void padded(Padded p) {}
            extern "C" __global__ void unmangled(const double* x, float* y) {}
            template <int kTile> __global__ void tiled(const float* x, float* y) {}
            __global__ void over(int* x, int* y) {}
            __global__ void over(short* x, short* y) {}
            struct Made { float s, bias; Made() = default; Made(float s) : s(s), bias(1) {} };
            __global__ void made(Made m) {}
            struct Bits { int n : 4; };
            __global__ void bits(Bits b) {}
            __global__ void both(const float* x, float* y, size_t n) {}
            void both(const float* x, float* y, int n) {}
            __global__ void streamed(const float* x, float* y) {}
            void streamed(const float* x, float* y, cudaStream_t stream) {}
        """
        with_p = 'entry = "k", pass = ["x", "y", {}]'.format
        self.suite(
            source,
            typed=with_p('{ n = "i32(1)", s = "i32(1)" }'),
            named=with_p('{ n = "i32(1)", t = "f32(1)" }'),
            listed=with_p('["i32(1)", "f32(1)"]'),
            packed=with_p('"i64(64)"'),
            flat=with_p('"i32(1)", "f32(1)"'),
            short='entry = "padded", pass = [{ a = "i32(1)", c = "f64(1)" }]',
            unmangled="",
            tiled="",
            over="",
            made='entry = "made", pass = [{ s = "f32(1)" }]',
            bits='entry = "bits", pass = [{ n = "i32(1)" }]',
            both='entry = "both", pass = ["x", "y", "i32(1)"]',
            streamed='kind = "host", entry = "streamed"',
            kernel='kind = "host", entry = "plain"',
        )
        self.expect(
            self.results(*flags),
            typed=r"compile_error 3 of k, field s, is (float|f32), .* Pass it as f32",
            named="compile_error has no field t",
            listed="compile_error has no element 0",
            packed="compile_error fields by name",
            flat="compile_error takes 3 parameters",
            short="compile_error more fields than the 2",
            unmangled='compile_error Give x the type "f64"',
            tiled="compile_error give all its arguments",
            over="compile_error If it is overloaded",
            made="compile_error more fields than the 1",
            bits="compile_error bit fields need a launcher",
            both="compile_error Pass it as u64",
            streamed="compile_error takes 3 parameters",
            kernel="compile_error suits `kind`",
        )

    def test_a_misfit_is_named(self):
        self.expect_misfits()

    @needs_nvcc
    def test_a_misfit_is_named_without_a_device(self):
        self.expect_misfits(*BUILD_ONLY)

    def expect_any_names(self, *flags):
        source = """
            #define Rank 2
            #define Record 1
            #define value 0
            typedef unsigned short __half;
            struct Padded { char c; Element by; __device__ Padded(); };
            __global__ void idle() {}
            __global__ void idle(const Type* x, Element* y, Padded p) {
              y[threadIdx.x % size] = Rank * p.by * x[threadIdx.x];
            }
        """
        keys = """
            options = ["-DElement=float", "-Dsize=64", "-DResult=int"]
            defines = { Type = "'float'" }
        """
        passed = 'pass = ["x", "y", { by = "f32(1)", c = "i8(0)" }]'
        self.suite(source, keys, idle=f'entry = "idle", {passed}')
        self.expect(self.results(*flags))

    def test_a_source_may_have_any_names(self):
        self.expect_any_names()

    @needs_nvcc
    def test_a_source_may_have_any_names_for_a_gpu(self):
        self.expect_any_names(*BUILD_ONLY)

    def test_a_sum_of_integers_is_exact(self):
        source = """
            __global__ void one(unsigned long* y) { y[0] = (1UL << 62) + 3; }
            __global__ void two(unsigned long* y, int last) { y[0] = 1UL << 62; y[1] = last; }
        """
        suite = """
            [kernel.k]
            source = "k.cu"
            args = [{ name = "y", type = "u64", shape = [4], role = "out", compare = "sum" }]
            grid = [1]
            block = [1]
            reference = "one"
            variant.one.entry = "one"
            variant.right = { entry = "two", pass = ["y", "i32(3)"] }
            variant.wrong = { entry = "two", pass = ["%s", "i32(4)"] }
        """
        self.write("k.cu", source)
        self.write("gpubench.toml", suite % "y")
        self.expect(self.results(), wrong=f"wrong_result is {2**62 + 4}, and one has {2**62 + 3}")
        self.write("gpubench.toml", suite % "u32(y)")
        self.assertIn("cannot be converted", self.call(["gpubench", "run", "--dry-run"]).stderr)

    def test_a_converted_buffer_is_checked_as_any_other(self):
        source = """
            __global__ void wrong(const double* x, double* y) {
              y[threadIdx.x] = 2.01 * x[threadIdx.x];
            }
            __global__ void beyond(const double* x, double* y) {
              y[threadIdx.x] = y[64] = 2 * x[threadIdx.x];
            }
            __global__ void idle(const double* x, double* y) {}
        """
        wide = 'entry = "{}", pass = ["f64(x)", "f64(y)"]'.format
        self.suite(source, wrong=wide("wrong"), beyond=wide("beyond"), idle=wide("idle"))
        self.expect(
            self.results(),
            wrong="wrong_result elements differ",
            beyond="wrong_result out of bounds",
            idle="wrong_result wrote nothing",
        )

    def test_a_wrong_sum_fails(self):
        self.use("arguments")
        with (self.work / "gpubench.toml").open("a") as suite:
            suite.write('variant.three = { grid = [3], pass = ["x", "sums", "i32(256)"] }\n')
        self.expect(self.results("sum"), three="wrong_result ^The sum of sums is")

    def test_a_mistake_in_the_suite_is_refused_with_its_place(self):
        for passed, words in [
            ('"i32(x)"', "Floats convert only to floats"),
            ('"f16(x)", "x"', "in one type throughout"),
            ('"f16(x + 1)"', "write f16(x)"),
            ("{}", "this is empty"),
            ("{ n = 1 }", "give its type"),
            ('{ tensor_map = "x", box = [8, 8] }', "a number for each of the 1 extents"),
            ('{ tensor_map = "x", box = [8], swizzle = 16 }', "one of 0, 32, 64, 128"),
            ('{ tensor_map = "x", box = [8, 8], shape = [9, 8] }', "spans 72 elements"),
        ]:
            self.suite("", bad=f'entry = "plain", pass = [{passed}]')
            done = self.call(["gpubench", "run", "--dry-run"])
            self.assertEqual(done.returncode, 2, passed)
            self.assertRegex(done.stderr, r"gpubench.toml:\d+: kernel.k.variant.bad.pass")
            self.assertIn(words, " ".join(done.stderr.split()))

    @needs_fake_driver
    def test_a_gpu_gets_structs_tensor_maps_and_cooperative_launches(self):
        trace = self.folder / "trace"
        self.use_fake_driver(FAKE_CUDA_TRACE=str(trace))
        source = """
            #include <cuda.h>
            struct P { char c; long n; int m[2]; };
            __global__ void takes(float* y, P p) {}
            __global__ void maps(float* y, const __grid_constant__ CUtensorMap map) {}
        """
        mapped = 'entry = "maps", pass = ["y", {{ tensor_map = "x", shape = [4, 16], {} }}]'.format
        self.suite(
            source,
            takes='entry = "takes", pass = ["y", { m = ["i32(5)"], n = "i64(77)", c = "i8(3)" }]',
            maps=mapped('box = [2, 8], swizzle = 64, l2_promotion = 256, fill = "nan"'),
            narrow=mapped("box = [2, 2]"),
            together='entry = "plain", cooperative = true',
            crowd='entry = "plain", cooperative = true, grid = [5000]',
        )
        self.expect(
            self.results(),
            narrow="skipped rows of 8 bytes",
            crowd="skipped 5000 blocks that run at once",
        )
        for line in (
            r"takes.* 3 77 5\n",
            r"tensor map type=7 swizzle=2 l2=3 fill=1 8/16\*4 2/4\*64\n",
            "plain.* cooperative ",
        ):
            self.assertRegex(trace.read_text(), line)
        self.expect(
            self.results("--device=cpu", "--check-only", "--variant=maps"),
            maps="skipped takes a tensor map",
        )
