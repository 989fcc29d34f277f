#include "server/execution/run_registry.h"

#include <spdlog/spdlog.h>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/words.h"
#include "server/ingest/intake.h"
#include "server/records/paging.h"
#include "server/records/refs.h"
#include "server/records/request_checks.h"
#include "storage/results.h"

namespace gpubench::runs {
namespace {

// How soon a watch notices that its caller has left.
constexpr std::chrono::milliseconds kWatchPulse(100);

Error Stopping(const v1::Run& run) {
  return {Code::kUnavailable, "The daemon is stopping. Run {} goes on when it is next started.",
          run.id()};
}

}  // namespace

RunRegistry::RunRegistry(Context& context) : context_(context) {
  std::map<std::int64_t, v1::Run> unended;
  for (const v1::RunState state : {v1::RUN_STATE_RUNNING, v1::RUN_STATE_QUEUED}) {
    for (const v1::Run& run : storage::FindRuns(context.db, {.state = state}, INT64_MAX))
      unended[run.id()] = run;
  }
  for (const auto& [id, run] : unended) {
    spdlog::info("run={} user={:?} taken up again", id, run.owner());
    live_[id] = std::make_shared<LiveRun>(
        context, run, [&context, stored = run] { return PrepareRest(context, stored); });
  }
}

void RunRegistry::RequirePlace(const Caller& caller) {
  std::erase_if(live_, [](const auto& entry) { return entry.second->Settled(); });
  std::size_t all = 0;
  std::size_t own = 0;
  for (const auto& [id, live] : live_) {
    const v1::Run run = live->Now().run;
    if (HasEnded(run.state())) continue;
    ++all;
    if (run.owner() == caller.name()) ++own;
  }
  if (own >= context_.limits.queue_per_user) {
    throw Error(Code::kResourceExhausted,
                "You already have {} runs queued or running, which is the limit. Wait for one to "
                "end, or cancel one.",
                own);
  }
  if (all >= context_.limits.queue) {
    throw Error(Code::kResourceExhausted,
                "{} runs are already queued or running, which is the limit. Try again later.", all);
  }
}

v1::Run RunRegistry::Submit(const Caller& caller, const v1::SubmitRunRequest& submission) {
  CheckRequestId(submission.request_id());
  const storage::Request request{submission.request_id(),
                                 Digest(submission.spec().SerializeAsString())};
  if (const auto run = Repeated(context_.db, caller.name(), request)) return Refreshed(*run);
  RequireRoom(context_);
  // Before the planning too, which may take seconds.
  std::unique_lock lock(mutex_);
  RequirePlace(caller);
  lock.unlock();
  const auto prepared = std::make_shared<Prepared>(Prepare(context_, caller, submission.spec()));

  lock.lock();
  // Its twin may have overtaken it while it was being prepared.
  if (const auto run = Repeated(context_.db, caller.name(), request)) return *run;
  RequirePlace(caller);
  const v1::Run run = storage::InsertRun(context_.db, prepared->run, prepared->spec, request,
                                         prepared->plan.removed);
  prepared->run = run;
  spdlog::info("run={} user={:?} submitted: {} cases of {:?}", run.id(), caller.name(),
               run.progress().total(), run.project());
  live_[run.id()] =
      std::make_shared<LiveRun>(context_, run, [prepared] { return std::move(*prepared); });
  return run;
}

std::shared_ptr<LiveRun> RunRegistry::Find(std::int64_t id) {
  const std::scoped_lock lock(mutex_);
  const auto found = live_.find(id);
  return found == live_.end() ? nullptr : found->second;
}

v1::Run RunRegistry::Refreshed(const v1::Run& stored) {
  if (HasEnded(stored.state())) return stored;
  const std::shared_ptr<LiveRun> live = Find(stored.id());
  return live ? live->Now().run : storage::FindRun(context_.db, stored.id()).value_or(stored);
}

std::vector<v1::Run> RunRegistry::Unended() {
  const std::scoped_lock lock(mutex_);
  std::vector<v1::Run> runs;
  for (const auto& [id, live] : live_) {
    v1::Run run = live->Now().run;
    if (!HasEnded(run.state())) runs.push_back(std::move(run));
  }
  return runs;
}

void RunRegistry::Interrupt() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, live] : live_) live->Interrupt();
}

v1::Run RunRegistry::Cancel(const Caller& caller, const v1::RunRef& ref) {
  const v1::Run run = ResolveRun(context_.db, caller, ref);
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

void RunRegistry::Watch(const Caller& caller, const v1::WatchRunRequest& request,
                        const Stream<v1::WatchRunResponse>& stream) {
  const v1::Run run = ResolveRun(context_.db, caller, request.run());
  const std::shared_ptr<LiveRun> live = Find(run.id());
  storage::ResultQuery unsent{.run_id = run.id(),
                              .order = storage::ResultQuery::Order::kStored,
                              .from = request.skip_results(),
                              .most_bytes = kPageBytes};
  for (std::uint64_t seen = 0; stream.open();) {
    // The run is read before its results, so that an ended run is never sent with some missing.
    const LiveRun::Snapshot now =
        live ? live->After(seen, kWatchPulse) : LiveRun::Snapshot{Refreshed(run), 1};
    if (std::exchange(seen, now.version) == now.version) continue;
    for (bool more = true; more;) {
      storage::ResultPage page;
      if (unsent.from < now.run.progress().done()) page = storage::FindResults(context_.db, unsent);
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

}  // namespace gpubench::runs
