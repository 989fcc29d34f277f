// Slurm, as the pool's source of devices. Each device is a slot, which an allocation fills while
// runs want it. So a job in Slurm's queue is no run's own, and whatever comes free first serves
// whoever is next.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "server/pool/dispatcher.h"
#include "server/pool/lease.h"
#include "server/pool/slurm/broker.h"

namespace gpubench::pool {

// For each type in turn, as many as there may be allocations. `cpu` is this host's.
std::vector<v1::Device> SlurmDevices(const SlurmOptions& options, const v1::Device& cpu);

// Thread-safe.
class Cluster {
 public:
  // The dispatcher's first devices are SlurmDevices(). Throws Error if Slurm is not installed.
  Cluster(Dispatcher& dispatcher, const SlurmOptions& options, const HostOptions& host,
          const v1::Device& cpu, Seconds foreign_wait);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  // Returns when its jobs have ended. No lease may be left.
  ~Cluster();

  std::size_t size() const { return slots_.size(); }

  // For a request that has taken the slot of that index from the dispatcher. Throws as a Lease's
  // methods do.
  std::unique_ptr<Lease> LeaseOf(std::size_t index, const LeaseRequest& request);

 private:
  using Clock = std::chrono::steady_clock;
  using Uses = std::vector<Dispatcher::Use>;
  class SlurmLease;

  enum class Stage : std::uint8_t { kEmpty, kPending, kHeld, kLeaving };

  struct SlurmSlot {
    std::size_t index = 0;
    std::string id;
    const GpuType* type = nullptr;
    std::atomic<Stage> stage = Stage::kEmpty;
    std::atomic<bool> has_served = false;
    // Set while the dispatcher may give the slot out.
    std::unique_ptr<Allocation> allocation;
    // Only the manager touches these three. Stopping the job_thread gives the job up.
    Clock::time_point submitted;
    Clock::time_point wanted;
    std::jthread job_thread;
  };

  void Manage(const std::stop_token& stop);
  std::size_t Count(const GpuType* type, std::optional<Stage> stage = {}) const;
  std::size_t PendingBefore(const SlurmSlot& slot) const;
  SlurmSlot* NextToFill(const Uses& uses);
  void MakeRoom();
  void RunJob(SlurmSlot& slot, const std::stop_token& stop);
  void Hold(SlurmSlot& slot, const std::stop_token& stop);
  void Fail(const SlurmSlot& slot, const std::string& fault);

  Dispatcher& dispatcher_;
  Broker broker_;
  std::deque<SlurmSlot> slots_;
  // Of each type, how many slots in a row have failed to get an allocation.
  std::map<const GpuType*, std::atomic<int>> failures_;
  std::jthread manager_;
};

}  // namespace gpubench::pool
