#include "server/execution/run_registry.h"

#include <spdlog/spdlog.h>

#include "proto/common/error.h"
#include "proto/common/words.h"
#include "server/common/sleep.h"
#include "server/records/paging.h"
#include "server/records/refs.h"
#include "server/records/request_checks.h"
#include "storage/results.h"

namespace gpubench::execution {
namespace {

// How soon a watch notices that its caller has left.
constexpr std::chrono::milliseconds kWatchPulse(100);

Error Stopping(const v1::Run& run) {
  return {Code::kUnavailable, "The daemon is stopping. Run {} goes on when it is next started.",
          run.id()};
}

void RefuseToResume(const Reporter& /*reporter*/, const std::stop_token& /*stop*/) {
  throw Error(
      Code::kInternal,
      "The daemon died twice while this run was running, with no progress in between, so the "
      "run is not resumed again. If the daemon's log shows another cause, submit it anew.");
}

}  // namespace

RunRegistry::RunRegistry(storage::Database& db, const records::DataFolder& data,
                         const config::Limits& limits, telemetry::Meters& meters, RunSteps steps)
    : db_(db),
      data_(data),
      limits_(limits),
      meters_(meters),
      steps_(std::move(steps)),
      marks_(data.path() / "marks") {
  std::vector<v1::Run> unended;
  for (const v1::RunState state : {v1::RUN_STATE_RUNNING, v1::RUN_STATE_QUEUED})
    std::ranges::move(storage::FindRuns(db, {.state = state}, INT64_MAX),
                      std::back_inserter(unended));
  std::ranges::sort(unended, {}, &v1::Run::id);
  const std::set<std::int64_t> fatal = marks_.CountDeath(unended);
  for (const v1::Run& run : unended) {
    spdlog::info("run={} user={:?} taken up again", run.id(), run.owner());
    const LiveRun::Work resume = std::bind_front(&RunRegistry::Resume, this, run);
    live_[run.id()] = std::make_shared<LiveRun>(db_, meters_, marks_, run,
                                                fatal.contains(run.id()) ? RefuseToResume : resume);
  }
}

void RunRegistry::Resume(const v1::Run& run, const Reporter& reporter,
                         const std::stop_token& stop) const {
  Prepared prepared;
  try {
    prepared = steps_.prepare_rest(run);
  } catch (const Error&) {
    if (steps_.has_device(run.device_model())) throw;
    // A run waits for a device that is missing. After a reboot the driver may not have loaded, and
    // that must not cost the lab its queue.
    reporter.running(false);
    reporter.doing(1, fmt::format("waiting for a restart of the daemon, which found no {}",
                                  run.device_model()));
    while (Sleep(std::chrono::hours(1), stop)) {
    }
    throw;
  }
  steps_.execute(prepared, reporter, stop);
}

void RunRegistry::RequirePlace(const access::Caller& caller) {
  std::erase_if(live_, [](const auto& entry) { return entry.second->Settled(); });
  std::size_t all = 0;
  std::size_t own = 0;
  for (const auto& [id, live] : live_) {
    const v1::Run run = live->Now().run;
    if (HasEnded(run.state())) continue;
    ++all;
    if (run.owner() == caller.name()) ++own;
  }
  if (own >= limits_.queue_per_user) {
    throw Error(Code::kResourceExhausted,
                "You already have {} runs queued or running, which is the limit. Wait for one to "
                "end, or cancel one.",
                own);
  }
  if (all >= limits_.queue) {
    throw Error(Code::kResourceExhausted,
                "{} runs are already queued or running, which is the limit. Try again later.", all);
  }
}

v1::Run RunRegistry::Submit(const access::Caller& caller, const v1::SubmitRunRequest& submission) {
  records::CheckRequestId(submission.request_id());
  const storage::Request request{submission.request_id(), records::DigestOf(submission.spec())};
  if (const auto run = records::Repeated(db_, caller.name(), request)) return Refreshed(*run);
  data_.RequireRoom();
  {
    // A full queue is refused before the planning too, which may take seconds.
    const MutexLock lock(mutex_);
    RequirePlace(caller);
  }
  const auto prepared = std::make_shared<Prepared>(steps_.prepare(caller, submission.spec()));

  const MutexLock lock(mutex_);
  // A retry of this request may have been stored meanwhile.
  if (const auto run = records::Repeated(db_, caller.name(), request)) return *run;
  RequirePlace(caller);
  const v1::Run run =
      storage::InsertRun(db_, prepared->run, prepared->spec, request, prepared->plan.removed);
  prepared->run = run;
  spdlog::info("run={} user={:?} submitted: {} cases of {:?}", run.id(), caller.name(),
               run.progress().total(), run.project());
  live_[run.id()] = std::make_shared<LiveRun>(
      db_, meters_, marks_, run,
      [this, prepared](const Reporter& reporter, const std::stop_token& stop) {
        // Moved, so that the plan's memory is freed when the run ends.
        steps_.execute(Prepared(std::move(*prepared)), reporter, stop);
      });
  return run;
}

std::shared_ptr<LiveRun> RunRegistry::Find(std::int64_t id) {
  const MutexLock lock(mutex_);
  const auto found = live_.find(id);
  return found == live_.end() ? nullptr : found->second;
}

v1::Run RunRegistry::Refreshed(const v1::Run& stored) {
  if (HasEnded(stored.state())) return stored;
  const std::shared_ptr<LiveRun> live = Find(stored.id());
  return live ? live->Now().run : storage::FindRun(db_, stored.id()).value_or(stored);
}

std::vector<v1::Run> RunRegistry::Unended() {
  const MutexLock lock(mutex_);
  std::vector<v1::Run> runs;
  for (const auto& [id, live] : live_) {
    v1::Run run = live->Now().run;
    if (!HasEnded(run.state())) runs.push_back(std::move(run));
  }
  return runs;
}

void RunRegistry::Interrupt() {
  const MutexLock lock(mutex_);
  for (const auto& [id, live] : live_) live->Interrupt();
}

v1::Run RunRegistry::Cancel(const access::Caller& caller, const v1::RunRef& ref) {
  const v1::Run run = records::ResolveRun(db_, caller, ref);
  if (run.owner() != caller.name() && !caller.Has(v1::ROLE_ADMIN)) {
    throw Error(Code::kPermissionDenied,
                "Run {} is {}'s. Only its owner or an admin can cancel it.", run.id(), run.owner());
  }
  const std::shared_ptr<LiveRun> live = Find(run.id());
  if (!live) return Refreshed(run);
  spdlog::info("run={} user={:?} cancels it", run.id(), caller.name());
  v1::Run ended = live->Cancel();
  if (!HasEnded(ended.state())) throw Stopping(run);
  return ended;
}

void RunRegistry::Watch(const access::Caller& caller, const v1::WatchRunRequest& request,
                        const Stream<v1::WatchRunResponse>& stream) {
  const v1::Run run = records::ResolveRun(db_, caller, request.run());
  const std::shared_ptr<LiveRun> live = Find(run.id());
  storage::ResultQuery unsent{.run_id = run.id(),
                              .order = storage::ResultQuery::Order::kStored,
                              .from = request.skip_results(),
                              .most_bytes = records::kPageBytes};
  for (std::uint64_t seen = 0; stream.open();) {
    // The run is read before its results, so that an ended run is never sent with some missing.
    const LiveRun::Snapshot now =
        live ? live->After(seen, kWatchPulse) : LiveRun::Snapshot{Refreshed(run), 1};
    if (std::exchange(seen, now.version) == now.version) continue;
    for (bool more = true; more;) {
      storage::ResultPage page;
      if (unsent.from < now.run.progress().done()) page = storage::FindResults(db_, unsent);
      v1::WatchRunResponse response;
      *response.mutable_run() = now.run;
      response.mutable_results()->Add(page.results.begin(), page.results.end());
      stream.send(response);
      unsent.from += response.results_size();
      more = page.more;
    }
    if (HasEnded(now.run.state())) return;
  }
  throw Stopping(run);
}

}  // namespace gpubench::execution
