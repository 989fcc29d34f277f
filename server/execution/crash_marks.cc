#include "server/execution/crash_marks.h"

#include <fmt/format.h>

#include <fstream>

namespace gpubench::execution {

namespace fs = std::filesystem;

std::set<std::int64_t> CrashMarks::CountDeath(std::span<const v1::Run> unended) const {
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  std::set<std::int64_t> twice;
  std::set<fs::path> kept;
  for (const v1::Run& run : unended) {
    const fs::path running = folder_ / (run.uid() + ".running");
    const fs::path died =
        folder_ / fmt::format("{}.died-after-{}-cases", run.uid(), run.progress().done());
    if (fs::exists(running, ignored) && fs::exists(died, ignored)) twice.insert(run.id());
    fs::rename(running, died, ignored);
    kept.insert(died);
  }
  for (const fs::directory_entry& mark : fs::directory_iterator(folder_, ignored)) {
    if (!kept.contains(mark)) fs::remove(mark, ignored);
  }
  return twice;
}

void CrashMarks::SetRunning(const std::string& uid, bool is_running) const {
  const fs::path mark = folder_ / (uid + ".running");
  std::error_code ignored;
  if (is_running) {
    std::ofstream(mark).close();
  } else {
    fs::remove(mark, ignored);
  }
}

}  // namespace gpubench::execution
