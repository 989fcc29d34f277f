#include "server/worker/cuda/own_kernels.h"

#include "proto/common/file.h"
#include "proto/common/process.h"

namespace gpubench::worker::cuda {

Module LoadOwnKernels(const std::string& arch) {
  const std::filesystem::path folder = InstallPrefix() / "share/gpubench/cubins";
  const std::filesystem::path cubin = folder / (arch.substr(0, arch.size() - 1) + "x.cubin");
  Module kernels;
  // A driver cannot read the cubins of a later major version. A Tegra refuses its generation's.
  if (CUDA_VERSION / 1000 <= DriverCuda() / 1000 && std::filesystem::exists(cubin) &&
      UnlessFault(Cuda().cuModuleLoadData(kernels.out(), ReadFile(cubin).data())) == CUDA_SUCCESS) {
    return kernels;
  }
  Check(Cuda().cuModuleLoadData(kernels.out(), ReadFile(folder / "own.ptx").c_str()),
        "load the worker's own kernels");
  return kernels;
}

}  // namespace gpubench::worker::cuda
