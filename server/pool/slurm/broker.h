// Gets an allocation that works, on another node than those that have just failed.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>

#include "proto/common/mutex.h"
#include "server/pool/host.h"
#include "server/pool/slurm/allocation.h"

namespace gpubench::pool {

// What suites are planned and built for, before there is an allocation. `cpu` is this host's.
v1::Device NominalDevice(const GpuType& type, const v1::Device& cpu);

// Thread-safe.
class Broker {
 public:
  using Report = std::function<void(const std::string& reason)>;

  Broker(SlurmOptions options, const HostOptions& host, v1::Device cpu, Seconds foreign_wait);

  const SlurmOptions& options() const { return options_; }

  // Waits in Slurm's queue, and reports why. Throws an Error with kCancelled when `stop` is
  // requested, and another if Slurm refuses, or if no node that it gives works.
  std::unique_ptr<Allocation> Obtain(const GpuType& type, const Report& report,
                                     const std::stop_token& stop);

  // Keeps new jobs off the node for a while, unless there is no other.
  void Avoid(const std::string& node, const NodeLost& cause);

 private:
  using Clock = std::chrono::steady_clock;

  // The operator's and, if `avoids_nodes`, those that are avoided.
  Nodes Excluded(bool avoids_nodes);
  enum class Queued : std::uint8_t { kStarted, kSrunEnded, kOnlyAvoidedNodesFit };
  Queued Queue(Job& job, bool avoids_nodes, const Report& report, const std::stop_token& stop);
  std::unique_ptr<Allocation> Open(std::unique_ptr<Job> job, const GpuType& type,
                                   const std::stop_token& stop);

  const SlurmOptions options_;
  const std::string build_ = BuildName();
  const v1::Device cpu_;
  wire::OpenNode open_;
  Mutex mutex_;
  std::map<std::string, Clock::time_point> avoided_until_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gpubench::pool
