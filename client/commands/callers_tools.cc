#include "client/commands/callers_tools.h"

#include "client/checkout/git.h"
#include "proto/common/environment.h"
#include "proto/common/error.h"
#include "proto/common/process.h"
#include "proto/common/spawn.h"
#include "proto/common/text.h"

namespace gpubench::client {

void AddPython(const Connection& daemon, const std::filesystem::path& folder, v1::RunSpec& spec) {
  if (!daemon.private_daemon()) return;
  try {
    std::string interpreter = Variable("GPUBENCH_INTERPRETER");
    if (interpreter.empty()) {
      // Only it can tell, since PATH may lead to a version manager's script.
      const Captured said =
          Capture({.argv = {"python3", "-I", "-S", "-c", "import sys; print(end=sys.executable)"}});
      if (!said.exit.ok()) return;
      interpreter = said.out;
    }
    spec.mutable_python()->set_interpreter(ValidUtf8(interpreter));
    spec.mutable_python()->set_search_path(ValidUtf8(Variable("PYTHONPATH")));
    const std::optional<GitFolder> git = GitFolder::At(folder);
    spec.mutable_python()->set_checkout(ValidUtf8((git ? git->Top() : folder).string()));
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) throw;
  }
}

void AddToolkit(const Connection& daemon, v1::RunSpec& spec) {
  if (!daemon.private_daemon()) return;
  const auto absolute = [](const std::filesystem::path& path) {
    return path.empty() ? "" : ValidUtf8(std::filesystem::absolute(path).string());
  };
  v1::CallersToolkit& toolkit = *spec.mutable_toolkit();
  toolkit.set_cuda_home(
      absolute(Variable(Variable("CUDA_HOME").empty() ? "CUDA_PATH" : "CUDA_HOME")));
  toolkit.set_nvcc(absolute(FindOnPath("nvcc")));
  // A version manager's script would choose by the daemon's folder, so the resolved one comes
  // first.
  const std::string& resolved = spec.python().interpreter();
  toolkit.set_python(resolved.empty() ? absolute(FindOnPath("python3")) : resolved);
}

}  // namespace gpubench::client
