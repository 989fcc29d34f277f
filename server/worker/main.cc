// gpubench-worker: compiles, loads and times users' code for the daemon, as worker.proto describes.
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>

#include "server/common/sandbox_init.h"
#include "server/worker/examine.h"
#include "server/worker/sandbox_init.h"
#include "server/worker/serve.h"
#include "server/worker/supervisor.h"

// As `gpubench debug` starts it: on the user's terminal, with the daemon's socket as this
// descriptor.
constexpr std::string_view kAttachedFlag = "--attached";
constexpr int kAttachedDescriptor = 3;

int main(int argc, char** argv) {
  if (argc == 3 && argv[1] == gpubench::worker::kExaminedFlag) {
    gpubench::worker::RunExamined(argv[2], nullptr);
    return 0;
  }
  if (argc == 2 && argv[1] == kAttachedFlag) {
    gpubench::worker::Channel channel({kAttachedDescriptor, ::dup(kAttachedDescriptor)});
    gpubench::worker::Session session(channel, nullptr);
    gpubench::worker::Serve(channel, session);
  }
  const bool is_sandboxed = argc == 6 && argv[1] == gpubench::sandbox_init::kFlag;
  if (!is_sandboxed && (argc > 1 || ::isatty(STDIN_FILENO) != 0)) {
    std::fputs("gpubench-worker is started by gpubenchd. Use `gpubench run`.\n", stderr);
    return 2;
  }
  // A crash is an ordinary result here, and its dump would hold every buffer.
  const rlimit none{};
  ::setrlimit(RLIMIT_CORE, &none);
  try {
    if (is_sandboxed) {
      gpubench::worker::ForkUnderSandboxInit(
          {std::stoull(argv[2]), std::stoull(argv[3]), std::stoull(argv[4]), argv[5]});
    } else {
      gpubench::worker::ForkUnderSupervisor();
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpubench-worker: {}\n", error.what());
    return 2;
  }
  gpubench::worker::Channel channel;
  gpubench::worker::Session session(channel, nullptr);
  gpubench::worker::Serve(channel, session);
}
