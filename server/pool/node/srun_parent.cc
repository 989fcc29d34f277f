#include "server/pool/node/srun_parent.h"

#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "proto/common/process.h"

namespace gpubench::pool {
namespace {

constexpr std::chrono::milliseconds kLook(20);

// A daemon may itself run in a job, whose settings srun would take for its own.
void LeaveOwnJob() {
  std::vector<std::string> names;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const bool finds_cluster = text.starts_with("SLURM_CONF") || text.starts_with("SLURM_JWT=") ||
                               text.starts_with("SLURM_CLUSTERS=");
    if ((text.starts_with("SLURM_") && !finds_cluster) || text.starts_with("SRUN_") ||
        text.starts_with("CUDA_VISIBLE_DEVICES=") || text.starts_with("TMPDIR=")) {
      names.emplace_back(text.substr(0, text.find('=')));
    }
  }
  for (const std::string& name : names) ::unsetenv(name.c_str());
}

bool EndsWithin(Child& child, std::chrono::seconds time) {
  const auto deadline = std::chrono::steady_clock::now() + time;
  while (!child.Poll() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(kLook);
  return child.Poll().has_value();
}

}  // namespace

int RunAsParent(const std::vector<std::string>& argv) {
  // It is for srun, which shares the process group.
  std::signal(SIGTERM, SIG_IGN);
  LeaveOwnJob();
  Child srun({.argv = argv, .in = STDIN_FILENO, .out = STDOUT_FILENO, .err = STDERR_FILENO});
  pollfd hang_up{.fd = STDIN_FILENO};
  while (!srun.Poll() && ::poll(&hang_up, 1, kLook.count()) <= 0) {
  }
  // A task that has started ends by itself, and tidies up first.
  if (!EndsWithin(srun, std::chrono::seconds(2))) srun.Signal(SIGTERM);
  return EndsWithin(srun, std::chrono::seconds(3)) && srun.Wait().ok() ? 0 : 1;
}

}  // namespace gpubench::pool
