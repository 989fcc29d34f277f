#include "server/worker/cores.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <string>

namespace gpubench::worker {
namespace {

// Does nothing if the thread may run on none of `wanted`, or has ended.
void MoveThread(pid_t thread, cpu_set_t wanted) {
  cpu_set_t allowed;
  if (::sched_getaffinity(thread, sizeof allowed, &allowed) != 0) return;
  CPU_AND(&wanted, &wanted, &allowed);
  if (::sched_setaffinity(thread, sizeof wanted, &wanted) == 0)
    ::sched_setaffinity(thread, sizeof allowed, &allowed);
}

}  // namespace

void MoveToCore(std::uint32_t core) {
  cpu_set_t only{};
  CPU_SET(core, &only);
  MoveThread(0, only);
}

void ClearOwnCore() {
  cpu_set_t others{};
  for (int core = 0; core < CPU_SETSIZE; ++core) CPU_SET(core, &others);
  CPU_CLR(::sched_getcpu(), &others);
  std::error_code no_proc;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", no_proc)) {
    const pid_t thread = std::stoi(task.path().filename());
    if (thread != ::syscall(SYS_gettid)) MoveThread(thread, others);
  }
}

std::int64_t Preemptions() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nivcsw;
}

}  // namespace gpubench::worker
