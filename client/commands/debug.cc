#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <list>
#include <memory>
#include <thread>

#include "client/commands/flags.h"
#include "client/commands/launch.h"
#include "client/commands/run_flags.h"
#include "client/commands/sources.h"
#include "proto/common/error.h"
#include "proto/common/process.h"
#include "proto/common/spawn.h"
#include "proto/common/text.h"

namespace gpubench::client {
namespace {

struct DebugOptions {
  std::string suite;
  std::vector<std::string> debugger;
  v1::RunSpec spec;
  Presenter presenter;
};

// Starts a worker on this terminal whenever the daemon connects to socket().
class ForegroundWorkers {
 public:
  // Only the first runs under `debugger`. Any later one serves the reference, after a crash.
  ForegroundWorkers(std::vector<std::string> debugger, std::vector<std::string> environment)
      : debugger_(std::move(debugger)),
        environment_(std::move(environment)),
        listener_(::socket(AF_UNIX, SOCK_STREAM, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    socket().copy(address.sun_path, sizeof address.sun_path - 1);
    if (::bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(listener_.get(), 1) != 0)
      throw SystemError("Cannot listen at " + socket());
    // So that what the workers leave there is removed.
    environment_.push_back("TMPDIR=" + folder_.path().string());
    thread_ = std::thread([this] { Accept(); });
  }
  ForegroundWorkers(const ForegroundWorkers&) = delete;
  ForegroundWorkers& operator=(const ForegroundWorkers&) = delete;
  ~ForegroundWorkers() {
    stop_.write.Close();
    thread_.join();
  }

  std::string socket() const { return folder_.path() / "socket"; }

 private:
  void Accept() {
    std::list<Child> workers;
    std::array<pollfd, 2> fds = {{{listener_.get(), POLLIN, 0}, {stop_.read.get(), POLLIN, 0}}};
    while (fds[1].revents == 0) {
      if (::poll(fds.data(), fds.size(), -1) <= 0 || fds[0].revents == 0) continue;
      const Fd connection(::accept(listener_.get(), nullptr, nullptr));
      // The shell moves the socket out of the way of a debugger's own output.
      std::vector<std::string> argv = {"/bin/sh", "-c", R"(exec "$@" 3>&1 1>&2)", "sh"};
      if (workers.empty()) argv.insert(argv.end(), debugger_.begin(), debugger_.end());
      argv.insert(argv.end(), {InstallPrefix() / "bin/gpubench-worker", "--attached"});
      try {
        workers.emplace_back(
            Command{argv, {}, environment_, STDIN_FILENO, connection.get(), STDERR_FILENO});
      } catch (const Error& error) {
        Say(error.what());
      }
    }
  }

  const std::vector<std::string> debugger_;
  std::vector<std::string> environment_;
  // Not under TMPDIR, which may be too long for a socket's path.
  const TempDir folder_{"/tmp"};
  const Fd listener_;
  Pipe stop_;
  std::thread thread_;
};

// So that the worker counts the GPUs as the daemon does.
std::string VisibleDevices(Connection& daemon) {
  const v1::GetStatusResponse status = daemon.Call(&Stub::GetStatus, v1::GetStatusRequest());
  std::vector<std::string> uuids;
  for (const v1::DeviceStatus& one : status.devices()) uuids.push_back(one.device().uuid());
  return "CUDA_VISIBLE_DEVICES=" + Join(uuids, ",");
}

ExitCode Debug(const std::string& server, DebugOptions& options) {
  v1::RunSpec& spec = options.spec;
  spec.mutable_config()->set_goal(v1::GOAL_CHECK);
  Connection daemon(server);
  AddSources(daemon, options.suite, spec);
  const ForegroundWorkers workers(options.debugger, {VisibleDevices(daemon)});
  spec.mutable_attachment()->set_socket(workers.socket());
  ExitCode code = ExitCode::kDone;
  WithCatalogHint(daemon, spec, [&] { code = RunToEnd(daemon, spec, options.presenter); });
  return code;
}

}  // namespace

Subcommand DebugCommand() {
  const auto options = std::make_shared<DebugOptions>();
  const std::vector<Flag> flags = {
      CaseFlag(*options->spec.mutable_selection()),
      SuiteFlag(options->suite),
      {"--under", "COMMAND", "Start the worker with these words before it, as in 'gdb --args'",
       [options](const std::string& words) {
         options->debugger = Split(words, ' ');
         if (options->debugger.empty() || FindOnPath(options->debugger[0]).empty())
           throw Invalid(R"("{}" starts with no program on PATH.)", words);
       }},
      EnvFlag(options->spec)};
  return {.name = "debug",
          .summary = "Check one case in the foreground, where breakpoint() and gdb work",
          .examples = {"gpubench debug -s bench.py softmax/mine/BLOCK=256,cols=1024",
                       "gpubench debug row_sum/naive/cols=16384 --device cpu --under 'gdb --args'"},
          .groups = {{"Options", flags},
                     OneCaseFlags(*options->spec.mutable_config(), "a GPU, or cpu")},
          .execute = [options](const std::string& server) { return Debug(server, *options); }};
}

}  // namespace gpubench::client
