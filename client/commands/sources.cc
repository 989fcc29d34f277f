#include "client/commands/sources.h"

#include "client/commands/callers_tools.h"
#include "client/commands/output.h"
#include "client/rpc/upload.h"
#include "proto/common/error.h"

namespace gpubench::client {
namespace {

bool CanList(Connection& daemon, const v1::ListKernelsRequest& request) {
  try {
    daemon.Call(&Stub::ListKernels, request);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Whether the suite is sound, and only a kernel's name is wrong.
bool LacksKernel(Connection& daemon, const v1::RunSpec& spec) {
  if (spec.sources().suites().empty() || spec.selection().kernels().empty()) return false;
  v1::ListKernelsRequest request = ListRequestFor(spec);
  if (!CanList(daemon, request)) return false;
  *request.mutable_kernels() = spec.selection().kernels();
  return !CanList(daemon, request);
}

}  // namespace

v1::ListKernelsRequest ListRequestFor(const v1::RunSpec& spec) {
  v1::ListKernelsRequest request;
  *request.mutable_sources() = spec.sources();
  *request.mutable_python() = spec.python();
  request.set_project(spec.project());
  return request;
}

void AddProjectAndTools(const Connection& daemon, const Suite& suite, v1::RunSpec& spec) {
  // Asking takes tens of milliseconds.
  if (suite.has_python) AddPython(daemon, suite.root, spec);
  AddToolkit(daemon, spec);
  spec.set_project(suite.project);
}

std::optional<Suite> AddSources(Connection& daemon, const std::string& where, v1::RunSpec& spec) {
  std::optional<Suite> suite = FindSuite(where);
  if (!suite) {
    // The catalog's Python variants run only on request.
    if (spec.selection().tags_size() + spec.selection().variants_size() > 0)
      AddPython(daemon, std::filesystem::current_path(), spec);
    AddToolkit(daemon, spec);
    if (where.empty()) Say("There is no gpubench.toml here, so this is the daemon's catalog.");
    return suite;
  }
  AddProjectAndTools(daemon, *suite, spec);
  if (const auto git = GitContextOf(*suite)) *spec.mutable_git() = *git;
  *spec.mutable_sources() = Upload(daemon, *suite);
  return suite;
}

void WithCatalogHint(Connection& daemon, const v1::RunSpec& spec,
                     const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument || !LacksKernel(daemon, spec)) throw;
    throw Invalid("{}\nFor a kernel of the daemon's catalog, add `-s builtin`.", error.what());
  }
}

}  // namespace gpubench::client
