#include "server/execution/execute.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "server/analysis/verdict.h"
#include "server/build/run_builds.h"
#include "server/execution/run_clock.h"
#include "server/importers/import.h"
#include "server/measure/commands.h"

namespace gpubench::runs {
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

// What the frameworks keep there is code, so no other user's run may have a say in it.
build::Tree PythonCacheOf(Context& context, const Prepared& prepared) {
  const bool has_python = std::ranges::any_of(prepared.plan.groups, [](const Group& group) {
    return std::ranges::any_of(group.cases, [](const Case& c) { return c.interpreter != nullptr; });
  });
  const v1::Run& run = prepared.run;
  return has_python
             ? context.trees.Take(fmt::format("python {:?} {:?}", run.owner(), run.project()))
             : build::Tree();
}

// An artifact or an input file, for which measuring has to pause.
std::string Fetch(Context& context, const std::string& digest) {
  const auto start = std::chrono::steady_clock::now();
  const absl::Cleanup count = [&] {
    context.meters.CountStall(std::chrono::steady_clock::now() - start);
  };
  std::optional<std::string> artifact = context.builds.Artifact(digest);
  return artifact ? std::move(*artifact) : context.read_file(digest);
}

class Execution {
 public:
  Execution(Context& context, const Prepared& prepared, const Reporter& reporter,
            const std::stop_token& stop)
      : context_(context),
        prepared_(prepared),
        reporter_(reporter),
        builds_(context.builds, prepared.plan.groups, prepared.run.owner(), prepared.toolkit_search,
                stop),
        python_cache_(PythonCacheOf(context, prepared)),
        settings_{prepared.run.config(), MostComparisons(prepared),
                  std::bind_front(Fetch, std::ref(context)), python_cache_.folder,
                  context.scratch.path()} {}

  void Run(const std::stop_token& stop) {
    const std::stop_callback pass_on(stop, [&] { stop_.request_stop(); });
    context_.pool.RetryFailedDevices(prepared_.device_ids);
    const std::size_t count = std::clamp<std::size_t>(prepared_.device_ids.size(), 1,
                                                      std::max<std::size_t>(groups().size(), 1));
    std::vector<std::future<void>> lanes;
    lanes.reserve(count);
    while (lanes.size() < count) lanes.push_back(std::async(std::launch::async, [&] { Lane(); }));
    for (const std::future<void>& lane : lanes) KeepTime(lane);
    context_.pool.Forget(prepared_.run.id());
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  const std::vector<Group>& groups() const { return prepared_.plan.groups; }

  // The first fault stops all lanes, whose own are then only cancellations.
  void Fail(const std::exception_ptr& fault) {
    if (!failed_.exchange(true)) fault_ = fault;
    stop_.request_stop();
  }

  // Returns when the lane has ended.
  void KeepTime(const std::future<void>& lane) {
    const Seconds limit = context_.limits.run_time;
    while (lane.wait_for(std::chrono::milliseconds(250)) != std::future_status::ready) {
      if (clock_.Taken() <= limit) continue;
      Fail(std::make_exception_ptr(
          Error(Code::kResourceExhausted,
                "It took longer than the {:g} s that this daemon allows a run (limits.run_time). "
                "Split it, as with --shard.",
                limit.count())));
    }
  }

  // Takes one group after another, on whichever device comes free.
  void Lane() {
    try {
      if (!prepared_.device_ids.empty() && context_.pool.IsRented(prepared_.device_ids[0])) {
        for (const Group& group : groups()) BuildsOf(group);
        context_.pool.RetryFailedDevices(prepared_.device_ids);
      }
      for (std::size_t i = next_++; i < groups().size(); i = next_++) {
        const measure::Results results = Take(groups()[i]);
        reporter_.measured(results, clock_.Taken());
      }
    } catch (...) {
      Fail(std::current_exception());
    }
  }

  std::vector<Built> BuildsOf(const Group& group) {
    if (!builds_.Ready(group)) reporter_.doing(0, "building " + group.name);
    return builds_.Wait(group, stop_.get_token());
  }

  measure::Results Take(const Group& group) {
    std::vector<Built> builds = BuildsOf(group);
    ConfirmSlowBuilds(group, builds);
    const std::vector<build::Tree> trees = BuildCommands(group, builds);
    if (settings_.config.goal() == v1::GOAL_BUILD || !measure::NeedsDevice(group, builds))
      return measure::ReportBuilds(group, builds);
    for (int tries = 1;; ++tries) {
      try {
        return Measure(group, builds, trees);
      } catch (const pool::DeviceLost& lost) {
        if (tries <= lost.retries()) continue;
        throw Error(Code::kInternal, "{} lost its device {}. {}", group.name,
                    tries == 1 ? "once" : fmt::format("{} times", tries), lost.what());
      }
    }
  }

  std::unique_ptr<pool::Lease> Acquire() {
    const RunClock::Span waiting(clock_, RunClock::Span::kWaiting);
    // One lane at a time, so that a run has one place in the queue.
    const std::scoped_lock lock(queue_mutex_);
    auto lease = context_.pool.Acquire({prepared_.run.id(), prepared_.run.owner(),
                                        prepared_.device_ids, stop_.get_token(), reporter_.doing});
    context_.meters.CountWait(waiting.length());
    return lease;
  }

  measure::Results Measure(const Group& group, const std::vector<Built>& builds,
                           const std::vector<build::Tree>& trees) {
    const std::unique_ptr<pool::Lease> lease = Acquire();
    const RunClock::Span holding(clock_, RunClock::Span::kHolding);
    Seconds measuring{};
    const absl::Cleanup count = [&] {
      context_.meters.CountLease(lease->name(), holding.length());
      context_.meters.CountStall(holding.length() - measuring);
    };
    const v1::Goal goal = settings_.config.goal();
    const char* doing = goal == v1::GOAL_CHECK     ? "checking "
                        : goal == v1::GOAL_PROFILE ? "profiling "
                                                   : "measuring ";
    reporter_.doing(0, doing + group.name);
    const Seconds start = holding.length();
    const absl::Cleanup end = [&] { measuring = holding.length() - start; };
    return trees.empty() ? measure::MeasureGroup(group, builds, *lease, settings_)
                         : MeasureCommands(group, builds, trees, *lease);
  }

  measure::Results MeasureCommands(const Group& group, const std::vector<Built>& builds,
                                   const std::vector<build::Tree>& trees, pool::Lease& lease) {
    std::vector<std::filesystem::path> folders(trees.size());
    std::ranges::transform(trees, folders.begin(), &build::Tree::folder);
    return Placed(group, measure::MeasureCommands(group, builds, folders, lease, settings_,
                                                  importers::Import));
  }

  // One for each case, or none if the group has no command to run.
  std::vector<build::Tree> BuildCommands(const Group& group, std::vector<Built>& builds) {
    std::vector<build::Tree> trees;
    for (std::size_t i = 0; i < builds.size(); ++i) {
      const Case& item = group.cases[i];
      if (!item.own_program) continue;
      reporter_.doing(0, "building " + item.result.name());
      wire::CommandRequest recipe = item.own_program->build;
      recipe.clear_files();
      const v1::Run& run = prepared_.run;
      trees.resize(builds.size());
      trees[i] = context_.trees.Take(fmt::format("{:?} {:?} {:?} {} {} {:?} {}", run.owner(),
                                                 run.project(), run.device_model(),
                                                 item.result.name(), static_cast<int>(item.side),
                                                 builds_.toolchain(), recipe.SerializeAsString()));
      builds[i] = context_.builds.BuildIn(trees[i].folder, item.own_program->build,
                                          item.compile_timeout, run.owner(), stop_.get_token());
    }
    return trees;
  }

  // A command's cases are known only now, and take their places after all that were planned.
  measure::Results Placed(const Group& group, measure::Results results) {
    const std::size_t count = std::max(results.current.size(), results.baseline.size());
    const std::uint32_t first = free_position_.fetch_add(count);
    for (std::vector<v1::CaseResult>* side : {&results.current, &results.baseline}) {
      std::uint32_t position = first;
      for (v1::CaseResult& result : *side) result.set_position(position++);
    }
    results.unplanned =
        results.current.size() - std::ranges::count(group.cases, v1::SIDE_CURRENT, &Case::side);
    return results;
  }

  // A cached build's time may be from another day. Before that fails a gate, both are built again.
  void ConfirmSlowBuilds(const Group& group, std::vector<Built>& builds) {
    std::map<std::string, std::size_t> current;
    for (std::size_t i = 0; i < builds.size(); ++i) {
      const Case& item = group.cases[i];
      if (!item.reported || builds[i].artifact.empty()) continue;
      const std::size_t twin = current.emplace(item.result.name(), i).first->second;
      if (twin == i || !analysis::CompileTimeRegressed(builds[i].result.seconds(),
                                                       builds[twin].result.seconds()))
        continue;
      reporter_.doing(0, "confirming the compile time of " + item.result.name());
      for (const std::size_t side : {i, twin}) builds[side] = Rebuilt(group.cases[side]);
    }
  }

  Built Rebuilt(const Case& item) {
    const std::scoped_lock lock(rebuilt_mutex_);
    if (!rebuilt_.contains(item.build.get())) {
      rebuilt_.emplace(item.build.get(), builds_.Compile(item, stop_.get_token()));
    }
    return rebuilt_.at(item.build.get());
  }

  Context& context_;
  const Prepared& prepared_;
  const Reporter& reporter_;
  build::RunBuilds builds_;
  const build::Tree python_cache_;
  const measure::Settings settings_;
  std::stop_source stop_;
  RunClock clock_{Seconds(prepared_.run.progress().seconds())};
  std::mutex queue_mutex_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::uint32_t> free_position_ = prepared_.free_position;
  std::atomic<bool> failed_ = false;
  std::exception_ptr fault_;
  std::mutex rebuilt_mutex_;
  std::map<const Build*, Built> rebuilt_;
};

}  // namespace

void Execute(Context& context, const Prepared& prepared, const Reporter& reporter,
             const std::stop_token& stop) {
  Execution(context, prepared, reporter, stop).Run(stop);
}

}  // namespace gpubench::runs
