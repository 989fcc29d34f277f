// The runs that have not ended: taking them in, following them and ending them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"
#include "proto/common/mutex.h"
#include "server/config/daemon_config.h"
#include "server/execution/live_run.h"
#include "server/records/data_folder.h"
#include "server/records/live_runs.h"
#include "storage/runs.h"

namespace gpubench::execution {

// Where a stream's messages go.
template <typename Message>
struct Stream {
  std::function<void(const Message&)> send;
  // Whether anyone still listens.
  std::function<bool()> open;
};

// What is done with a run. Each is called from many threads.
struct RunSteps {
  // These three are as the functions of their names.
  std::function<Prepared(const access::Caller&, const v1::RunSpec&)> prepare;
  std::function<Prepared(const v1::Run&)> prepare_rest;
  std::function<void(const Prepared&, const Reporter&, const std::stop_token&)> execute;
  std::function<bool(const std::string& model)> has_device;
};

// The methods that take requests are specified in service.proto. Thread-safe.
class RunRegistry final : public records::LiveRuns {
 public:
  // Takes up the runs that an earlier daemon left unfinished. It fails those that were running at
  // two deaths of a daemon, with no progress in between.
  RunRegistry(storage::Database& db, const records::DataFolder& data, const config::Limits& limits,
              telemetry::Meters& meters, RunSteps steps);

  v1::Run Submit(const access::Caller& caller, const v1::SubmitRunRequest& submission);
  v1::Run Cancel(const access::Caller& caller, const v1::RunRef& ref);
  void Watch(const access::Caller& caller, const v1::WatchRunRequest& request,
             const Stream<v1::WatchRunResponse>& stream);

  v1::Run Refreshed(const v1::Run& stored) override;
  std::vector<v1::Run> Unended() override;

  // Stops all runs where they are, for the next daemon to take up.
  void Interrupt();

 private:
  // Null if the database has the last word on that run.
  std::shared_ptr<LiveRun> Find(std::int64_t id);

  // Throws Error if the queue has no place for another run of the caller's.
  void RequirePlace(const access::Caller& caller) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  void Resume(const v1::Run& run, const Reporter& reporter, const std::stop_token& stop) const;

  storage::Database& db_;
  const records::DataFolder& data_;
  const config::Limits limits_;
  telemetry::Meters& meters_;
  const RunSteps steps_;
  const CrashMarks marks_;
  // Makes one step of looking for a request, storing its run and starting it.
  Mutex mutex_;
  std::map<std::int64_t, std::shared_ptr<LiveRun>> live_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gpubench::execution
