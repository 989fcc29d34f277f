// A lease on the GPU of a Slurm allocation. The node has one of its own, which does the work.
#pragma once

#include "server/pool/slurm/cluster.h"

namespace gpubench::pool {

class Cluster::SlurmLease final : public Lease {
 public:
  SlurmLease(Cluster& cluster, SlurmSlot& slot, std::stop_token stop)
      : cluster_(cluster), slot_(slot), allocation_(*slot.allocation), stop_(std::move(stop)) {
    slot_.has_served = true;
  }
  SlurmLease(const SlurmLease&) = delete;
  SlurmLease& operator=(const SlurmLease&) = delete;
  ~SlurmLease() override {
    if (allocation_.is_spent()) cluster_.dispatcher_.SetAbsent(slot_.index, "");
    cluster_.dispatcher_.Give(slot_.index, /*kept=*/!allocation_.is_spent());
  }

  void Begin(std::int64_t run_id) {
    OnNode([&] { allocation_.Begin(run_id, stop_); });
  }

  const std::string& name() const override { return slot_.id; }
  const v1::Device& device() const override { return allocation_.device(); }
  bool occupied() const override { return allocation_.occupied(); }
  std::vector<std::string> Workers() const override { return allocation_.workers(); }
  void EndWorker(const std::string& name) override { allocation_.EndWorker(name); }
  // No build runs on a node.
  std::unique_ptr<Builders::Pause> Quiet() override { return nullptr; }

  Outcome Ask(Call call) override {
    return OnNode([&] { return allocation_.Ask(std::move(call), stop_); });
  }

  const v1::Calibration& Calibration() override {
    if (!calibration_) calibration_ = OnNode([&] { return allocation_.Calibrate(stop_); });
    return *calibration_;
  }

 private:
  template <typename Request>
  std::invoke_result_t<Request> OnNode(const Request& request) {
    try {
      return request();
    } catch (const NodeLost& lost) {
      cluster_.broker_.Avoid(device().node(), lost);
      throw DeviceLost(cluster_.broker_.options().retries, lost.what());
    }
  }

  Cluster& cluster_;
  SlurmSlot& slot_;
  Allocation& allocation_;
  std::stop_token stop_;
  std::optional<v1::Calibration> calibration_;
};

}  // namespace gpubench::pool
