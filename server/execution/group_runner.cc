#include "server/execution/group_runner.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "proto/common/words.h"
#include "server/common/host_fault.h"

namespace gpubench::execution {
namespace {

// How many comparisons the run's diff could make at most. Sampling that allows for these is
// thorough enough for however many there turn out to be.
std::size_t MostComparisons(const Prepared& prepared) {
  std::size_t signals = 0;
  for (const Group& group : prepared.plan.groups) {
    for (const Case& item : group.cases) signals = std::max(signals, item.signals.size());
  }
  return std::max<std::size_t>(prepared.run.progress().total(), 1) * (1 + signals);
}

void ThrowIfFailedForRoom(const v1::CaseResult& result) {
  if (IsFailure(result.status())) ThrowIfSaysDiskFull(result.message());
  std::ranges::for_each(result.failed_references(), ThrowIfFailedForRoom);
}

}  // namespace

GroupRunner::GroupRunner(const Facilities& facilities, const Prepared& prepared,
                         const Reporter& reporter, std::stop_token stop)
    : facilities_(facilities),
      prepared_(prepared),
      reporter_(reporter),
      stop_(std::move(stop)),
      builds_(facilities.builds, prepared.run, prepared.plan.groups, prepared.toolkit_search,
              std::bind_front(reporter.doing, 0), stop_),
      free_position_(prepared.free_position),
      settings_{
          .config = prepared.run.config(),
          .comparisons = MostComparisons(prepared),
          .read = std::bind_front(&GroupRunner::Fetch, this),
          .scratch = facilities.scratch,
          .toolkit = builds_.toolkit(),
          .take_positions = [this](std::uint32_t count) { return free_position_.fetch_add(count); },
          .now = facilities.now,
          .stepped = reporter.stepped},
      clock_(Seconds(prepared.run.progress().seconds()), facilities.now, reporter.running) {}

measure::Results GroupRunner::Run(const Group& group) {
  measure::Results results = BuildAndMeasure(group);
  std::ranges::for_each(results.current, ThrowIfFailedForRoom);
  std::ranges::for_each(results.baseline, ThrowIfFailedForRoom);
  ThrowIfDiskFull(facilities_.scratch);
  ThrowIfDiskFull(facilities_.builds.folder());
  return results;
}

measure::Results GroupRunner::BuildAndMeasure(const Group& group) {
  const std::vector<Built> builds = builds_.Finish(group);
  if (settings_.config.goal() == v1::GOAL_BUILD || !measure::NeedsDevice(group, builds))
    return measure::ReportBuilds(group, builds);
  for (int tries = 1;; ++tries) {
    try {
      return Measure(group, builds);
    } catch (const pool::DeviceLost& lost) {
      if (tries <= lost.retries()) continue;
      throw Error(Code::kInternal, "{} lost its device {}. {}", group.name,
                  tries == 1 ? "once" : fmt::format("{} times", tries), lost.what());
    }
  }
}

std::unique_ptr<pool::Lease> GroupRunner::Acquire() {
  const RunClock::Span waiting(clock_, RunClock::Span::kWaiting);
  const MutexLock lock(queue_mutex_);
  auto lease =
      facilities_.leases.Acquire({prepared_.run.id(), prepared_.run.owner(), prepared_.device_ids,
                                  stop_, reporter_.doing, prepared_.attachment});
  facilities_.meters.CountWait(waiting.length());
  return lease;
}

measure::Results GroupRunner::Measure(const Group& group, const std::vector<Built>& builds) {
  const std::unique_ptr<pool::Lease> lease = Acquire();
  const RunClock::Span holding(clock_, RunClock::Span::kHolding);
  const absl::Cleanup count = [&] {
    facilities_.meters.CountLease(lease->name(), holding.length());
  };
  const v1::Goal goal = settings_.config.goal();
  const char* doing = goal == v1::GOAL_CHECK     ? "checking "
                      : goal == v1::GOAL_PROFILE ? "profiling "
                                                 : "measuring ";
  reporter_.doing(0, doing + group.name);
  facilities_.meters.CountStall(holding.length());
  return measure::MeasureGroup(group, builds, *lease, settings_);
}

// Gives an artifact or an input file. The device stands idle meanwhile.
std::string GroupRunner::Fetch(const std::string& digest) const {
  const auto start = facilities_.now();
  const absl::Cleanup count = [&] { facilities_.meters.CountStall(facilities_.now() - start); };
  std::optional<std::string> artifact = facilities_.builds.Artifact(digest);
  return artifact ? std::move(*artifact) : facilities_.read_file(digest);
}

}  // namespace gpubench::execution
