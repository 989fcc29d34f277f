#include <chrono>
#include <thread>

#include "client/commands/output.h"
#include "client/rpc/connection.h"
#include "proto/common/error.h"

namespace gpubench::client {
namespace {

// Only a daemon on a Unix socket lets itself be stopped.
bool IsAlive(const Connection& daemon) {
  if (daemon.private_daemon() && daemon.private_daemon()->HasProcess()) return true;
  return IsListening(daemon.address().substr(daemon.address().find(':') + 1));
}

ExitCode Stop(const std::string& server) {
  // Not the last login, which names a daemon that only its operator stops.
  const Connection daemon(NamedServer(server).empty() ? "local" : server);
  const bool is_private = daemon.private_daemon().has_value();
  const bool is_running = !is_private || daemon.private_daemon()->IsRunning();
  try {
    // By its address, since a call to "local" would replace a daemon that has just left.
    if (is_running) Connection(daemon.address()).Call(&Stub::StopDaemon, v1::StopDaemonRequest());
  } catch (const Error& error) {
    // It may have been leaving already.
    if (!is_private || error.code() != Code::kUnavailable) throw;
  }
  constexpr std::chrono::seconds kLongestStop(30);
  const auto deadline = std::chrono::steady_clock::now() + kLongestStop;
  while (IsAlive(daemon)) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error(Code::kInternal, "The daemon is still there after {} s. Try again, or kill it.",
                  kLongestStop.count());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  Print(is_running ? "The daemon has stopped.\n" : "The private daemon is not running.\n");
  return ExitCode::kDone;
}

}  // namespace

Subcommand StopCommand() {
  return {.name = "stop",
          .summary = "Stop the private daemon; unfinished runs go on when it next starts",
          .examples = {"gpubench stop", "gpubench stop --server local"},
          .execute = Stop};
}

}  // namespace gpubench::client
