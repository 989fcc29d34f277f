#include <memory>

#include "client/commands/output.h"
#include "client/rpc/connection.h"

namespace gpubench::client {

Subcommand StatusCommand() {
  const auto output = std::make_shared<Output>();
  const auto execute = [output](const std::string& server) {
    Connection daemon(server);
    output->Emit(StatusReport(daemon.Call(&Stub::GetStatus, v1::GetStatusRequest())));
    return ExitCode::kDone;
  };
  return {.name = "status",
          .summary = "Show the daemon's devices, and the runs that are queued or running",
          .examples = {"gpubench status",
                       "gpubench status --server unix:/run/gpubench.sock --format json"},
          .groups = {output->Flags()},
          .execute = execute};
}

}  // namespace gpubench::client
