#include "server/pool/slurm/cluster.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/common/sleep.h"
#include "server/pool/slurm/slurm_lease.h"

namespace gpubench::pool {
namespace {

constexpr std::chrono::milliseconds kManagerPulse(20);
// After which a slot that has failed is tried again, as when Slurm limits a user's jobs.
constexpr std::chrono::minutes kRest(1);

}  // namespace

std::vector<v1::Device> SlurmDevices(const SlurmOptions& options, const v1::Device& cpu) {
  std::vector<v1::Device> devices;
  for (const GpuType& type : options.gpus) {
    for (std::size_t i = 0; i < options.allocations; ++i)
      devices.emplace_back(NominalDevice(type, cpu)).set_id(fmt::format("{}:{}", type.name, i));
  }
  return devices;
}

Cluster::Cluster(Dispatcher& dispatcher, const SlurmOptions& options, const HostOptions& host,
                 const v1::Device& cpu, Seconds foreign_wait)
    : dispatcher_(dispatcher), broker_(options, host, cpu, foreign_wait) {
  CancelLeftovers(options);
  for (const v1::Device& device : SlurmDevices(options, cpu)) {
    SlurmSlot& slot = slots_.emplace_back();
    slot.index = slots_.size() - 1;
    slot.id = device.id();
    slot.type = &broker_.options().gpus[slot.index / options.allocations];
    failures_[slot.type] = 0;
    dispatcher_.SetAbsent(slot.index, "");
  }
  manager_ = std::jthread([this](const std::stop_token& stop) { Manage(stop); });
}

Cluster::~Cluster() {
  manager_ = {};
  for (SlurmSlot& slot : slots_) slot.job_thread.request_stop();
  for (SlurmSlot& slot : slots_) slot.job_thread = {};
}

std::unique_ptr<Lease> Cluster::LeaseOf(std::size_t index, const LeaseRequest& request) {
  auto lease = std::make_unique<SlurmLease>(*this, slots_[index], request.stop);
  lease->Begin(request.run_id);
  return lease;
}

// Of any type if that is null, and by default at any stage but kEmpty.
std::size_t Cluster::Count(const GpuType* type, std::optional<Stage> stage) const {
  return std::ranges::count_if(slots_, [&](const SlurmSlot& slot) {
    return (type == nullptr || slot.type == type) &&
           (stage ? slot.stage == *stage : slot.stage != Stage::kEmpty);
  });
}

std::size_t Cluster::PendingBefore(const SlurmSlot& slot) const {
  return std::ranges::count_if(slots_, [&](const SlurmSlot& other) {
    return other.type == slot.type && other.stage == Stage::kPending &&
           other.submitted < slot.submitted;
  });
}

void Cluster::Manage(const std::stop_token& stop) {
  while (Sleep(kManagerPulse, stop)) {
    if (Count(nullptr) == 0) dispatcher_.WaitForRequests(stop);
    const Uses uses = dispatcher_.Uses();
    const auto now = Clock::now();
    for (SlurmSlot& slot : slots_) {
      const Dispatcher::Use& use = uses[slot.index];
      if (use.requests > PendingBefore(slot) && use.in_service) slot.wanted = now;
      if (slot.stage == Stage::kPending && now - slot.wanted > broker_.options().linger)
        slot.job_thread.request_stop();
      if (use.failed_for && *use.failed_for > kRest) dispatcher_.SetFault(slot.index, "");
    }
    SlurmSlot* next = NextToFill(uses);
    if (next == nullptr) continue;
    if (Count(nullptr) < broker_.options().allocations) {
      next->stage = Stage::kPending;
      next->has_served = false;
      next->submitted = next->wanted = now;
      next->job_thread =
          std::jthread([this, next](const std::stop_token& own) { RunJob(*next, own); });
    } else if (Count(next->type) == 0) {
      MakeRoom();
    }
  }
}

// The slot to fill next: of the type that has the fewest, or else has waited longest for a job.
Cluster::SlurmSlot* Cluster::NextToFill(const Uses& uses) {
  std::map<const GpuType*, Clock::time_point> submitted;
  std::vector<SlurmSlot*> wanted;
  for (SlurmSlot& slot : slots_) {
    submitted[slot.type] = std::max(submitted[slot.type], slot.submitted);
    const Dispatcher::Use& use = uses[slot.index];
    if (slot.stage == Stage::kEmpty && use.in_service &&
        use.requests > Count(slot.type, Stage::kPending)) {
      wanted.push_back(&slot);
    }
  }
  if (wanted.empty()) return nullptr;
  return std::ranges::min(wanted, {}, [&](const SlurmSlot* slot) {
    return std::pair(Count(slot->type), submitted[slot->type]);
  });
}

// Gives up a job, for a type that has none. A type's only one first serves a group.
void Cluster::MakeRoom() {
  std::vector<SlurmSlot*> spare;
  for (SlurmSlot& slot : slots_) {
    if (slot.stage == Stage::kEmpty) continue;
    if (slot.stage == Stage::kLeaving || slot.job_thread.get_stop_token().stop_requested()) return;
    if (slot.has_served || Count(slot.type) > 1) spare.push_back(&slot);
  }
  if (spare.empty()) return;
  std::ranges::max(spare, {}, [&](const SlurmSlot* slot) {
    return std::tuple(Count(slot->type), slot->stage == Stage::kPending, slot->submitted);
  })->job_thread.request_stop();
}

void Cluster::RunJob(SlurmSlot& slot, const std::stop_token& stop) {
  try {
    slot.allocation = broker_.Obtain(
        *slot.type, [&](const std::string& reason) { dispatcher_.SetAbsent(slot.index, reason); },
        stop);
    failures_.at(slot.type) = 0;
    Hold(slot, stop);
  } catch (const std::exception& error) {
    if (!stop.stop_requested()) Fail(slot, error.what());
  }
  dispatcher_.SetAbsent(slot.index, "");
  slot.stage = Stage::kLeaving;
  while (!dispatcher_.Uses()[slot.index].idle_for) std::this_thread::sleep_for(kManagerPulse);
  slot.allocation.reset();
  slot.stage = Stage::kEmpty;
}

void Cluster::Hold(SlurmSlot& slot, const std::stop_token& stop) {
  // So that every group has half of the limit at least.
  const auto last_call = Clock::now() + broker_.options().time_limit / 2;
  dispatcher_.SetPresent(slot.index, slot.allocation->device());
  slot.stage = Stage::kHeld;
  while (Sleep(kManagerPulse, stop) && Clock::now() < last_call) {
    const Dispatcher::Use use = dispatcher_.Uses()[slot.index];
    if (!use.is_present || (use.idle_for && *use.idle_for > broker_.options().linger)) return;
  }
}

// Where its type has no other job, or none that works after two tries, no other slot would fare
// better.
void Cluster::Fail(const SlurmSlot& slot, const std::string& fault) {
  spdlog::error("device={} is taken out: {:?}", slot.id, fault);
  const bool is_hopeless = Count(slot.type) == 1 ||
                           (++failures_.at(slot.type) >= 2 && Count(slot.type, Stage::kHeld) == 0);
  for (const SlurmSlot& other : slots_) {
    if (&other == &slot || (is_hopeless && other.type == slot.type))
      dispatcher_.SetFault(other.index, fault);
  }
}

}  // namespace gpubench::pool
