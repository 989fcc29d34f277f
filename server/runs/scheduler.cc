#include "server/runs/scheduler.h"

#include <spdlog/spdlog.h>

#include "proto/digest.h"
#include "proto/error.h"
#include "proto/words.h"
#include "server/runs/origin.h"
#include "server/runs/paging.h"
#include "server/runs/refs.h"
#include "storage/results.h"

namespace gpubench::runs {
namespace {

constexpr std::size_t kMaxUnended = 256;
// How soon a watch notices that its caller has left.
constexpr std::chrono::milliseconds kWatchPulse(100);

Error Stopping(const v1::Run& run) {
  return {Code::kUnavailable, "The daemon is stopping. Run {} goes on when it is next started.",
          run.id()};
}

}  // namespace

Scheduler::Scheduler(Context& context) : context_(context) {
  for (const v1::RunState state : {v1::RUN_STATE_RUNNING, v1::RUN_STATE_QUEUED}) {
    for (const v1::Run& run : storage::FindRuns(context.db, {.state = state}, kMaxUnended)) {
      if (live_.contains(run.id())) continue;
      spdlog::info("run={} user={:?} taken up again", run.id(), run.owner());
      live_[run.id()] = std::make_shared<LiveRun>(
          context, run, [&context, run] { return PrepareRest(context, run); });
    }
  }
}

v1::Run Scheduler::Submit(const std::string& caller, const v1::SubmitRunRequest& submission) {
  CheckRequestId(submission.request_id());
  const storage::Request request{submission.request_id(),
                                 Digest(submission.spec().SerializeAsString())};
  if (const auto run = Repeated(context_.db, caller, request)) return Refreshed(*run);
  const auto prepared = std::make_shared<Prepared>(Prepare(context_, caller, submission.spec()));

  const std::scoped_lock lock(mutex_);
  // Its twin may have overtaken it while it was being prepared.
  if (const auto run = Repeated(context_.db, caller, request)) return *run;
  std::erase_if(live_, [](const auto& entry) { return entry.second->Settled(); });
  if (live_.size() >= kMaxUnended) {
    throw Error(Code::kResourceExhausted, "{} runs are already queued or running. Try again later.",
                kMaxUnended);
  }
  const v1::Run run = storage::InsertRun(context_.db, prepared->run, prepared->spec, request,
                                         prepared->plan.removed);
  prepared->run = run;
  spdlog::info("run={} user={:?} submitted: {} cases of {:?}", run.id(), caller,
               run.progress().total(), run.project());
  live_[run.id()] =
      std::make_shared<LiveRun>(context_, run, [prepared] { return std::move(*prepared); });
  return run;
}

std::shared_ptr<LiveRun> Scheduler::Find(std::int64_t id) {
  const std::scoped_lock lock(mutex_);
  const auto found = live_.find(id);
  return found == live_.end() ? nullptr : found->second;
}

v1::Run Scheduler::Refreshed(const v1::Run& stored) {
  if (HasEnded(stored.state())) return stored;
  const std::shared_ptr<LiveRun> live = Find(stored.id());
  return live ? live->Now().run : storage::FindRun(context_.db, stored.id()).value();
}

std::vector<v1::Run> Scheduler::Unended() {
  const std::scoped_lock lock(mutex_);
  std::vector<v1::Run> runs;
  for (const auto& [id, live] : live_) {
    v1::Run run = live->Now().run;
    if (!HasEnded(run.state())) runs.push_back(std::move(run));
  }
  return runs;
}

void Scheduler::Interrupt() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, live] : live_) live->Interrupt();
}

v1::Run Scheduler::Cancel(const std::string& caller, const v1::RunRef& ref) {
  const v1::Run run = ResolveRun(context_.db, caller, ref);
  const std::shared_ptr<LiveRun> live = Find(run.id());
  if (!live) return Refreshed(run);
  v1::Run ended = live->Cancel();
  if (!HasEnded(ended.state())) throw Stopping(run);
  return ended;
}

void Scheduler::Watch(const std::string& caller, const v1::WatchRunRequest& request,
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
