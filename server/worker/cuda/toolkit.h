// The CUDA Toolkit of the host that the worker runs on, which need not be the one that built it.
#pragma once

#include <filesystem>
#include <string>

namespace gpubench::worker::cuda {

struct Toolkit {
  std::filesystem::path root;
  // The folder of NVRTC, the runtime and cuBLAS.
  std::filesystem::path libraries;

  std::filesystem::path include() const { return root / "include"; }
  std::filesystem::path nvcc() const { return root / "bin/nvcc"; }
};

// NVRTC's file name, in the major version that the worker was built for.
std::string NvrtcName();

// The toolkit that CUDA_HOME or CUDA_PATH names. With neither set, that of an nvcc on PATH, or else
// /usr/local/cuda. Throws an Error with kNotFound that says where it looked.
const Toolkit& FindToolkit();

// A program on PATH, or else in the toolkit. Throws an Error with kNotFound.
std::filesystem::path FindProgram(const std::string& name);

// A file for the device's compilers, in share/gpubench/cuda.
std::filesystem::path SharedFile(const std::string& name);

}  // namespace gpubench::worker::cuda
