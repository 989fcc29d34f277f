// Loading and calling a library that was built with the thunk.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "proto/common/file.h"
#include "server/worker/base/arguments.h"
#include "server/worker/runtime/exports.h"

namespace gpubench::worker {

// Throws the exception that is being handled, which came out of the user's `name`, as KIND_FAULT.
// A Failure goes on as it is.
[[noreturn]] void RethrowAsFault(const std::string& name);

// An entry with its arguments. It must not outlive its library.
class HostCall {
 public:
  HostCall(std::string name, const thunk::ExportedFunction& function, PackedArguments arguments)
      : name_(std::move(name)), function_(&function), arguments_(std::move(arguments)) {}

  // An exception from the function becomes KIND_FAULT.
  void operator()() const;

  const std::string& name() const { return name_; }
  // For a caller that makes the bare call itself.
  const thunk::ExportedFunction& function() const { return *function_; }
  void* const* arguments() const { return arguments_.addresses(); }

 private:
  std::string name_;
  const thunk::ExportedFunction* function_;
  PackedArguments arguments_;
};

// One load of an artifact, which shares no statics with any other.
class HostLibrary {
 public:
  // Runs its static constructors. KIND_MISMATCH if it cannot be loaded.
  explicit HostLibrary(const wire::Artifact& artifact);
  HostLibrary(const HostLibrary&) = delete;
  HostLibrary& operator=(const HostLibrary&) = delete;
  ~HostLibrary();

  // `artifact` is the one that was loaded, and `stream` is what `stream` passes.
  HostCall Bind(const wire::Call& call, const wire::Artifact& artifact, const Bindings& bindings,
                const void* stream) const;
  // As Program::SetSymbol().
  void SetSymbol(int index, std::span<const std::byte> value) const;
  // The address of anything else that it exports, or null.
  void* Find(const char* name) const;

 private:
  Fd file_;
  void* handle_ = nullptr;
  std::vector<const thunk::ExportedFunction*> entries_;
  std::vector<const thunk::ExportedSymbol*> symbols_;
};

}  // namespace gpubench::worker
