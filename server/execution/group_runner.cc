#include "server/execution/group_runner.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <future>

#include "proto/common/words.h"
#include "server/common/host_fault.h"
#include "server/execution/changed_only.h"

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

// Old sources that do not fit today's suite are not broken, so the case is not `fixed` now.
void SkipIfNotBuilt(v1::CaseResult& baseline) {
  if (baseline.status() != v1::CASE_STATUS_COMPILE_ERROR) return;
  baseline.set_status(v1::CASE_STATUS_SKIPPED);
  baseline.set_message("It does not build with today's suite: " + baseline.message());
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
      disassembler_(facilities.builds, prepared, facilities.read_file, stop_),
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
      clock_(Seconds(prepared.run.progress().seconds()), facilities.now, reporter.running) {
  if (!prepared.spec.against().changed_only() || settings_.config.goal() != v1::GOAL_MEASURE)
    return;
  identical_.emplace(facilities.builds, prepared.run, prepared.plan.groups, prepared.toolkit_search,
                     std::bind_front(reporter.doing, 0), stop_);
}

measure::Results GroupRunner::Run(const Group& group) {
  return UnlessHostFailed(BuildAndMeasure(group));
}

std::unique_ptr<build::RunBuilds> GroupRunner::StartBuilds(const Group& group) const {
  return std::make_unique<build::RunBuilds>(facilities_.builds, prepared_.run, std::span(&group, 1),
                                            prepared_.toolkit_search,
                                            std::bind_front(reporter_.doing, 0), stop_);
}

measure::Results GroupRunner::Run(const Group& group, build::RunBuilds& builds,
                                  const measure::Race& race, double effort) {
  measure::Settings settings = settings_;
  settings.race = race;
  settings.config.set_goal(v1::GOAL_MEASURE);
  settings.config.set_max_seconds(effort * settings.config.max_seconds());
  return UnlessHostFailed(MeasureIfNeeded(group, builds.Finish(group), settings));
}

measure::Results GroupRunner::UnlessHostFailed(measure::Results results) const {
  std::ranges::for_each(results.current, ThrowIfFailedForRoom);
  std::ranges::for_each(results.baseline, ThrowIfFailedForRoom);
  ThrowIfDiskFull(facilities_.scratch);
  ThrowIfDiskFull(facilities_.builds.folder());
  return results;
}

measure::Results GroupRunner::BuildAndMeasure(const Group& group) {
  const std::vector<Built> builds = builds_.Finish(group);
  if (settings_.config.goal() == v1::GOAL_DISASSEMBLE) {
    measure::Results results = std::ranges::any_of(group.cases, &Case::Is<PythonKind>)
                                   ? MeasureIfNeeded(group, builds, settings_)
                                   : measure::ReportBuilds(group, builds);
    reporter_.doing(0, "disassembling " + group.name);
    disassembler_.AddAssembly(group, builds, results);
    return results;
  }
  // Beside the measurement, so that the verdict does not wait for it.
  auto counts =
      std::async(std::launch::async, [&] { return disassembler_.CountChanged(group, builds); });
  measure::Results results =
      identical_ ? MeasureChanged(group, builds) : MeasureIfNeeded(group, builds, settings_);
  AddCounts(counts.get(), results);
  if (prepared_.run.baseline().lacks_suite())
    std::ranges::for_each(results.baseline, SkipIfNotBuilt);
  return results;
}

measure::Results GroupRunner::MeasureChanged(const Group& group, const std::vector<Built>& builds) {
  const ChangedPart changed(group, builds, identical_.value().In(group, builds));
  measure::Results results = MeasureIfNeeded(changed.group(), changed.builds(), settings_);
  changed.Complete(results);
  return results;
}

measure::Results GroupRunner::MeasureIfNeeded(const Group& group, const std::vector<Built>& builds,
                                              const measure::Settings& settings) {
  if (settings_.config.goal() == v1::GOAL_BUILD || !measure::NeedsDevice(group, builds))
    return measure::ReportBuilds(group, builds);
  for (int tries = 1;; ++tries) {
    try {
      return Measure(group, builds, settings);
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

measure::Results GroupRunner::Measure(const Group& group, const std::vector<Built>& builds,
                                      const measure::Settings& settings) {
  const std::unique_ptr<pool::Lease> lease = Acquire();
  const RunClock::Span holding(clock_, RunClock::Span::kHolding);
  const absl::Cleanup count = [&] {
    facilities_.meters.CountLease(lease->name(), holding.length());
  };
  const v1::Goal goal = settings_.config.goal();
  const char* doing = goal == v1::GOAL_CHECK         ? "checking "
                      : goal == v1::GOAL_PROFILE     ? "profiling "
                      : goal == v1::GOAL_DISASSEMBLE ? "compiling "
                      : settings.race.keeps_together ? "confirming "
                                                     : "measuring ";
  reporter_.doing(0, doing + group.name);
  facilities_.meters.CountStall(holding.length());
  return measure::MeasureGroup(group, builds, *lease, settings);
}

// Gives an artifact or an input file. The device stands idle meanwhile.
std::string GroupRunner::Fetch(const std::string& digest) const {
  const auto start = facilities_.now();
  const absl::Cleanup count = [&] { facilities_.meters.CountStall(facilities_.now() - start); };
  std::optional<std::string> artifact = facilities_.builds.Artifact(digest);
  return artifact ? std::move(*artifact) : facilities_.read_file(digest);
}

}  // namespace gpubench::execution
