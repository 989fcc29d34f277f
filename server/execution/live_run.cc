#include "server/execution/live_run.h"

#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/common/sleep.h"
#include "storage/profiles.h"
#include "storage/runs.h"

namespace gpubench::runs {
namespace {

void Count(const measure::Results& results, Seconds taken, v1::Run& run) {
  run.set_state(v1::RUN_STATE_RUNNING);
  v1::Progress& progress = *run.mutable_progress();
  progress.set_seconds(taken.count());
  progress.set_total(progress.total() + results.unplanned);
  for (const v1::CaseResult& result : results.current) {
    progress.set_done(progress.done() + 1);
    if (IsFailure(result.status())) progress.set_failed(progress.failed() + 1);
    if (result.status() == v1::CASE_STATUS_SKIPPED) progress.set_skipped(progress.skipped() + 1);
  }
}

// Without what is true only for the moment.
v1::Run AtRest(v1::Run run) {
  run.mutable_progress()->clear_activity();
  run.mutable_progress()->clear_queue_position();
  return run;
}

}  // namespace

LiveRun::LiveRun(Context& context, v1::Run run, std::function<Prepared()> prepare)
    : context_(context),
      now_{std::move(run), 1},
      thread_([this, prepare = std::move(prepare)](const std::stop_token& stop) {
        Live(prepare, stop);
      }) {}

LiveRun::Snapshot LiveRun::Now() const {
  const std::scoped_lock lock(mutex_);
  return now_;
}

LiveRun::Snapshot LiveRun::After(std::uint64_t seen, std::chrono::milliseconds longest) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, longest, [&] { return now_.version > seen; });
  return now_;
}

v1::Run LiveRun::Cancel() {
  std::unique_lock lock(mutex_);
  cancelled_ = true;
  thread_.request_stop();
  changed_.wait(lock, [&] { return interrupted_ || HasEnded(now_.run.state()); });
  return now_.run;
}

bool LiveRun::Settled() const {
  const std::scoped_lock lock(mutex_);
  return settled_;
}

void LiveRun::Live(const std::function<Prepared()>& prepare, const std::stop_token& stop) {
  try {
    Execute(context_, PrepareOrWait(prepare, stop),
            {std::bind_front(&LiveRun::Doing, this), std::bind_front(&LiveRun::Store, this)}, stop);
    End(v1::RUN_STATE_FINISHED, "");
  } catch (const std::exception& error) {
    std::unique_lock lock(mutex_);
    const bool cancelled = cancelled_;
    lock.unlock();
    if (cancelled) {
      End(v1::RUN_STATE_CANCELLED, "");
    } else if (!stop.stop_requested()) {
      End(v1::RUN_STATE_FAILED, Abridge(error.what(), 2000));
    } else {
      Change([&](v1::Run&) { interrupted_ = true; });
    }
  }
}

// After a reboot the driver may not have loaded. That must not cost the lab its queue.
Prepared LiveRun::PrepareOrWait(const std::function<Prepared()>& prepare,
                                const std::stop_token& stop) {
  try {
    return prepare();
  } catch (const Error&) {
    const std::string model = Now().run.device_model();
    if (std::ranges::count(context_.pool.description().devices(), model, &v1::Device::model) > 0)
      throw;
    Doing(1, fmt::format("waiting for a restart of the daemon, which found no {}", model));
    while (Sleep(std::chrono::hours(1), stop)) {
    }
    throw;
  }
}

void LiveRun::Doing(std::uint32_t queue_position, const std::string& activity) {
  const v1::Progress progress = Now().run.progress();
  if (progress.queue_position() == queue_position && progress.activity() == activity) return;
  Change([&](v1::Run& run) {
    if (queue_position == 0) run.set_state(v1::RUN_STATE_RUNNING);
    run.mutable_progress()->set_queue_position(queue_position);
    run.mutable_progress()->set_activity(activity);
  });
}

void LiveRun::Store(const measure::Results& results, Seconds taken) {
  const std::scoped_lock lock(store_mutex_);
  v1::Run stored = AtRest(Now().run);
  Count(results, taken, stored);
  // First, so that no stored result lacks its report.
  for (const auto& [side, report] : results.profiles)
    storage::PutProfile(context_.db, stored.id(), side, report);
  storage::UpdateRun(context_.db, stored, results.current, results.baseline);
  Change([&](v1::Run& run) {
    Count(results, taken, run);
    run.mutable_progress()->clear_activity();
  });
}

void LiveRun::End(v1::RunState state, const std::string& error) {
  v1::Run ended = AtRest(Now().run);
  ended.set_state(state);
  ended.set_error(error);
  *ended.mutable_ended() = google::protobuf::util::TimeUtil::GetCurrentTime();
  bool stored = true;
  try {
    storage::UpdateRun(context_.db, ended);
  } catch (const std::exception& fault) {
    stored = false;
    ended.set_state(v1::RUN_STATE_FAILED);
    ended.set_error(
        fmt::format("{} The run goes on when the daemon is next started.", fault.what()));
  }
  context_.meters.CountEnd(ended.state());
  spdlog::log(ended.error().empty() ? spdlog::level::info : spdlog::level::err,
              "run={} user={:?} {}{}", ended.id(), ended.owner(), Word(ended.state()),
              ended.error().empty() ? "" : fmt::format(": {:?}", ended.error()));
  Change([&](v1::Run& run) {
    run = ended;
    settled_ = stored;
  });
}

void LiveRun::Change(const std::function<void(v1::Run&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(now_.run);
  ++now_.version;
  changed_.notify_all();
}

}  // namespace gpubench::runs
