// The daemon's devices, and the leases on them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/pool/builders.h"
#include "server/pool/dispatcher.h"
#include "server/pool/host.h"
#include "server/pool/lease.h"
#include "server/pool/slurm/options.h"

namespace gpubench::pool {

class Cluster;

// Thread-safe.
class Pool final : public LeaseSource {
 public:
  // With `slurm`, the GPUs are that cluster's, and not this host's. Throws as Host and Cluster do.
  // `foreign_wait` is as for the Dispatcher.
  Pool(const HostOptions& options, Seconds foreign_wait,
       const std::optional<SlurmOptions>& slurm = {});
  ~Pool() override;

  const wire::DescribeReply& description() const { return description_; }
  Builders& builders() { return builders_; }
  Host& host() { return host_; }

  // The devices that RunConfig.device names, which are of one model. Throws Error if there is none.
  std::vector<v1::Device> Find(const std::string& name) const;

  std::unique_ptr<Lease> Acquire(const LeaseRequest& request) override;
  bool IsRented(const std::string& id) const override;
  void RetryFailedDevices(const std::vector<std::string>& device_ids) override;
  void Forget(std::int64_t run_id) override;

  // These two throw Error for an id that is no device's. The present lease goes on.
  void Drain(const std::string& id, const std::string& reason);
  void Resume(const std::string& id);
  const v1::Device& DeviceOf(const std::string& id) const;

  std::vector<v1::DeviceStatus> Status() const { return dispatcher_.Status(); }

 private:
  class SlotLease;

  // Only whoever has taken the device from the dispatcher touches this.
  struct Slot {
    v1::Device device;
    // Opening a GPU takes long, so workers wait here for their run's next lease.
    std::map<std::string, Worker> workers;
    std::int64_t worker_run = 0;
    bool needs_probe = false;
    std::optional<v1::Calibration> calibration;
    // These three are of the foreign processes when the last lease began.
    bool was_shared = false;
    bool was_busy = false;
    unsigned idle_processes = 0;
  };

  std::size_t IndexOf(const std::string& id) const;

  Host host_;
  const wire::DescribeReply description_;
  Builders builders_;
  Dispatcher dispatcher_;
  std::deque<Slot> slots_;
  std::unique_ptr<Cluster> cluster_;
};

}  // namespace gpubench::pool
