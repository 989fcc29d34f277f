// Who gets which device next. It starts no process.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"
#include "proto/common/file.h"
#include "proto/common/mutex.h"
#include "proto/common/units.h"
#include "server/pool/fair_queue.h"
#include "server/pool/lease.h"

namespace gpubench::pool {

// Devices are named by their index. Thread-safe.
class Dispatcher {
 public:
  // A run waits for `foreign_wait` at most while foreign processes hold all of its GPUs.
  Dispatcher(const std::vector<v1::Device>& devices, Seconds foreign_wait);

  // Waits for a device: users take turns, and a user's own requests go in order. Throws an Error
  // with kCancelled when the request's `stop` is requested, and one with kInternal if all of its
  // devices have failed.
  std::size_t Take(const LeaseRequest& request);

  // Tells what was found on a GPU that was just taken. False if the request should give it back,
  // and wait.
  bool Admit(std::size_t device, const LeaseRequest& request, bool occupied);

  // With `kept`, the run's worker stays on the device, and so does its lock against other daemons.
  void Give(std::size_t device, bool kept);

  // Takes the free devices that have a kept worker of that run, or are drained and have anyone's.
  std::vector<std::size_t> TakeKept(std::int64_t run_id);

  // An empty `fault` puts the device back.
  void SetFault(std::size_t device, const std::string& fault);
  // Likewise with no reason.
  void SetDrained(std::size_t device, std::optional<std::string> reason);

  // For devices that come and go. One that is absent is given to nobody, though its present holder
  // keeps it. `awaited` completes "waiting for", and is empty if it has not been asked for.
  void SetAbsent(std::size_t device, const std::string& awaited);
  void SetPresent(std::size_t device, const v1::Device& found);

  struct Use {
    // Those that wait, and would take it.
    std::size_t requests = 0;
    bool in_service = false;
    bool is_present = false;
    // Unset while it is taken.
    std::optional<Seconds> idle_for;
    std::optional<Seconds> failed_for;
  };
  std::vector<Use> Uses() const;

  // Returns when some request waits, or `stop` is requested.
  void WaitForRequests(const std::stop_token& stop);

  std::vector<v1::DeviceStatus> Status() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Slot {
    v1::Device device;
    bool taken = false;
    // Empty while the pool itself has it.
    std::optional<std::string> user;
    // The run that has it or, if it is not taken, whose worker is kept there.
    std::int64_t run_id = 0;
    Fd gpu_lock;
    std::optional<std::string> drained;
    std::string fault;
    Clock::time_point failed;
    std::optional<std::string> awaited;
    // What fills it, for one that comes and goes.
    std::optional<v1::Device> found;
    Clock::time_point freed;
    bool occupied = false;
    bool locked_out = false;
    // Nothing announces that a foreign process or another daemon has let go.
    Clock::time_point next_try;

    bool in_service() const { return !drained && fault.empty(); }
  };

  struct Waiter {
    const LeaseRequest& request;
    std::vector<Slot*> wanted;
    Slot* granted = nullptr;
    std::uint32_t position = 0;
    std::string reason;
    // Whether the request has yet to be told those two.
    bool has_news = false;
  };

  std::vector<Slot*> SlotsOf(const LeaseRequest& request) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool HasWaitedEnough(std::int64_t run_id, const std::vector<Slot*>& wanted) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Slot* SlotFor(const Waiter& waiter) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::string ReasonOf(const Waiter& waiter) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::vector<Waiter*> InTurn() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool GrantNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Dispatch() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Seconds foreign_wait_;
  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Slot> slots_ ABSL_GUARDED_BY(mutex_);
  std::list<Waiter*> waiters_ ABSL_GUARDED_BY(mutex_);
  FairQueue fair_queue_ ABSL_GUARDED_BY(mutex_);
  // Since when foreign processes have held all of a run's GPUs.
  std::map<std::int64_t, Clock::time_point> shut_out_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point dispatched_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gpubench::pool
