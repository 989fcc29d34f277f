#include "server/pool/slot_lease.h"

#include <spdlog/spdlog.h>

namespace gpubench::pool {

Pool::SlotLease::SlotLease(Pool& pool, std::size_t index, const LeaseRequest& request)
    : pool_(pool), index_(index), slot_(pool.slots_[index]), stop_(request.stop) {
  // A worker serves one run.
  if (std::exchange(slot_.worker_run, request.run_id) != request.run_id) slot_.worker.reset();
}

Pool::SlotLease::~SlotLease() {
  const v1::DeviceState state = pool_.dispatcher_.Status()[index_].state();
  if (state == v1::DEVICE_STATE_DRAINED || (slot_.worker && !slot_.worker->usable())) EndWorker();
  if (state == v1::DEVICE_STATE_DRAINED) pool_.host_.EndCensus();
  pool_.dispatcher_.Give(index_, slot_.worker != nullptr);
}

bool Pool::SlotLease::Prepare(const LeaseRequest& request) {
  if (IsCpu(slot_.device)) return true;
  const bool occupied = pool_.host_.CountProcesses(slot_.device, stop_) > (slot_.worker ? 1U : 0U);
  if (!pool_.dispatcher_.Admit(index_, request, occupied)) return false;
  // What was measured beside another process is not kept for later.
  if (std::exchange(slot_.was_occupied, occupied) && !occupied) slot_.calibration.reset();
  try {
    if (slot_.needs_probe) Probe(/*calibrate=*/false);
  } catch (const DeviceLost&) {
    return false;
  }
  return true;
}

Outcome Pool::SlotLease::Ask(Call call) {
  if (slot_.needs_probe) {
    Probe(/*calibrate=*/false);
    // A command needs the GPU to itself, and a worker that is granted its folder.
    if (call.request.has_command() || call.request.has_examine()) EndWorker();
  }
  Outcome outcome = AskWorker(std::move(call));
  pristine_ = false;
  return outcome;
}

Outcome Pool::SlotLease::AskWorker(Call call) {
  // Set before the call, so that it also stands if the call is cancelled.
  slot_.needs_probe = !IsCpu(slot_.device);
  if (!slot_.worker || !slot_.worker->usable()) {
    slot_.worker = std::make_unique<Worker>(pool_.host_.launcher()(
        {.gpu = IsCpu(slot_.device) ? std::nullopt : std::optional(slot_.device),
         .folder = call.request.command().folder()}));
    pristine_ = true;
  }
  Outcome outcome = slot_.worker->Ask(std::move(call), stop_);
  if (slot_.worker->usable()) slot_.needs_probe = false;
  return outcome;
}

v1::Calibration Pool::SlotLease::Probe(bool calibrate) {
  if (!pristine_) EndWorker();
  Call call;
  call.request.mutable_probe()->set_device(slot_.device.id());
  call.request.mutable_probe()->set_calibrate(calibrate);
  std::string fault;
  try {
    const Outcome outcome = AskWorker(std::move(call));
    if (outcome.ok()) return outcome.reply.probe();
    fault = outcome.Describe();
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) throw;
    fault = error.what();
  }
  EndWorker();
  slot_.needs_probe = true;
  spdlog::error("run={} device={} is taken out: {:?}", slot_.worker_run, slot_.device.id(), fault);
  pool_.dispatcher_.SetFault(index_, fault);
  throw DeviceLost(Code::kInternal, "The device {} does not work: {}", slot_.device.id(), fault);
}

const v1::Calibration& Pool::SlotLease::Calibration() {
  if (slot_.calibration) return *slot_.calibration;
  const auto quiet = Quiet();
  return slot_.calibration.emplace(Probe(/*calibrate=*/true));
}

std::unique_ptr<Builders::Pause> Pool::SlotLease::Quiet() {
  return IsCpu(slot_.device) ? std::make_unique<Builders::Pause>(pool_.builders_, stop_) : nullptr;
}

}  // namespace gpubench::pool
