#include "server/admin/prune.h"

#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include "proto/common/error.h"
#include "server/common/sleep.h"
#include "server/records/request_checks.h"
#include "storage/retention.h"

namespace gpubench::admin {
namespace {

using google::protobuf::util::TimeUtil;

// From a suite's upload to its run.
constexpr Seconds kUploadGrace = std::chrono::hours(1);

}  // namespace

std::size_t Pruner::PruneBuilds(Seconds age, bool remove) {
  // A run that is going on has found its builds, and will come back for them.
  for (const v1::Run& run : live_.Unended()) {
    const auto since = TimeUtil::DurationToSeconds(TimeUtil::GetCurrentTime() - run.created());
    age = std::max(age, Seconds(since + 2));
  }
  const auto since = std::chrono::file_clock::now() - std::chrono::ceil<std::chrono::seconds>(age);
  return builds_.Unused(since, remove);
}

// Gives the runs that it deleted, or would.
std::set<std::int64_t> Pruner::PruneRuns(Seconds age, bool remove,
                                         const std::function<bool()>& wanted,
                                         v1::PruneResponse& response) {
  const std::int64_t before = TimeUtil::TimestampToMicroseconds(TimeUtil::GetCurrentTime()) -
                              std::chrono::ceil<std::chrono::microseconds>(age).count();
  const storage::OldRuns old = storage::FindOldRuns(db_, before);
  std::set<std::int64_t> gone;
  for (const std::int64_t id : old.doomed) {
    if (!wanted()) throw Error(Code::kUnavailable, "The daemon is stopping. Prune again later.");
    if (!remove || storage::DeleteOldRun(db_, id, before)) gone.insert(id);
  }
  if (remove) storage::DeleteOldShards(db_, before);
  response.set_runs(gone.size());
  response.set_spared_runs(old.spared + old.doomed.size() - gone.size());
  return gone;
}

v1::PruneResponse Pruner::Prune(const access::Caller& caller, const v1::PruneRequest& request,
                                const std::function<bool()>& wanted) {
  config::Retention ages = retention_;
  if (request.has_runs()) ages.runs = records::CheckedAge(request.runs());
  if (request.has_builds()) ages.builds = records::CheckedAge(request.builds());
  const bool remove = !request.dry_run();
  const MutexLock lock(mutex_);
  v1::PruneResponse response;
  // First, since on a full disk the database needs that room even to delete.
  response.set_builds(PruneBuilds(ages.builds, remove));
  std::set<std::int64_t> gone;
  if (ages.runs) gone = PruneRuns(*ages.runs, remove, wanted, response);
  std::set<std::string> unused = storage::FindUnusedFiles(db_, gone);
  response.set_files(sources_.Drop(
      std::move(unused), std::min(kUploadGrace, ages.runs.value_or(kUploadGrace)), remove));
  if (!remove || response.runs() + response.files() + response.builds() == 0) return response;
  db_.Shrink();
  spdlog::info("user={:?} pruned {} runs, {} files and {} builds", caller.name(), response.runs(),
               response.files(), response.builds());
  return response;
}

void Pruner::PruneByTheClock(const std::stop_token& stop) {
  const auto wanted = [&] { return !stop.stop_requested(); };
  // A private daemon may live for only ten minutes.
  for (std::chrono::minutes pause(5); Sleep(pause, stop); pause = std::chrono::hours(1)) {
    try {
      Prune(access::Caller::Operator("retention"), {}, wanted);
    } catch (const std::exception& error) {
      if (wanted()) spdlog::error("pruning failed: {:?}", error.what());
    }
  }
}

}  // namespace gpubench::admin
