#include "server/worker/cuda/toolkit.h"

#include <cuda.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <vector>

#include "proto/error.h"
#include "proto/process.h"

namespace gpubench::worker::cuda {
namespace {

namespace fs = std::filesystem;

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<fs::path> OnPath(const std::string& name) {
  std::vector<fs::path> programs;
  std::istringstream path(Variable("PATH"));
  for (std::string folder; std::getline(path, folder, ':');) {
    const fs::path program = fs::path(folder) / name;
    if (::access(program.c_str(), X_OK) == 0) programs.push_back(program);
  }
  return programs;
}

std::vector<std::string> Roots() {
  // Whoever names a toolkit does not want another in its place.
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (!Variable(name).empty()) return {Variable(name)};
  }
  std::vector<std::string> roots;
  for (const fs::path& nvcc : OnPath("nvcc"))
    roots.push_back(fs::canonical(nvcc).parent_path().parent_path());
  roots.emplace_back("/usr/local/cuda");
  return roots;
}

Toolkit Search() {
  const std::vector<std::string> roots = Roots();
  for (const fs::path root : roots) {
    for (const char* libraries : {"lib64", "lib"}) {
      if (::access((root / libraries / NvrtcName()).c_str(), R_OK) == 0) {
        return {.root = fs::canonical(root), .libraries = fs::canonical(root / libraries)};
      }
    }
  }
  throw Error(Code::kNotFound,
              "No CUDA Toolkit was found: there is no {} under {}. To build for a GPU, install "
              "CUDA {} or set CUDA_HOME to its folder.",
              NvrtcName(), fmt::join(roots, " or "), CUDA_VERSION / 1000);
}

}  // namespace

std::string NvrtcName() { return fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000); }

const Toolkit& FindToolkit() {
  static const Toolkit toolkit = Search();
  return toolkit;
}

fs::path FindProgram(const std::string& name) {
  if (const std::vector<fs::path> found = OnPath(name); !found.empty()) return found[0];
  const fs::path folder = FindToolkit().root / "bin";
  if (::access((folder / name).c_str(), X_OK) == 0) return folder / name;
  throw Error(Code::kNotFound,
              "There is no {} on the daemon's PATH or in {}. Install it on the GPU host.", name,
              folder.string());
}

fs::path SharedFile(const std::string& name) {
  return InstallPrefix() / "share/gpubench/cuda" / name;
}

}  // namespace gpubench::worker::cuda
