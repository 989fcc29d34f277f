// A run from being queued until it has ended.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <thread>

#include "proto/common/mutex.h"
#include "server/execution/crash_marks.h"
#include "server/execution/execute.h"
#include "server/execution/leaders.h"

namespace gpubench::execution {

// Whatever it shows of results and of the run's end is already stored. Destroying it interrupts
// the run and leaves it stored as not ended, to be taken up again. Thread-safe.
class LiveRun {
 public:
  struct Snapshot {
    v1::Run run;
    // Grows with every change.
    std::uint64_t version = 0;
  };

  // Throws as Execute() does.
  using Work = std::function<void(const Reporter&, const std::stop_token&)>;

  // Starts a thread that does `work`. `run` is already stored.
  LiveRun(storage::Database& db, telemetry::Meters& meters, const CrashMarks& marks, v1::Run run,
          Work work);

  Snapshot Now() const;

  // Returns when the version is beyond `seen`, or after `longest`.
  Snapshot After(std::uint64_t seen, std::chrono::milliseconds longest) const;

  // Returns the run once it has ended, or once it is interrupted.
  v1::Run Cancel();

  // Begins what destroying it does, and returns at once.
  void Interrupt() { thread_.request_stop(); }

  // Whether it has ended, and the database says so too.
  bool Settled() const;

 private:
  void Live(const Work& work, const std::stop_token& stop);
  void Doing(std::uint32_t queue_position, const std::string& activity);
  void Step(const std::string& step);
  void Store(measure::Results results, Seconds taken);
  void End(v1::RunState state, const std::string& error);
  void Change(const std::function<void(v1::Run&)>& change);

  storage::Database& db_;
  telemetry::Meters& meters_;
  const CrashMarks& marks_;
  // Keeps the stored progress in step with the stored results.
  Mutex store_mutex_;
  // Unset until the first results come.
  std::optional<Leaders> leaders_ ABSL_GUARDED_BY(store_mutex_);
  mutable Mutex mutex_;
  mutable std::condition_variable_any changed_;
  Snapshot now_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> cancelled_ = false;
  bool interrupted_ ABSL_GUARDED_BY(mutex_) = false;
  bool settled_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread thread_;
};

}  // namespace gpubench::execution
