#include <algorithm>
#include <memory>

#include "client/commands/callers_tools.h"
#include "client/commands/output.h"
#include "client/format/text.h"
#include "client/rpc/connection.h"
#include "client/rpc/proxy.h"
#include "proto/common/describe.h"
#include "proto/common/error.h"
#include "proto/common/findings.h"
#include "proto/common/spawn.h"

namespace gpubench::client {
namespace {

v1::Finding DiagnoseUnreachable(const Connection& daemon, const Error& error) {
  if (error.code() == Code::kUnauthenticated) {
    return Problem("login", error.what(),
                   fmt::format("gpubench login {} --token -", ShellWord(daemon.address())));
  }
  if (!daemon.private_daemon()) {
    const bool has_proxy = !ProxyVariableFor(daemon.address()).empty();
    return Problem("login", error.what(),
                   has_proxy ? CommandToBypassProxy(daemon.address())
                             : "systemctl status gpubenchd  # on the daemon's host");
  }
  if (FindOnPath(DaemonProgram()).empty())
    return Problem("login", error.what(), "gpubench login HOST:PORT --token -");
  return Problem("data", error.what(), "export GPUBENCH_HOME=/var/tmp/gpubench-$(id -u)");
}

// False if the daemon does not answer this caller.
bool DiagnoseLogin(Connection& daemon, v1::DiagnoseResponse& response) {
  try {
    const v1::Token token = daemon.Call(&Stub::GetCaller, v1::GetCallerRequest()).token();
    const std::string version = daemon.Call(&Stub::GetStatus, v1::GetStatusRequest()).version();
    *response.add_findings() =
        Fine("login", daemon.private_daemon()
                          ? "None is needed, for your private daemon on this host."
                          : fmt::format("To {}, as {}.", daemon.address(), DescribeToken(token)));
    const std::string versions =
        fmt::format("gpubenchd {}, with gpubench " GPUBENCH_VERSION ".", version);
    *response.add_findings() = daemon.private_daemon() && version != GPUBENCH_VERSION
                                   ? Problem("daemon", versions, "gpubench stop")
                                   : Fine("daemon", versions);
    return true;
  } catch (const Error& error) {
    *response.add_findings() = DiagnoseUnreachable(daemon, error);
    return false;
  }
}

void DiagnoseHost(Connection& daemon, v1::DiagnoseResponse& response) {
  v1::RunSpec callers;
  AddPython(daemon, std::filesystem::current_path(), callers);
  AddToolkit(daemon, callers);
  v1::DiagnoseRequest request;
  *request.mutable_python() = callers.python();
  if (callers.has_toolkit()) *request.mutable_toolkit() = callers.toolkit();
  try {
    response.MergeFrom(daemon.Call(&Stub::Diagnose, request));
  } catch (const Error& error) {
    // A token that only reads or posts is not at fault for that.
    const auto report = error.code() == Code::kPermissionDenied ? Note : Problem;
    *response.add_findings() =
        report("daemon", fmt::format("Its host was not examined. {}", error.what()), "");
  }
}

}  // namespace

Subcommand DoctorCommand() {
  const auto output = std::make_shared<Output>();
  const auto execute = [output](const std::string& server) {
    // Whoever asks what is wrong should not wait a minute to hear it, as a CI job otherwise would.
    Connection daemon(server, {.later = std::chrono::seconds(2)});
    v1::DiagnoseResponse response;
    if (DiagnoseLogin(daemon, response)) DiagnoseHost(daemon, response);
    if (FindOnPath("git").empty()) {
      *response.add_findings() = Note("git", "There is none here, and --against git:REV needs it.",
                                      InstallCommand({"git", "git", "git"}));
    }
    output->Emit(DoctorReport(response));
    const auto problems =
        std::ranges::count(response.findings(), v1::Finding::LEVEL_PROBLEM, &v1::Finding::level);
    return problems == 0 ? ExitCode::kDone : ExitCode::kFailed;
  };
  return {.name = "doctor",
          .summary = "Check this host or a daemon's, and say how to fix what is wrong",
          .examples = {"gpubench doctor", "gpubench doctor --server local --format json"},
          .groups = {output->Flags()},
          .execute = execute};
}

}  // namespace gpubench::client
