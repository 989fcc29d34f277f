#include "server/pool/slot_lease.h"

#include <spdlog/spdlog.h>

#include "server/pool/attached.h"

namespace gpubench::pool {
namespace {

// A desktop at rest stays under this.
constexpr unsigned kIdlePercent = 10;

}  // namespace

Pool::SlotLease::SlotLease(Pool& pool, std::size_t index, const LeaseRequest& request)
    : pool_(pool),
      index_(index),
      slot_(pool.slots_[index]),
      stop_(request.stop),
      attachment_(request.attachment),
      is_new_run_(std::exchange(slot_.worker_run, request.run_id) != request.run_id) {
  // A worker serves one run.
  if (is_new_run_) slot_.workers.clear();
}

Pool::SlotLease::~SlotLease() {
  const v1::DeviceState state = pool_.dispatcher_.Status()[index_].state();
  std::erase_if(slot_.workers, [&](const auto& entry) {
    return state == v1::DEVICE_STATE_DRAINED || !entry.second.usable();
  });
  if (state == v1::DEVICE_STATE_DRAINED) pool_.host_.EndCensus();
  pool_.dispatcher_.Give(index_, !slot_.workers.empty());
}

bool Pool::SlotLease::Prepare(const LeaseRequest& request) {
  if (runs_on_host_) return true;
  const wire::CensusReply census = pool_.host_.TakeCensus(slot_.device, stop_);
  const bool awaits_caller =
      attachment_ && attachment_->is_live && !slot_.workers.contains(attachment_->worker);
  const unsigned own = slot_.workers.size() + (awaits_caller ? 1 : 0);
  const unsigned foreign = census.processes() - std::min(census.processes(), own);
  // Between a run's groups, the GPU reads as busy with the run's own work.
  const bool are_idle = (census.has_busy_percent() && census.busy_percent() <= kIdlePercent) ||
                        (!is_new_run_ && foreign <= slot_.idle_processes);
  const bool must_wait = foreign > 0 && (!are_idle || slot_.device.exclusive_process());
  slot_.idle_processes = must_wait ? 0 : foreign;
  if (!pool_.dispatcher_.Admit(index_, request, must_wait)) return false;
  // What was measured beside a busy process is not kept for later.
  if (std::exchange(slot_.was_busy, must_wait) && !must_wait) slot_.calibration.reset();
  slot_.was_shared = foreign + census.graphics_processes() > 0;
  try {
    if (slot_.needs_probe) Probe(/*calibrate=*/false);
  } catch (const DeviceLost&) {
    return false;
  }
  return true;
}

std::vector<std::string> Pool::SlotLease::Workers() const {
  std::vector<std::string> names;
  names.reserve(slot_.workers.size());
  for (const auto& [name, worker] : slot_.workers) names.push_back(name);
  return names;
}

Outcome Pool::SlotLease::Ask(Call call) {
  if (slot_.needs_probe) {
    Probe(/*calibrate=*/false);
    // A command needs the GPU to itself, and a worker that is granted its folder.
    if (call.request.has_command() || call.request.has_examine()) EndWorkers();
    if (!call.worker.empty()) EndWorker("");
  }
  // The worker of a probe is the daemon's own.
  if (attachment_ && attachment_->worker.empty() && pristine_) EndWorker("");
  Outcome outcome = AskWorker(std::move(call));
  pristine_ = false;
  if (outcome.reply.has_sample() && !runs_on_host_)
    CountForeignProcesses(*outcome.reply.mutable_sample()->mutable_state());
  return outcome;
}

// Leaves the count unset, rather than 0, where a process could have been missed.
void Pool::SlotLease::CountForeignProcesses(wire::DeviceState& state) {
  const wire::CensusReply census = pool_.host_.TakeCensus(slot_.device, stop_);
  state.clear_other_processes();
  // A list that lacks the daemon's own workers says nothing about others.
  if (census.processes() < slot_.workers.size()) return;
  const std::size_t foreign =
      census.processes() - slot_.workers.size() + census.graphics_processes();
  if (foreign > 0 || !census.is_partial()) state.set_other_processes(foreign);
}

Outcome Pool::SlotLease::AskWorker(Call call) {
  const std::string name = call.worker;
  if (slot_.device.exclusive_process())
    std::erase_if(slot_.workers, [&](const auto& entry) { return entry.first != name; });
  // Set before the call, so that it also stands if the call is cancelled.
  slot_.needs_probe = !runs_on_host_;
  if (!slot_.workers.contains(name)) {
    Grant grant = GrantFor(call.request, stop_);
    if (!runs_on_host_) grant.gpu = slot_.device;
    const bool is_attached =
        attachment_ && attachment_->worker == name && !call.request.has_probe();
    slot_.workers.emplace(
        name, is_attached ? Attach(attachment_->socket) : pool_.host_.launcher()(grant));
    pristine_ = name.empty();
  }
  // A framework's idle threads spin, and would take the cores from whoever has the next turn.
  if (runs_on_host_) {
    for (auto& [other, idle] : slot_.workers) idle.SetPaused(other != name);
  }
  Worker& worker = slot_.workers.at(name);
  Outcome outcome = worker.Ask(std::move(call), stop_);
  if (worker.usable()) {
    slot_.needs_probe = false;
  } else {
    EndWorker(name);
  }
  return outcome;
}

v1::Calibration Pool::SlotLease::Probe(bool calibrate) {
  if (!pristine_) EndWorker("");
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
  EndWorkers();
  slot_.needs_probe = true;
  spdlog::error("run={} device={} is taken out: {:?}", slot_.worker_run, slot_.device.id(), fault);
  pool_.dispatcher_.SetFault(index_, fault);
  // Only once, since it may be this group that breaks them.
  throw DeviceLost(1, fmt::format("The device {} does not work: {}", slot_.device.id(), fault));
}

const v1::Calibration& Pool::SlotLease::Calibration() {
  if (slot_.calibration) return *slot_.calibration;
  const auto quiet = Quiet();
  std::erase_if(slot_.workers, [](const auto& entry) { return !entry.first.empty(); });
  return slot_.calibration.emplace(Probe(/*calibrate=*/true));
}

std::unique_ptr<Builders::Pause> Pool::SlotLease::Quiet() {
  return runs_on_host_ ? std::make_unique<Builders::Pause>(pool_.builders_, stop_) : nullptr;
}

}  // namespace gpubench::pool
