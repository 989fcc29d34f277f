// The runs that have not ended: taking them in, following them and ending them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"
#include "server/execution/live_run.h"
#include "storage/runs.h"

namespace gpubench::runs {

// Where a stream's messages go.
template <typename Message>
struct Stream {
  std::function<void(const Message&)> send;
  // Whether anyone still listens.
  std::function<bool()> open;
};

// The methods that take requests are specified in service.proto. Thread-safe.
class RunRegistry {
 public:
  // Takes up the runs that an earlier daemon left unfinished.
  explicit RunRegistry(Context& context);

  v1::Run Submit(const Caller& caller, const v1::SubmitRunRequest& submission);
  v1::Run Cancel(const Caller& caller, const v1::RunRef& ref);
  void Watch(const Caller& caller, const v1::WatchRunRequest& request,
             const Stream<v1::WatchRunResponse>& stream);

  // `stored`, brought up to date with what the run is doing now.
  v1::Run Refreshed(const v1::Run& stored);

  // Oldest first.
  std::vector<v1::Run> Unended();

  // Stops all runs where they are, for the next daemon to take up.
  void Interrupt();

 private:
  // Null if the database has the last word on that run.
  std::shared_ptr<LiveRun> Find(std::int64_t id);

  // Throws Error if the queue has no place for another run of the caller's. `mutex_` is held.
  void RequirePlace(const Caller& caller);

  Context& context_;
  // Makes one step of looking for a request, storing its run and starting it.
  std::mutex mutex_;
  std::map<std::int64_t, std::shared_ptr<LiveRun>> live_;
};

}  // namespace gpubench::runs
