"""On the cpu device, only what an entry reaches may stop it."""

from cuda_lab import Files, needs_nvcc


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
