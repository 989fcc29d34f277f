// The CUDA Toolkits of the host that the worker runs on, which need not have the one that built it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gpubench/worker/worker.pb.h"

namespace gpubench::worker::cuda {

// CUDA's versions are numbers such as this one, for 12.4.
constexpr int kOldestCuda = 12040;

// Such as "12.4".
std::string VersionText(int version);

// An installation that has at least NVRTC: by NVIDIA's installer, a distribution, conda or pip.
struct Toolkit {
  std::filesystem::path root;
  int version = 0;
  // The library, and the one beside it that it loads.
  std::filesystem::path nvrtc;
  std::filesystem::path builtins;
  // Empty if it has none, as with the packages that PyTorch installs.
  std::filesystem::path nvcc;
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::filesystem::path> library_folders;
};

// The toolkit in the folder that CUDA_HOME or CUDA_PATH names. With neither set, the first of: that
// of an nvcc on PATH, /usr/local/cuda, one in the searched Python environments, and the one that
// gpubench was built with. Throws an Error with kNotFound that says where it looked and what to
// install.
Toolkit FindToolkit(const wire::ToolkitSearch& search = {});

// The toolkit whose `root` FindToolkit() gave. Throws an Error with kNotFound if it is gone.
Toolkit OpenToolkit(const std::filesystem::path& root);

// The command that installs a toolkit which suits the search's driver and architecture.
std::string ToolkitInstallCommand(const wire::ToolkitSearch& search = {});

// A program on PATH, or else in the toolkit. Throws an Error with kNotFound.
std::filesystem::path FindProgram(const std::string& name);

// Each nvdisasm that is in a toolkit, on PATH, or among an interpreter's packages.
std::vector<std::filesystem::path> FindDisassemblers(const wire::ToolkitSearch& search);

// A file for the device's compilers, in share/gpubench/cuda.
std::filesystem::path SharedFile(const std::string& name);

}  // namespace gpubench::worker::cuda
