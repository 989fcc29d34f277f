#include "server/pool/builders.h"

#include <algorithm>

namespace gpubench::pool {

// Makes a worker subject to pauses for as long as it lives.
class Builders::Membership {
 public:
  Membership(Builders& builders, Process& process) : builders_(builders), process_(process) {
    const MutexLock lock(builders_.mutex_);
    builders_.members_.insert(&process_);
    if (builders_.paused_since_) process_.SetPaused(true);
  }
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership() {
    const MutexLock lock(builders_.mutex_);
    builders_.members_.erase(&process_);
    builders_.changed_.notify_all();
  }

 private:
  Builders& builders_;
  Process& process_;
};

Builders::Pause::Pause(Builders& builders, const std::stop_token& stop) : builders_(builders) {
  const MutexLock lock(builders_.mutex_);
  builders_.changed_.wait_until(
      builders_.mutex_, stop, builders_.next_pause_,
      [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(builders_.mutex_) { return builders_.members_.empty(); });
  builders_.paused_since_ = Clock::now();
  for (Process* process : builders_.members_) process->SetPaused(true);
}

Builders::Pause::~Pause() {
  constexpr Clock::duration kLongestTurn = std::chrono::seconds(5);
  const MutexLock lock(builders_.mutex_);
  const Clock::duration length = Clock::now() - *builders_.paused_since_;
  builders_.paused_since_.reset();
  builders_.paused_total_ += length;
  builders_.next_pause_ = Clock::now() + std::min(length, kLongestTurn);
  for (Process* process : builders_.members_) process->SetPaused(false);
}

Outcome Builders::Ask(Call call, const std::stop_token& stop) {
  Worker worker(launcher_(GrantFor(call.request, stop)));
  const Membership membership(*this, worker.process());
  call.clock = [this] { return UnpausedNow(); };
  return worker.Ask(std::move(call), stop);
}

Builders::Clock::time_point Builders::UnpausedNow() {
  const MutexLock lock(mutex_);
  return paused_since_.value_or(Clock::now()) - paused_total_;
}

}  // namespace gpubench::pool
