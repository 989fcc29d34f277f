// Programs of the `host` kind: a library, whose functions queue their own work.
#include <link.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "server/common/arguments.h"
#include "server/worker/base/host_library.h"
#include "server/worker/cuda/program.h"

namespace gpubench::worker::cuda {
namespace {

// The user's library comes and goes every round. The CUDA runtime and cuBLAS would go with it, and
// take seconds to come back.
void KeepToolkitLoaded() {
  std::vector<std::string> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  for (const std::string& path : paths) {
    const std::string name = std::filesystem::path(path).filename();
    if (name.starts_with("libcu") || name.starts_with("libnv") || name.starts_with("libnccl")) {
      ::dlclose(::dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE));
    }
  }
}

bool PassesStream(const wire::Call& call) {
  return std::ranges::any_of(call.arguments(), &wire::Argument::has_stream);
}

class LauncherProgram final : public GpuProgram {
 public:
  LauncherProgram(Timer& timer, const wire::Program& program, const wire::Artifact& artifact,
                  const Bindings& bindings)
      : GpuProgram(program, timer),
        library_(artifact),
        last_error_(reinterpret_cast<int (*)()>(library_.Find("cudaGetLastError"))),
        error_text_(reinterpret_cast<const char* (*)(int)>(library_.Find("cudaGetErrorString"))),
        knows_stream_(PassesStream(program.setup()) ||
                      std::ranges::any_of(program.calls(), PassesStream)) {
    KeepToolkitLoaded();
    for (const wire::Call& call : program.calls()) {
      calls_.push_back(library_.Bind(call, artifact, bindings, given_.get()));
    }
    if (program.has_setup())
      setup_ = library_.Bind(SetupCallOf(program, artifact), artifact, bindings, given_.get());
  }
  ~LauncherProgram() override { DropGraph(); }

  void SetSymbol(int index, std::span<const std::byte> value) override {
    library_.SetSymbol(index, value);
    Synchronize();
  }

 private:
  // Events on another stream than the work's would also time the waits between the two. Those on
  // the default stream enclose every blocking stream as well.
  CUstream stream() const override { return knows_stream_ ? given_.get() : nullptr; }
  bool MayStray() const override { return true; }

  void QueueSetup() override {
    if (setup_) Call(*setup_);
  }

  void QueueCalls() override {
    for (const HostCall& call : calls_) Call(call);
  }

  // Trying would fail the launcher's calls, and many launchers exit on an error.
  void RequireCapturable() const override {
    if (knows_stream_) return;
    throw Failure(wire::Failure::KIND_UNSUPPORTED,
                  fmt::format("Warm mode cannot capture {} in a graph, because it is not passed "
                              "`stream`. Pass that and launch on it, or use --mode cold, or set "
                              "timer = \"wall\".",
                              name()));
  }

  // All launchers share the runtime's last error, so one that is left would be blamed on the next.
  void Call(const HostCall& call) {
    call();
    const int error = last_error_ != nullptr && error_text_ != nullptr ? last_error_() : 0;
    if (error != 0 && !std::exchange(reported_, true)) {
      fmt::print(stderr, "{} left an unchecked CUDA error: {}\n", call.name(), error_text_(error));
    }
  }

  // Not shared, so that an attribute that a launcher sets on it, such as a window of persisting L2
  // lines, reaches no other program.
  Stream given_ = CreateStream();
  HostLibrary library_;
  // Null if the library does not use the CUDA runtime.
  int (*last_error_)();
  const char* (*error_text_)(int);
  bool reported_ = false;
  bool knows_stream_;
  std::vector<HostCall> calls_;
  std::optional<HostCall> setup_;
};

}  // namespace

std::unique_ptr<Program> LoadLaunchers(Timer& timer, const wire::Program& program,
                                       const wire::Artifact& artifact, const Bindings& bindings) {
  return std::make_unique<LauncherProgram>(timer, program, artifact, bindings);
}

}  // namespace gpubench::worker::cuda
