"""CUDA files run as they are, beside what the cpu device lacks and with their own arguments."""

import json
import shutil
import textwrap
import unittest

from lab import Private, needs_fake_driver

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
    def write(self, name, text):
        (self.work / name).parent.mkdir(exist_ok=True)
        (self.work / name).write_text(textwrap.dedent(text))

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


class OnlyWhatIsReached(Files):
    def test_a_library_stops_only_the_entries_that_use_it(self):
        source = """
            #include <cublas_v2.h>
            #include <cub/cub.cuh>
            #include <cuda.h>
            #include <torch/extension.h>
            cublasHandle_t handle; int two = 2;
            void check(cublasStatus_t status) {}
            struct Context {
              Context() : factor{2} {}
              void start() { cublasCreate(&own); }
              static cublasHandle_t own;
              float factor;
            };
            typedef cub::BlockReduce<float, 64> Reduce;
            namespace inner {
            template <typename T> void scale(T* y) { check(cublasSscal(handle, 64, y, y, 1)); }
            }
            __global__ void with_cub(const float* x, float* y) {
              __shared__ typename Reduce::TempStorage room;
              y[threadIdx.x] = Reduce(room).Sum(x[threadIdx.x]);
            }
            __global__ void __cluster_dims__(2) clustered(const float* x, float* y) {}
            __global__ void with_map(const __grid_constant__ CUtensorMap map) {}
            __global__ void times(const float* x, float* y, float by) {
              y[threadIdx.x] = by * x[threadIdx.x];
            }
            void launcher(const float* x, float* y) {
              times<<<1, 64>>>(x, y, Context().factor * two / 2);
            }
            void with_cublas(const float* x, float* y) { inner::scale(y); }
            torch::Tensor bound(torch::Tensor x) { return x; }
            PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("bound", &bound); }
        """
        keys = """
            link = ["cublas", "cuda"]
            options = ["-lcublasLt", "-arch=sm_90a", "-I/usr/local/cuda/include"]
        """
        host = 'kind = "host", entry = "{}"'.format
        self.suite(
            source,
            keys,
            launcher=host("launcher"),
            with_cub="",
            clustered="",
            with_cublas=host("with_cublas"),
        )
        self.expect(
            self.results(),
            with_cub="skipped It uses cub::BlockReduce,",
            clustered="skipped It uses __cluster_dims__,",
            with_cublas="skipped It uses cublas",
        )

    def test_what_is_left_out_never_changes_the_meaning_of_the_rest(self):
        source = """
            #include <cublas_v2.h>
            #include <cuda/std/type_traits>
            #define KERNEL(name, by) __global__ void name(const float* x, float* y) { \\
              y[threadIdx.x] = (by) * x[threadIdx.x]; }
            __device__ float pick(float) { return 2; }
            __device__ float pick(cuda::std::int32_t) { return 3; }
            KERNEL(overload, pick(1))
            template <class T> __device__ constexpr T two(T) { return 2; }
            __device__ constexpr int two(int) { return CUBLAS_VER_MINOR; }
            KERNEL(constant, two(1))
            template <class T, class = void> struct Factor { static constexpr int kOf = 2; };
            template <class T>
            struct Factor<T, cuda::std::enable_if_t<sizeof(T) == 4>> { static const int kOf = 3; };
            KERNEL(partial, Factor<float>::kOf)
            struct Base { static constexpr int kBy = 2; enum { kTimes = 2 }; };
            struct Policy : Base {
              static constexpr int kBy = CUBLAS_VER_MINOR;
              enum { kTimes = CUBLAS_VER_MINOR };
            };
            KERNEL(member, Policy::kBy)
            KERNEL(enumerator, Policy::kTimes)
            struct Pair { short a; cuda::std::int16_t b; };
            KERNEL(layout, sizeof(Pair))
            struct Unit {};
            __device__ float operator*(Unit, float) { return 2; }
            __device__ float operator*(Unit, cuda::std::int32_t) { return 3; }
            KERNEL(by_operator, Unit() * 1)
            template <int kTile> KERNEL(special, 2)
            template <> __global__ void special<1>(const cuda::std::decay_t<float>* x, float* y) {}
        """
        names = ["overload", "constant", "partial", "member", "enumerator", "layout", "by_operator"]
        self.suite(source, special='entry = "special<1>"', **dict.fromkeys(names, ""))
        self.expect(self.results(), **dict.fromkeys([*names, "special"], "skipped It uses"))

    def test_a_binding_may_have_its_kernels_name(self):
        source = """
            #include <cublas_v2.h>
            #include <torch/extension.h>
            #if CUBLAS_VER_MAJOR < 11
            #error Too old.
            #endif
            void plain(torch::Tensor x) {}
            void launcher(const float* x, float* y) { plain<<<1, 64>>>(x, y); }
        """
        self.suite(source, launcher='kind = "host", entry = "launcher"')
        self.expect(self.results())

    def test_a_helper_header_may_use_what_the_device_lacks(self):
        helper = """
            #ifdef __DRIVER_TYPES_H__
            #define CHECK(call) if ((call) != cudaSuccess) abort()
            #endif
            inline int mode() {
              int m; cudaDeviceGetAttribute(&m, cudaDevAttrComputeMode, 0); return m;
            }
            inline int pitch(cudaDeviceProp p) { return p.texturePitchAlignment; }
        """
        self.write("helper.h", helper)
        source = """
            #include "helper.h"
            void launcher(const float* x, float* y) {
              plain<<<1, 64>>>(x, y); CHECK(cudaGetLastError());
            }
            int main() { return mode(); }
        """
        self.suite(source, launcher='kind = "host", entry = "launcher"')
        self.expect(self.results())

    def test_a_mistake_that_is_reached_is_no_skip(self):
        source = """
            __global__ void no_header(const float* x, float* y) { __nv_bfloat16 b = 0.f; y[0] = b; }
            void no_library(const float* x, float* y) { cublasSscal(0, 64, x, y, 1); }
            __device__ float helper(float x) { return x * facter; }
            __global__ void misspelt(const float* x, float* y) { y[0] = helper(x[0]); }
            __global__ void ptx(const float* x, float* y) { asm("mov" : "=f"(y[0]) : "f"(z)); }
        """
        self.suite(
            source,
            no_header="",
            misspelt="",
            ptx="",
            no_library='kind = "host", entry = "no_library"',
        )
        self.expect(
            self.results(),
            no_header="compile_error #include <cuda_bf16.h>",
            ptx="compile_error 'z' was not declared",
            no_library="compile_error 'cublasSscal' was not declared",
            misspelt="compile_error ^k.cu:5:.*'facter' was not declared[^\n]*$",
        )

    def test_a_mistake_beside_a_librarys_call_is_no_skip(self):
        source = """
            #include <cublas_v2.h>
            void both(const float* x, float* y) {
              cublasSscal(nullptr, 64, x, y, 1);
              y[0] = facter;
            }
        """
        self.suite(source, both='kind = "host", entry = "both"')
        self.expect(self.results(), both="compile_error facter")

    @needs_nvcc
    def test_nvcc_finds_the_mistakes_in_a_librarys_call(self):
        source = """
            #include <cublas_v2.h>
            void wrong(const float* x, float* y) { cublasSscall(nullptr, 64, x, y, 1); }
        """
        self.write("host.cpp", source)
        host = 'kind = "host", entry = "wrong"'
        self.suite(source, wrong=host, in_cxx=host + ', source = "host.cpp"')
        end = "compile_error cublasSscall"
        self.expect(self.results(), wrong=end, in_cxx=end)

    def test_what_is_no_cxx_stops_the_whole_file(self):
        for source in (
            "not C++;",
            "void f() { int x = ; }",
            "static_assert(false);",
            "#include <gone.h>",
            "void f() {",
        ):
            with self.subTest(source):
                self.suite("#include <cublas_v2.h>\n" + source)
                self.expect(self.results(), plain="compile_error k.cu")

    def test_a_header_of_the_toolkit_is_never_read(self):
        header = self.folder / "toolkit/include/nvunheard.h"
        header.parent.mkdir(parents=True)
        header.write_text("// Copyright NVIDIA Corporation\nnot C++;\n")
        (header.parent / "cuda_fp16.h").write_text("#error The real one.\n")
        self.environment["CPATH"] = str(header.parent)
        self.suite("#include <nvunheard.h>\n#include <cuda_fp16.h>\n")
        self.expect(self.results())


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
