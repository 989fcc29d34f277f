#include "server/worker/python/become.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/process.h"
#include "server/worker/base/visible.h"
#include "server/worker/python/workplace.h"

namespace gpubench::worker::python {
namespace {

namespace fs = std::filesystem;

void Set(const std::string& name, const std::string& value) {
  ::setenv(name.c_str(), value.c_str(), 1);
}

// The two sides share these, which go by content, so that unchanged code keeps one tuning.
void SetCaches(const wire::PythonRequest& request) {
  const fs::path cache = request.cache();
  Set("TRITON_CACHE_DIR", cache / "triton");
  Set("TRITON_CACHE_AUTOTUNING", "1");
  Set("TORCHINDUCTOR_CACHE_DIR", cache / "inductor");
  // Its key leaves out a custom operator's backward, so one side would get the other's.
  Set("TORCHINDUCTOR_AUTOGRAD_CACHE", "0");
  Set("HELION_CACHE_DIR", cache / "helion");
  Set("JAX_COMPILATION_CACHE_DIR", cache / "jax");
  Set("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0");
  Set("CUDA_CACHE_PATH", cache / "cuda");
}

void SetEnvironment(const wire::PythonRequest& request) {
  SetCaches(request);
  // Or the order of a set, and so perhaps a setup's inputs, would differ between the sides.
  Set("PYTHONHASHSEED", "0");
  // PyTorch's profiler counts allocations, and would log that it starts and stops.
  Set("KINETO_LOG_LEVEL", "6");
  // By default JAX takes most of a GPU, and falls back to the processor.
  Set("XLA_PYTHON_CLIENT_PREALLOCATE", "false");
  const std::string gpu = OnlyVisible(request.device());
  Set("JAX_PLATFORMS", gpu.empty() ? "cpu" : "cuda,cpu");
  if (gpu.empty()) {
    // Helion refuses its own interpreter if this is "1".
    Set("TRITON_INTERPRET", "true");
    Set("HELION_INTERPRET", "1");
    Set("TRITON_CACHE_AUTOTUNING", "0");
  }
  // As if it were active: frameworks start tools that are installed beside it.
  const fs::path interpreter = request.interpreter();
  if (const char* path = std::getenv("PATH"); path != nullptr && interpreter.has_parent_path())
    Set("PATH", fmt::format("{}:{}", interpreter.parent_path().string(), path));
  for (const std::string& entry : request.environment())
    Set(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
  Set("CUDA_VISIBLE_DEVICES", gpu);
  Set("GPUBENCH_GPU", gpu);
}

std::string CxxRuntime() {
  Dl_info library{};
  ::dladdr(reinterpret_cast<void*>(&std::terminate), &library);
  return library.dli_fname;
}

}  // namespace

void Settle(const wire::PythonRequest& request, const BlobReader& blobs) {
  // It holds its folder for as long as the process lives.
  static const Workplace workplace(request);
  constexpr std::string_view kExtensions = "TORCH_EXTENSIONS_DIR";
  const auto sets_it = [&](const std::string& entry) {
    return entry.substr(0, entry.find('=')) == kExtensions;
  };
  if (std::ranges::none_of(request.environment(), sets_it))
    Set(std::string(kExtensions), workplace.extensions());
  workplace.Fill(blobs);
  fs::current_path(workplace.root());
}

void Become(const wire::PythonRequest& request, const BlobReader& blobs,
            std::array<int, 2> channel) {
  // It goes with the worker's temporary folder, since nothing is destroyed from here on.
  const TempDir folder;

  wire::Request again;
  *again.mutable_python() = request;
  again.mutable_python()->clear_files();
  WriteFile(folder.path() / "request", again.SerializeAsString());
  SetEnvironment(request);
  if (request.role() != wire::PythonRequest::ROLE_FORK_PARENT) Settle(request, blobs);

  std::vector<std::string> words = {
      request.interpreter(), "-u",         InstallPrefix() / "share/gpubench/python",
      InstallPrefix(),       CxxRuntime(), folder.path() / "request"};
  for (const int fd : channel) {
    ::fcntl(fd, F_SETFD, 0);
    words.push_back(std::to_string(fd));
  }
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  ::execvp(argv[0], argv.data());
  throw Failure(wire::Failure::KIND_MISMATCH,
                fmt::format("{}. Install Python on the daemon's host, or choose another "
                            "`environment`.",
                            SystemError("Cannot start " + request.interpreter()).what()));
}

}  // namespace gpubench::worker::python
