#include "client/commands/progress.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "client/commands/output.h"
#include "client/format/report.h"
#include "client/format/text.h"
#include "client/rpc/runs.h"
#include "proto/common/describe.h"
#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

constexpr std::chrono::seconds kLongestSilence(5);

// Owns the terminal's last line, and leaves it empty.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (drawn_) Draw("");
  }

  void Show(const v1::Run& run) {
    if (HasEnded(run.state())) return;
    if (id_ == 0)
      Say(fmt::format("Run {} has {}.", run.id(), Count(run.progress().total(), "case")));
    id_ = run.id();
    // Asked each time, since the window may have been resized.
    const std::size_t width = StyleOf(STDERR_FILENO).width;
    if (width > 0) return Draw(ProgressBar(run, width));
    const v1::Progress& progress = run.progress();
    const std::string activity = Printable(DescribeActivity(progress));
    const std::string line = fmt::format("[{}/{}] {}", progress.done(), progress.total(), activity);
    // A log gets a step only where an activity has been silent for long.
    const auto now = std::chrono::steady_clock::now();
    const bool is_overdue = now - last_said_ > kLongestSilence && progress.step() != last_step_;
    if (activity.empty() || (line == last_line_ && !is_overdue)) return;
    last_step_ = line == last_line_ ? progress.step() : "";
    last_line_ = line;
    last_said_ = now;
    Say(Join({line, Printable(last_step_)}, ": "));
  }

  // 0 until a run that is still going has been shown.
  std::int64_t id() const { return id_; }

 private:
  void Draw(const std::string& line) {
    std::fputs(("\r" + line + "\x1b[K").c_str(), stderr);
    drawn_ = true;
  }

  std::int64_t id_ = 0;
  bool drawn_ = false;
  std::string last_line_;
  std::string last_step_;
  std::chrono::steady_clock::time_point last_said_;
};

}  // namespace

v1::GetRunResponse FollowWithProgress(Connection& daemon, const v1::RunRef& ref) {
  ProgressLine line;
  try {
    return Follow(daemon, ref, [&](const v1::Run& run) { line.Show(run); });
  } catch (const Error& error) {
    if (error.code() != Code::kUnavailable || line.id() == 0) throw;
    throw Error(error.code(), "{0}\nRun {1} is not lost: `gpubench watch {1}` joins it again.",
                error.what(), line.id());
  }
}

}  // namespace gpubench::client
