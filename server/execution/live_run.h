// A run from being queued until it has ended.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

#include "server/execution/execute.h"

namespace gpubench::runs {

// Whatever it shows of results and of the run's end is already stored. Destroying it interrupts
// the run and leaves it stored as not ended, to be taken up again. Thread-safe.
class LiveRun {
 public:
  struct Snapshot {
    v1::Run run;
    // Grows with every change.
    std::uint64_t version = 0;
  };

  // Starts a thread that calls `prepare` and executes the result. `run` is already stored.
  LiveRun(Context& context, v1::Run run, std::function<Prepared()> prepare);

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
  void Live(const std::function<Prepared()>& prepare, const std::stop_token& stop);
  Prepared PrepareOrWait(const std::function<Prepared()>& prepare, const std::stop_token& stop);
  void Doing(std::uint32_t queue_position, const std::string& activity);
  void Store(const measure::Results& results, Seconds taken);
  void End(v1::RunState state, const std::string& error);
  void Change(const std::function<void(v1::Run&)>& change);

  Context& context_;
  // Keeps the stored progress in step with the stored results.
  std::mutex store_mutex_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  Snapshot now_;
  bool cancelled_ = false;
  bool interrupted_ = false;
  bool settled_ = false;
  std::jthread thread_;
};

}  // namespace gpubench::runs
