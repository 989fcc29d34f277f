#include "proto/common/describe.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "proto/common/words.h"

namespace gpubench {

std::string LocalTime(const google::protobuf::Timestamp& timestamp) {
  const std::time_t seconds = timestamp.seconds();
  std::tm local{};
  ::localtime_r(&seconds, &local);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M", &local)};
}

std::string DescribeGit(const v1::GitContext& git) {
  if (git.commit().empty()) return git.dirty() ? "" : git.branch();
  return Join({Join({git.commit().substr(0, 8), git.branch()}, " on "),
               git.pull_request() == 0 ? "" : fmt::format("pull request {}", git.pull_request()),
               git.dirty() ? "edited" : ""},
              ", ");
}

std::string CommitRange(const v1::GitContext& before, const v1::GitContext& after) {
  if (before.commit().empty() || after.commit().empty()) return "";
  const bool edited = before.dirty() || after.dirty();
  if (before.commit() == after.commit()) {
    return fmt::format(fmt::runtime(edited ? "edits on {:.8}" : "none: both ran {:.8}"),
                       after.commit());
  }
  return fmt::format("{:.8}..{:.8}{}", before.commit(), after.commit(), edited ? ", or edits" : "");
}

std::string DescribePlace(const v1::Device& device) {
  return device.node().empty() ? "" : Join({device.node(), device.uuid().substr(0, 12)}, " ");
}

std::string DescribeTimer(v1::Timer timer) {
  if (timer == v1::TIMER_WALL) return "wall clock";
  return timer == v1::TIMER_KERNEL ? "kernel timer" : "";
}

std::string DescribeMethod(const v1::Run& run) {
  const v1::RunConfig& config = run.config();
  if (run.posted()) return "posted";
  if (config.sanitizer() != v1::SANITIZER_UNSPECIFIED) return Word(config.sanitizer());
  if (config.goal() == v1::GOAL_TUNE) return "tuning, " + Word(config.mode());
  const bool measures = config.goal() == v1::GOAL_MEASURE || config.goal() == v1::GOAL_UNSPECIFIED;
  return measures ? Join({Word(config.mode()), DescribeTimer(config.timer())}, ", ")
                  : Word(config.goal()) + " only";
}

std::string DescribeLabels(const v1::Run& run) {
  std::vector<std::string> labels;
  for (const auto& [key, value] : run.labels()) labels.push_back(fmt::format("{}={}", key, value));
  std::ranges::sort(labels);
  return Join(labels, ", ");
}

std::string DescribeRun(const v1::Run& run) {
  return Join(
      {run.repeat_of() == 0 ? "" : fmt::format("run {} again", run.repeat_of()), run.project(),
       run.device_model(), DescribeMethod(run), DescribeGit(run.git()), DescribeLabels(run)},
      " · ");
}

std::string DescribeOutcome(const v1::Run& run) {
  const v1::Progress& progress = run.progress();
  const auto some = [](std::uint32_t count, std::string_view what) {
    return count > 0 ? fmt::format("{} {}", count, what) : "";
  };
  const std::string counts =
      Join({some(progress.done() - progress.failed() - progress.skipped(), "ok"),
            some(progress.failed(), "failed"),
            some(progress.skipped() - progress.identical(), "skipped"),
            some(progress.identical(), "identical")},
           ", ");
  std::string cases = Count(progress.total(), "case");
  if (run.state() != v1::RUN_STATE_FINISHED) {
    cases = fmt::format("The run {} {}, with {} of {} done",
                        run.state() == v1::RUN_STATE_FAILED ? "has" : "is", Word(run.state()),
                        progress.done(), cases);
  }
  return Join({Join({cases, counts}, ": ") + ".", run.error()}, " ");
}

std::string DescribeGate(const v1::Gate& gate) {
  if (gate.passed()) return "The gate passed.";
  return "The gate failed: " + Join({gate.reasons().begin(), gate.reasons().end()}, "; ") + ".";
}

std::string DescribeActivity(const v1::Progress& progress) {
  const std::uint32_t place = progress.queue_position();
  return Join({place > 0 ? fmt::format("place {} in the queue", place) : "", progress.activity()},
              ", ");
}

std::string DescribeToken(const v1::Token& token) {
  return fmt::format("{}, with the role {}{}{}", token.user(), Word(token.role()),
                     token.project().empty() ? "" : " in the project " + token.project(),
                     token.has_expires() ? ", until " + LocalTime(token.expires()) : "");
}

}  // namespace gpubench
