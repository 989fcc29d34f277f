// Times kernels after each way to empty L2, to show which one leaves the kernel nothing to gain and
// nothing to pay for.
//
//   nvcc -arch=native -o flush tests/bench/flush.cu && ./flush
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

constexpr unsigned kThreads = 256;
constexpr size_t kMiB = 1 << 20;

__device__ size_t thread() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__global__ void fill(uint4* data) {
  const unsigned word = thread() * 2654435761U | 1;
  data[thread()] = {word, ~word, word, ~word};
}

// No word that fill() leaves is zero.
__global__ void scan(uint4* data) {
  const uint4 words = __ldcg(data + thread());
  if ((words.x | words.y | words.z | words.w) == 0) data[0].x = 1;
}

__global__ void discard(uint4* data) {
  asm volatile("discard.global.L2 [%0], 128;" ::"l"(data + 8 * thread()) : "memory");
}

__global__ void copy(uint4* to, const uint4* from) { to[thread()] = from[thread()]; }

// 500 loads, 4 KiB apart, each of which waits for the one before.
__global__ void chase(uint4* data) {
  size_t at = 0;
  for (int i = 0; i < 500; ++i) at += 256 + (__ldcg(&data[at].x) == 0);
  if (at == 0) data[0].x = 1;
}

__global__ void hold(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

void require(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(1);
}

unsigned blocks(size_t bytes) { return bytes / sizeof(uint4) / kThreads; }

uint4* allocate(size_t bytes) {
  uint4* data = nullptr;
  require(cudaMalloc(&data, bytes));
  fill<<<blocks(bytes), kThreads>>>(data);
  return data;
}

struct Step {
  std::string name;
  std::function<void()> queue;
};

// The median of 51. Each follows a run of the same work, as a sample does.
float microseconds(const Step& before, const Step& work) {
  cudaEvent_t start, stop;
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&stop));
  std::vector<float> times(51);
  for (float& time : times) {
    before.queue();
    hold<<<1, 1>>>(200000);
    require(cudaEventRecord(start));
    work.queue();
    require(cudaEventRecord(stop));
    require(cudaDeviceSynchronize());
    require(cudaEventElapsedTime(&time, start, stop));
  }
  std::sort(times.begin(), times.end());
  return 1000 * times[times.size() / 2];
}

int main() {
  int attribute = 0;
  require(cudaDeviceGetAttribute(&attribute, cudaDevAttrL2CacheSize, 0));
  const size_t l2 = attribute;
  uint4* spare = allocate(3 * l2);
  uint4* dropped = allocate(3 * l2);
  uint4* x = allocate(256 * kMiB);
  uint4* y = allocate(256 * kMiB);

  std::vector<Step> flushes = {{"none", [] {}}};
  for (const int times : {1, 2, 3}) {
    const unsigned grid = blocks(times * l2);
    const std::string size = " " + std::to_string(times) + " x L2";
    flushes.push_back({"write" + size, [=] { fill<<<grid, kThreads>>>(spare); }});
    flushes.push_back({"read" + size, [=] { scan<<<grid, kThreads>>>(spare); }});
    flushes.push_back({"write and discard" + size, [=] {
                         fill<<<grid, kThreads>>>(dropped);
                         discard<<<grid / 8, kThreads>>>(dropped);
                       }});
  }
  std::vector<Step> kernels = {{"chase 500", [=] { chase<<<1, 1>>>(x); }}};
  for (const int mib : {16, 64, 256}) {
    const unsigned grid = blocks(mib * kMiB);
    const std::string size = " " + std::to_string(mib) + " MiB";
    kernels.push_back({"read" + size, [=] { scan<<<grid, kThreads>>>(x); }});
    kernels.push_back({"copy" + size, [=] { copy<<<grid, kThreads>>>(y, x); }});
  }

  std::printf("| Flush | itself |");
  for (const Step& kernel : kernels) std::printf(" %s |", kernel.name.c_str());
  for (const Step& flush : flushes) {
    std::printf("\n| %s | %.1f |", flush.name.c_str(), microseconds(flushes[0], flush));
    for (const Step& kernel : kernels) std::printf(" %.1f |", microseconds(flush, kernel));
  }
  std::printf("\nMedians in microseconds.\n");
}
