// A lease on one of this host's devices.
#pragma once

#include "server/pool/pool.h"

namespace gpubench::pool {

class Pool::SlotLease final : public Lease {
 public:
  // `slot` is already marked as held, and locked.
  SlotLease(Pool& pool, Slot& slot, std::stop_token stop);
  SlotLease(const SlotLease&) = delete;
  SlotLease& operator=(const SlotLease&) = delete;
  ~SlotLease() override;

  const v1::Device& device() const override { return slot_.device; }
  Outcome Ask(Call call) override;
  void EndWorker() override { slot_.worker.reset(); }
  const v1::Calibration& Calibration() override;
  std::unique_ptr<Builders::Pause> Quiet() override;

 private:
  Outcome AskWorker(Call call);
  v1::Calibration Probe(bool calibrate);

  Pool& pool_;
  Slot& slot_;
  std::stop_token stop_;
};

}  // namespace gpubench::pool
