#include "server/worker/base/host_library.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <filesystem>

#include "proto/common/error.h"
#include "server/worker/base/arguments.h"

namespace gpubench::worker {
namespace {

// The loader takes two libraries of one path for the same, even if the first could not be unloaded
// and its descriptor has since been reused. So each load spells the path in its own way.
std::string UniquePath(const Fd& file) {
  static std::uint64_t loads = 0;
  // A debugger opens this path too, and would take "self" for itself.
  std::string path = std::filesystem::canonical("/proc/self") / "fd/";
  for (std::uint64_t bits = ++loads; bits != 0; bits /= 2) path += bits % 2 != 0 ? "./" : "/";
  return path + std::to_string(file.get());
}

template <typename Export>
const Export* Described(void* describe) {
  if (describe == nullptr) throw Error(Code::kInternal, "A library lacks one of its exports.");
  return reinterpret_cast<const Export* (*)()>(describe)();
}

}  // namespace

void RethrowAsFault(const std::string& name) {
  try {
    throw;
  } catch (const Failure&) {
    throw;
  } catch (const std::exception& error) {
    throw Failure(wire::Failure::KIND_FAULT,
                  fmt::format("{} threw an exception: {}", name, error.what()));
  } catch (...) {
    throw Failure(wire::Failure::KIND_FAULT, name + " threw an exception.");
  }
}

void HostCall::operator()() const {
  try {
    function_->call(arguments());
  } catch (...) {
    RethrowAsFault(name_);
  }
}

HostLibrary::HostLibrary(const wire::Artifact& artifact)
    : file_(::memfd_create("gpubench-library", MFD_CLOEXEC)) {
  if (!file_) throw SystemError("Cannot create a file in memory");
  WriteAll(file_.get(), artifact.image());
  handle_ = ::dlopen(UniquePath(file_).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) {
    throw Failure(wire::Failure::KIND_MISMATCH,
                  fmt::format("The build cannot be loaded: {}. Check `link`, and that the daemon's "
                              "host has those libraries.",
                              ::dlerror()));
  }
  for (const std::string& name : artifact.entries()) {
    entries_.push_back(Described<thunk::ExportedFunction>(Find(name.c_str())));
  }
  for (const std::string& name : artifact.symbols()) {
    symbols_.push_back(Described<thunk::ExportedSymbol>(Find(name.c_str())));
  }
}

HostLibrary::~HostLibrary() { ::dlclose(handle_); }

HostCall HostLibrary::Bind(const wire::Call& call, const wire::Artifact& artifact,
                           const Bindings& bindings, const void* stream) const {
  return {call.name(), *entries_.at(call.entry()), {call, artifact, bindings, stream}};
}

void HostLibrary::SetSymbol(int index, std::span<const std::byte> value) const {
  const thunk::ExportedSymbol& symbol = *symbols_.at(index);
  if (const char* error = symbol.fill(value.data(), value.size())) {
    throw Failure(wire::Failure::KIND_MISMATCH,
                  fmt::format("A symbol cannot be filled: {}. Name a __constant__ or __device__ "
                              "variable that is not const.",
                              error));
  }
}

void* HostLibrary::Find(const char* name) const { return ::dlsym(handle_, name); }

}  // namespace gpubench::worker
