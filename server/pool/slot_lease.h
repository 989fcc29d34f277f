// A lease on one of this host's devices.
#pragma once

#include "server/pool/pool.h"

namespace gpubench::pool {

class Pool::SlotLease final : public Lease {
 public:
  // The request has taken the device of that index from the dispatcher.
  SlotLease(Pool& pool, std::size_t index, const LeaseRequest& request);
  SlotLease(const SlotLease&) = delete;
  SlotLease& operator=(const SlotLease&) = delete;
  ~SlotLease() override;

  // False if the device turns out to be occupied, or not to work.
  bool Prepare(const LeaseRequest& request);

  const std::string& name() const override { return slot_.device.id(); }
  const v1::Device& device() const override { return slot_.device; }
  bool occupied() const override { return slot_.was_shared; }
  Outcome Ask(Call call) override;
  std::vector<std::string> Workers() const override;
  bool IsFork(const std::string& name) const override {
    return slot_.workers.contains(name) && slot_.workers.at(name).is_fork();
  }
  void EndWorker(const std::string& name) override { slot_.workers.erase(name); }
  const v1::Calibration& Calibration() override;
  std::unique_ptr<Builders::Pause> Quiet() override;

 private:
  Outcome AskWorker(Call call);
  void CountForeignProcesses(wire::DeviceState& state);
  v1::Calibration Probe(bool calibrate);

  Pool& pool_;
  const std::size_t index_;
  Slot& slot_;
  std::stop_token stop_;
  const std::optional<Attachment> attachment_;
  const bool is_new_run_;
  const bool runs_on_host_ = TraitsOf(slot_.device).runs_on_host;
  // Whether the worker without a name has seen no user's code yet.
  bool pristine_ = false;
};

}  // namespace gpubench::pool
