#include "server/execution/live_run.h"

#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "proto/common/searches.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "storage/profiles.h"
#include "storage/results.h"
#include "storage/runs.h"

namespace gpubench::execution {
namespace {

void Count(const measure::Results& results, Seconds taken, v1::Run& run) {
  run.set_state(v1::RUN_STATE_RUNNING);
  v1::Progress& progress = *run.mutable_progress();
  progress.set_seconds(taken.count());
  progress.set_total(progress.total() + results.unplanned - results.untried);
  for (v1::Search& search : *run.mutable_searches()) {
    if (results.search && IsOf(search, *results.search)) search = *results.search;
  }
  for (const v1::CaseResult& result : results.current) {
    progress.set_done(progress.done() + 1);
    if (IsFailure(result.status())) progress.set_failed(progress.failed() + 1);
    if (result.status() == v1::CASE_STATUS_SKIPPED) progress.set_skipped(progress.skipped() + 1);
    if (result.identical()) progress.set_identical(progress.identical() + 1);
  }
}

// Without what is true only for the moment.
v1::Run AtRest(v1::Run run) {
  run.mutable_progress()->clear_activity();
  run.mutable_progress()->clear_step();
  run.mutable_progress()->clear_queue_position();
  return run;
}

}  // namespace

LiveRun::LiveRun(storage::Database& db, telemetry::Meters& meters, const CrashMarks& marks,
                 v1::Run run, Work work)
    : db_(db),
      meters_(meters),
      marks_(marks),
      now_{std::move(run), 1},
      thread_([this, work = std::move(work)](const std::stop_token& stop) { Live(work, stop); }) {}

LiveRun::Snapshot LiveRun::Now() const {
  const MutexLock lock(mutex_);
  return now_;
}

LiveRun::Snapshot LiveRun::After(std::uint64_t seen, std::chrono::milliseconds longest) const {
  const MutexLock lock(mutex_);
  changed_.wait_for(mutex_, longest,
                    [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return now_.version > seen; });
  return now_;
}

v1::Run LiveRun::Cancel() {
  const MutexLock lock(mutex_);
  cancelled_ = true;
  thread_.request_stop();
  while (!interrupted_ && !HasEnded(now_.run.state())) changed_.wait(mutex_);
  return now_.run;
}

bool LiveRun::Settled() const {
  const MutexLock lock(mutex_);
  return settled_;
}

void LiveRun::Live(const Work& work, const std::stop_token& stop) {
  const Reporter reporter{std::bind_front(&LiveRun::Doing, this),
                          std::bind_front(&LiveRun::Store, this),
                          std::bind_front(&CrashMarks::SetRunning, &marks_, Now().run.uid()),
                          std::bind_front(&LiveRun::Step, this)};
  reporter.running(true);
  try {
    work(reporter, stop);
    End(v1::RUN_STATE_FINISHED, "");
  } catch (const std::exception& error) {
    if (cancelled_) {
      End(v1::RUN_STATE_CANCELLED, "");
    } else if (!stop.stop_requested()) {
      End(v1::RUN_STATE_FAILED, Abridge(error.what(), 2000));
    } else {
      Change([&](v1::Run&) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { interrupted_ = true; });
    }
  }
  reporter.running(false);
}

void LiveRun::Doing(std::uint32_t queue_position, const std::string& activity) {
  const v1::Progress progress = Now().run.progress();
  if (progress.queue_position() == queue_position && progress.activity() == activity) return;
  Change([&](v1::Run& run) {
    if (queue_position == 0) run.set_state(v1::RUN_STATE_RUNNING);
    run.mutable_progress()->set_queue_position(queue_position);
    run.mutable_progress()->set_activity(activity);
    run.mutable_progress()->clear_step();
  });
}

// Wakes no watcher, since that would take a core from the round that begins. They look by
// themselves, several times a second.
void LiveRun::Step(const std::string& step) {
  const MutexLock lock(mutex_);
  now_.run.mutable_progress()->set_step(step);
  ++now_.version;
}

void LiveRun::Store(measure::Results results, Seconds taken) {
  const MutexLock lock(store_mutex_);
  v1::Run stored = AtRest(Now().run);
  if (!leaders_) {
    // A run that is taken up again has some already.
    std::vector<v1::CaseResult> earlier =
        storage::FindResults(db_, {.run_id = stored.id()}).results;
    leaders_.emplace().Add(earlier);
  }
  const std::vector<storage::Overtaken> overtaken = leaders_->Add(results.current);
  Count(results, taken, stored);
  // Profiles are stored first, so that no stored result lacks its report.
  for (const auto& [side, report] : results.profiles)
    storage::PutProfile(db_, stored.id(), side, report);
  storage::UpdateRun(db_, stored, results.current, results.baseline, overtaken);
  Change([&](v1::Run& run) {
    Count(results, taken, run);
    run.mutable_progress()->clear_activity();
    run.mutable_progress()->clear_step();
  });
}

void LiveRun::End(v1::RunState state, const std::string& error) {
  v1::Run ended = AtRest(Now().run);
  ended.set_state(state);
  ended.set_error(error);
  *ended.mutable_ended() = google::protobuf::util::TimeUtil::GetCurrentTime();
  bool stored = true;
  try {
    storage::UpdateRun(db_, ended);
  } catch (const std::exception& fault) {
    stored = false;
    ended.set_state(v1::RUN_STATE_FAILED);
    ended.set_error(
        fmt::format("{} The run goes on when the daemon is next started.", fault.what()));
  }
  meters_.CountEnd(ended.state());
  spdlog::log(ended.error().empty() ? spdlog::level::info : spdlog::level::err,
              "run={} user={:?} {}{}", ended.id(), ended.owner(), Word(ended.state()),
              ended.error().empty() ? "" : fmt::format(": {:?}", ended.error()));
  Change([&](v1::Run& run) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    run = ended;
    settled_ = stored;
  });
}

void LiveRun::Change(const std::function<void(v1::Run&)>& change) {
  const MutexLock lock(mutex_);
  change(now_.run);
  ++now_.version;
  changed_.notify_all();
}

}  // namespace gpubench::execution
