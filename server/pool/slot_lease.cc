#include "server/pool/slot_lease.h"

#include "proto/error.h"

namespace gpubench::pool {

Pool::SlotLease::SlotLease(Pool& pool, Slot& slot, std::stop_token stop)
    : pool_(pool), slot_(slot), stop_(std::move(stop)) {
  // A worker serves one run.
  if (std::exchange(slot_.worker_run, slot_.holder) != slot_.holder) slot_.worker.reset();
}

Pool::SlotLease::~SlotLease() {
  if (slot_.worker && !slot_.worker->usable()) slot_.worker.reset();
  if (!slot_.worker) slot_.gpu_lock.Close();
  const std::scoped_lock lock(pool_.mutex_);
  slot_.holder = 0;
  ++pool_.changes_;
  pool_.changed_.notify_all();
}

Outcome Pool::SlotLease::Ask(Call call) {
  if (slot_.needs_probe) Probe(/*calibrate=*/false);
  return AskWorker(std::move(call));
}

Outcome Pool::SlotLease::AskWorker(Call call) {
  if (!slot_.worker || !slot_.worker->usable()) {
    slot_.worker = std::make_unique<Worker>(pool_.worker_argv_);
  }
  // Set before the call, so that it also stands if the call is cancelled.
  slot_.needs_probe = !IsCpu(slot_.device);
  Outcome outcome = slot_.worker->Ask(std::move(call), stop_);
  if (slot_.worker->usable()) slot_.needs_probe = false;
  return outcome;
}

v1::Calibration Pool::SlotLease::Probe(bool calibrate) {
  Call call;
  call.request.mutable_probe()->set_device(slot_.device.id());
  call.request.mutable_probe()->set_calibrate(calibrate);
  const Outcome outcome = AskWorker(std::move(call));
  if (!outcome.ok()) {
    throw Error(Code::kInternal, "The device {} does not work: {}", slot_.device.id(),
                outcome.Describe());
  }
  return outcome.reply.probe();
}

const v1::Calibration& Pool::SlotLease::Calibration() {
  if (!slot_.calibration) slot_.calibration = Probe(/*calibrate=*/true);
  return *slot_.calibration;
}

std::unique_ptr<Builders::Pause> Pool::SlotLease::Quiet() {
  return IsCpu(slot_.device) ? std::make_unique<Builders::Pause>(pool_.builders_, stop_) : nullptr;
}

}  // namespace gpubench::pool
