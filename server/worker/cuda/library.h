// NVIDIA's libraries, loaded at run time so that the worker starts on a host that has none.
#pragma once

#include <dlfcn.h>
#include <fmt/format.h>

#include <string>

#include "proto/common/error.h"

#define GPUBENCH_QUOTE(name) #name
// Declares a member that points to the function `name` of the member `library`. cuda.h renames many
// functions to a later version, and the library keeps the older one under the bare name. The type
// and the symbol both come from the expanded name, so they cannot disagree.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator.
#define GPUBENCH_IMPORT(name) \
  decltype(&::name) name = library.Get<decltype(::name)>(GPUBENCH_QUOTE(name))
// NOLINTEND(bugprone-macro-parentheses)

namespace gpubench::worker::cuda {

// A shared library that stays loaded: these start threads, which would outlive an unloading.
class Library {
 public:
  // Throws an Error with kNotFound, in the loader's words.
  explicit Library(const std::string& name)
      : name_(name), handle_(::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Error(Code::kNotFound, "{}", ::dlerror());
  }

  // Null if there is no such function.
  template <typename Function>
  Function* Find(const char* symbol) const {
    return reinterpret_cast<Function*>(::dlsym(handle_, symbol));
  }

  // Throws an Error with kFailedPrecondition if there is no such function.
  template <typename Function>
  Function* Get(const char* symbol) const {
    if (auto* function = Find<Function>(symbol)) return function;
    throw Error(Code::kFailedPrecondition,
                "{} has no {}, so it is too old. Install one for CUDA 12.4 or later.", name_,
                symbol);
  }

 private:
  std::string name_;
  void* handle_;
};

}  // namespace gpubench::worker::cuda
