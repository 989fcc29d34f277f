#include "server/worker/cuda/toolkit.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <sstream>

#include "proto/common/environment.h"
#include "proto/common/error.h"
#include "proto/common/spawn.h"
#include "server/common/arch.h"

namespace gpubench::worker::cuda {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

// The newest comes first.
constexpr std::array kMajorVersions = {13, 12};
constexpr int kMostMinorVersion = 19;

bool IsReadable(const fs::path& path) { return ::access(path.c_str(), R_OK) == 0; }

Paths FoldersIn(const fs::path& folder) {
  Paths folders;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (entry.is_directory(unreadable)) folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

// The folders that hold a toolkit's `include` and `lib`. pip gives each package of CUDA 12 its own,
// and conda keeps the headers under `targets`.
Paths PartsOf(const fs::path& root) {
  const bool is_pip_12 = IsReadable(root / "cuda_nvrtc");
  Paths parts = FoldersIn(is_pip_12 ? root : root / "targets");
  std::erase(parts, root / "cu13");
  parts.push_back(root);
  return parts;
}

// Goes by the names of NVRTC's files, since loading it to ask would slow every run.
bool FindNvrtc(const fs::path& folder, Toolkit& toolkit) {
  for (const int major : kMajorVersions) {
    toolkit.nvrtc = folder / fmt::format("libnvrtc.so.{}", major);
    for (int minor = kMostMinorVersion; minor >= 0 && IsReadable(toolkit.nvrtc); --minor) {
      toolkit.version = major * 1000 + minor * 10;
      toolkit.builtins = folder / ("libnvrtc-builtins.so." + VersionText(toolkit.version));
      if (IsReadable(toolkit.builtins)) return true;
    }
  }
  return false;
}

std::optional<Toolkit> ToolkitAt(const fs::path& folder) {
  if (!IsReadable(folder)) return std::nullopt;
  Toolkit toolkit{.root = fs::canonical(folder)};
  const auto add = [](Paths& paths, const fs::path& path) {
    if (IsReadable(path) && std::ranges::count(paths, fs::canonical(path)) == 0)
      paths.push_back(fs::canonical(path));
  };
  for (const fs::path& part : PartsOf(toolkit.root)) {
    for (const char* name : {"include", "include/cccl"}) add(toolkit.include_folders, part / name);
    for (const char* name : {"lib64", "lib", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"})
      add(toolkit.library_folders, part / name);
  }
  if (IsReadable(toolkit.root / "bin/nvcc")) toolkit.nvcc = toolkit.root / "bin/nvcc";
  for (const fs::path& libraries : toolkit.library_folders) {
    if (FindNvrtc(libraries, toolkit)) return toolkit;
  }
  return std::nullopt;
}

// Where an interpreter's conda packages and pip packages would have a toolkit.
Paths RootsOfPython(const std::string& interpreter) {
  if (FindOnPath(interpreter).empty() || !IsReadable(FindOnPath(interpreter))) return {};
  constexpr const char* kScript = R"(
import os, sys
print(sys.prefix)
for folder in sys.path:
    if os.path.isdir(folder + "/nvidia"):
        print(folder + "/nvidia"))";
  std::istringstream lines(Capture({.argv = {interpreter, "-c", kScript}, .directory = "/"}).out);
  Paths roots;
  for (std::string line; std::getline(lines, line);) roots.emplace_back(line);
  return roots;
}

// Offers `take` one folder after another, until it takes one.
void VisitRoots(const wire::ToolkitSearch& search,
                const std::function<bool(const fs::path&)>& take) {
  const v1::CallersToolkit& callers = search.callers();
  std::string named = Variable("CUDA_HOME").empty() ? Variable("CUDA_PATH") : Variable("CUDA_HOME");
  if (search.has_callers()) named = callers.cuda_home();
  // Whoever names a toolkit does not want another in its place.
  if (!named.empty()) return static_cast<void>(take(named));
  const fs::path nvcc = search.has_callers() ? fs::path(callers.nvcc()) : FindOnPath("nvcc");
  if (IsReadable(nvcc) && take(fs::canonical(nvcc).parent_path().parent_path())) return;
  if (take("/usr/local/cuda")) return;
  std::vector<std::string> pythons = {callers.python()};
  pythons.insert(pythons.end(), search.pythons().begin(), search.pythons().end());
  for (const std::string& python : pythons) {
    if (std::ranges::any_of(RootsOfPython(python), take)) return;
  }
  // A wheel's neighbours, and what deploy/setup.sh has fetched.
  for (const fs::path& own : {InstallPrefix().parent_path() / "nvidia",
                              InstallPrefix() / "toolchain", InstallPrefix() / "toolkit/nvidia"}) {
    if (IsReadable(own) && take(own)) return;
  }
}

// Whether that version of CUDA builds for `arch`, going by NVIDIA's release notes. A build asks
// NVRTC itself.
bool BuildsFor(int version, const std::string& arch) {
  const int number = ReadArch(arch).value_or(Arch{.number = 90}).number;
  if (number < 75) return version < 13000;
  if (number == 110) return version >= 13000;
  if (number == 103 || number == 121) return version >= 12090;
  return number < 100 || version >= 12080;
}

// Empty if it will do.
std::string FaultOf(const Toolkit& toolkit, const wire::ToolkitSearch& search) {
  const auto driver_cuda = static_cast<int>(search.driver_cuda());
  const std::string name =
      fmt::format("CUDA {} in {}", VersionText(toolkit.version), toolkit.root.string());
  if (toolkit.version < kOldestCuda)
    return fmt::format("{} is older than {}", name, VersionText(kOldestCuda));
  // A driver runs the code of any toolkit up to its own major version.
  if (driver_cuda != 0 && toolkit.version / 1000 > driver_cuda / 1000)
    return fmt::format("{} is too new for a driver of CUDA {}", name, VersionText(driver_cuda));
  if (!BuildsFor(toolkit.version, search.arch()))
    return fmt::format("{} cannot build for {}", name, search.arch());
  return "";
}

}  // namespace

std::string VersionText(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

Toolkit FindToolkit(const wire::ToolkitSearch& search) {
  std::optional<Toolkit> found;
  std::vector<std::string> faults;
  VisitRoots(search, [&](const fs::path& root) {
    std::string fault = root.string() + " has none";
    // pip's `nvidia` folder may hold both major versions.
    for (const fs::path& folder : {root / "cu13", root}) {
      std::optional<Toolkit> toolkit = ToolkitAt(folder);
      if (toolkit) fault = FaultOf(*toolkit, search);
      if (!fault.empty()) continue;
      found = std::move(toolkit);
      return true;
    }
    if (std::ranges::count(faults, fault) == 0) faults.push_back(fault);
    return false;
  });
  if (found) return *std::move(found);
  throw Error(Code::kNotFound,
              "No usable CUDA Toolkit was found: {}. To build for a GPU, set CUDA_HOME to one, or "
              "unset it and run `{}`.",
              fmt::join(faults, "; "), ToolkitInstallCommand(search));
}

Toolkit OpenToolkit(const fs::path& root) {
  if (std::optional<Toolkit> toolkit = ToolkitAt(root)) return *std::move(toolkit);
  throw Error(Code::kNotFound, "The CUDA Toolkit in {} is gone. Run `gpubench doctor`.",
              root.string());
}

std::string ToolkitInstallCommand(const wire::ToolkitSearch& search) {
  // For CUDA 12, pip has no nvcc.
  if (search.driver_cuda() / 1000 == 12 || !BuildsFor(13000, search.arch())) {
    return "python3 -m pip install --upgrade nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12 "
           "nvidia-cuda-cccl-cu12 nvidia-cuda-nvcc-cu12";
  }
  return "python3 -m pip install 'cuda-toolkit[nvrtc,nvcc,cudart,cccl]==13.*'";
}

fs::path FindProgram(const std::string& name) {
  if (fs::path found = FindOnPath(name); !found.empty()) return found;
  const fs::path folder = FindToolkit().root / "bin";
  if (::access((folder / name).c_str(), X_OK) == 0) return folder / name;
  throw Error(Code::kNotFound,
              "There is no {} on the daemon's PATH or in {}. Install it on the GPU host.", name,
              folder.string());
}

std::vector<fs::path> FindDisassemblers(const wire::ToolkitSearch& search) {
  Paths found;
  const auto add = [&](const fs::path& path) {
    if (::access(path.c_str(), X_OK) == 0 && std::ranges::count(found, path) == 0)
      found.push_back(path);
  };
  const auto add_under = [&](const fs::path& root) {
    for (const char* folder : {"bin", "cu13/bin", "../triton/backends/nvidia/bin"})
      add(root / folder / "nvdisasm");
    return false;
  };
  VisitRoots(search, add_under);
  add(FindOnPath("nvdisasm"));
  // A toolkit that CUDA_HOME names has kept the interpreters from being asked.
  if (!found.empty()) return found;
  std::ranges::for_each(RootsOfPython(search.callers().python()), add_under);
  for (const std::string& python : search.pythons())
    std::ranges::for_each(RootsOfPython(python), add_under);
  return found;
}

fs::path SharedFile(const std::string& name) {
  return InstallPrefix() / "share/gpubench/cuda" / name;
}

}  // namespace gpubench::worker::cuda
