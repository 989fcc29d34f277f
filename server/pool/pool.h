// The daemon's devices, and who gets which one next.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"
#include "server/pool/builders.h"
#include "server/pool/lease.h"

namespace gpubench::pool {

// A wish for any one of some devices.
struct LeaseRequest {
  std::int64_t run_id = 0;
  std::vector<std::string> device_ids;
  std::stop_token stop;
  // Told the place in the queue, where 1 is next, and what is waited for. Must not call the pool.
  std::function<void(std::uint32_t position, const std::string& reason)> on_wait;
};

// Thread-safe.
class Pool {
 public:
  // Asks a worker what devices and compilers there are. Throws Error if none can be started.
  explicit Pool(std::vector<std::string> worker_argv);

  const wire::DescribeReply& description() const { return description_; }
  Builders& builders() { return builders_; }

  // DescribeReply.toolchain as it is now, since compilers are upgraded under a running daemon.
  std::string Toolchain(const std::stop_token& stop);

  // The devices that RunConfig.device names, which are of one model. Throws Error if there is none.
  std::vector<v1::Device> Find(const std::string& name) const;

  // Waits for a device, first come first served: a run that asks again after each group thus takes
  // turns with the others. Throws an Error with kCancelled when the request's `stop` is requested.
  std::unique_ptr<Lease> Acquire(const LeaseRequest& request);

  // Ends the workers that were kept for the run's next lease.
  void Forget(std::int64_t run_id);

  std::vector<v1::DeviceStatus> Status() const;

 private:
  class SlotLease;

  // While it is held, only its lease touches anything but `holder`.
  struct Slot {
    v1::Device device;
    std::int64_t holder = 0;
    // Held during a lease, and for as long after it as `worker` has a context on the GPU.
    Fd gpu_lock;
    // Opening a GPU takes long, so a worker waits here for its run's next lease.
    std::unique_ptr<Worker> worker;
    std::int64_t worker_run = 0;
    bool needs_probe = false;
    std::optional<v1::Calibration> calibration;
  };

  // The free slot that it is this waiter's turn to take; null if there is none.
  Slot* SlotFor(const LeaseRequest& request, std::string& reason);
  std::uint32_t PositionOf(const LeaseRequest& request) const;

  const std::vector<std::string> worker_argv_;
  Builders builders_;
  const wire::DescribeReply description_;
  // Runs that start together ask for the toolchain one after another.
  std::mutex toolchain_mutex_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t changes_ = 0;
  std::vector<Slot> slots_;
  std::list<const LeaseRequest*> waiters_;
};

}  // namespace gpubench::pool
