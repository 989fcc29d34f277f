// A GPU: its description, and an open context on it with the worker's own kernels.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "gpubench/v1/device.pb.h"
#include "server/worker/cuda/driver.h"

namespace gpubench::worker::cuda {

// All but the id. Needs no context.
v1::Device DescribeGpu(int ordinal);

// Empty if there is not enough memory. `bytes` is above zero.
std::optional<DeviceMemory> TryAllocate(std::uint64_t bytes);
// For the worker's own needs: too little memory is KIND_INTERNAL.
DeviceMemory Allocate(std::uint64_t bytes);

// A blocking stream: it takes turns with the default stream, but not with others of its kind.
Stream CreateStream();

// Waits for all streams, and throws the fault of any work in them.
void Synchronize();

// Makes the GPU's primary context, which cuBLAS and the CUDA runtime share, current on this thread.
class Context {
 public:
  explicit Context(int ordinal);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  CUdevice device() const { return device_; }

 private:
  CUdevice device_ = 0;
};

class Gpu {
 public:
  // Loads the worker's own kernels too.
  explicit Gpu(int ordinal);

  const v1::Device& description() const { return description_; }
  int Attribute(CUdevice_attribute attribute) const;
  // The worker's own stream, a blocking one.
  CUstream stream() const { return stream_.get(); }

  // Queues one of the worker's own kernels. The arguments have its parameters' exact sizes.
  template <typename... Arguments>
  void Launch(const char* kernel, unsigned blocks, unsigned threads, Arguments... arguments) const {
    LaunchOn(stream(), kernel, blocks, threads, arguments...);
  }
  template <typename... Arguments>
  void LaunchOn(CUstream stream, const char* kernel, unsigned blocks, unsigned threads,
                Arguments... arguments) const {
    std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
    LaunchWith(stream, kernel, blocks, threads, pointers.data());
  }

 private:
  void LaunchWith(CUstream stream, const char* kernel, unsigned blocks, unsigned threads,
                  void** arguments) const;

  Context context_;
  v1::Device description_;
  Stream stream_;
  Module kernels_;
};

}  // namespace gpubench::worker::cuda
