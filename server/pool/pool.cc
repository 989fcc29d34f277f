#include "server/pool/pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "proto/error.h"
#include "proto/text.h"
#include "server/pool/gpu_lock.h"
#include "server/pool/slot_lease.h"

namespace gpubench::pool {
namespace {

// Nothing announces that another daemon has let go of a GPU.
constexpr std::chrono::milliseconds kLockRetry(50);

bool Wants(const LeaseRequest& request, const std::string& device_id) {
  return std::ranges::count(request.device_ids, device_id) > 0;
}

wire::DescribeReply Describe(Worker worker, const std::stop_token& stop) {
  Call call;
  call.request.mutable_describe();
  const Outcome outcome = worker.Ask(std::move(call), stop);
  if (!outcome.ok())
    throw Error(Code::kInternal, "Cannot list the devices and compilers: {}", outcome.Describe());
  return outcome.reply.describe();
}

}  // namespace

Pool::Pool(std::vector<std::string> worker_argv)
    : worker_argv_(std::move(worker_argv)),
      builders_(worker_argv_),
      description_(Describe(Worker(worker_argv_), {})) {
  for (const v1::Device& device : description_.devices()) slots_.push_back({.device = device});
}

std::string Pool::Toolchain(const std::stop_token& stop) {
  const std::scoped_lock lock(toolchain_mutex_);
  // The GPUs may be measuring.
  return Describe(Worker(worker_argv_, {"CUDA_VISIBLE_DEVICES="}), stop).toolchain();
}

std::vector<v1::Device> Pool::Find(const std::string& name) const {
  const auto& all = description_.devices();
  const std::string wanted = Lower(name.empty() ? all.at(0).model() : name);
  std::vector<v1::Device> exact;
  std::vector<v1::Device> partial;
  std::set<std::string> models;
  std::vector<std::string> listed;
  for (const v1::Device& device : all) {
    if (device.id() == wanted) return {device};
    if (Lower(device.model()) == wanted) exact.push_back(device);
    if (Lower(device.model()).find(wanted) != std::string::npos) {
      partial.push_back(device);
      models.insert(device.model());
    }
    listed.push_back(fmt::format("{} ({})", device.id(), device.model()));
  }
  if (!exact.empty()) return exact;
  if (models.size() == 1) return partial;
  if (models.size() > 1) {
    throw Invalid(R"("{}" fits several models: {}. Give more of the name.)", name,
                  fmt::join(models, ", "));
  }
  throw Invalid(R"(There is no device "{}". This daemon has {}.{}{})", Abridge(name, 200),
                fmt::join(listed, ", "), description_.notices().empty() ? "" : " ",
                fmt::join(description_.notices(), " "));
}

std::unique_ptr<Lease> Pool::Acquire(const LeaseRequest& request) {
  std::unique_lock lock(mutex_);
  const auto place = waiters_.insert(waiters_.end(), &request);
  const auto leave = [&] {
    waiters_.erase(place);
    ++changes_;
    changed_.notify_all();
  };
  Slot* slot = nullptr;
  try {
    while (true) {
      if (request.stop.stop_requested()) throw Error(Code::kCancelled, "Cancelled.");
      std::string reason;
      slot = SlotFor(request, reason);
      if (slot != nullptr) break;
      if (request.on_wait && !reason.empty()) request.on_wait(PositionOf(request), reason);
      changed_.wait_for(lock, request.stop, kLockRetry,
                        [&, seen = changes_] { return changes_ != seen; });
    }
  } catch (...) {
    leave();
    throw;
  }
  leave();
  slot->holder = request.run_id;
  lock.unlock();
  return std::make_unique<SlotLease>(*this, *slot, request.stop);
}

Pool::Slot* Pool::SlotFor(const LeaseRequest& request, std::string& reason) {
  std::vector<Slot*> open;
  for (Slot& slot : slots_) {
    if (!Wants(request, slot.device.id())) continue;
    if (slot.holder != 0 && slot.holder != request.run_id) {
      reason = fmt::format("waiting for {}, which run {} has", slot.device.id(), slot.holder);
    }
    const auto first = std::ranges::find_if(
        waiters_, [&](const LeaseRequest* waiter) { return Wants(*waiter, slot.device.id()); });
    if (slot.holder == 0 && *first == &request) open.push_back(&slot);
  }
  // Best is a slot where this run's worker waits, and worst one where another run's does.
  std::ranges::stable_sort(open, {}, [&](const Slot* slot) {
    return slot->worker ? (slot->worker_run == request.run_id ? 0 : 2) : 1;
  });
  for (Slot* slot : open) {
    if (IsCpu(slot->device)) return slot;
    if (!slot->gpu_lock) slot->gpu_lock = TryLockGpu(slot->device.uuid());
    if (slot->gpu_lock) return slot;
    reason = fmt::format("waiting for {}, which another daemon has", slot->device.id());
  }
  return nullptr;
}

std::uint32_t Pool::PositionOf(const LeaseRequest& request) const {
  std::set<std::int64_t> runs = {request.run_id};
  for (const LeaseRequest* waiter : waiters_) {
    if (waiter->run_id == request.run_id) break;
    const auto shared = [&](const std::string& id) { return Wants(*waiter, id); };
    if (std::ranges::any_of(request.device_ids, shared)) runs.insert(waiter->run_id);
  }
  return runs.size();
}

void Pool::Forget(std::int64_t run_id) {
  // They end with the lock held, so that no lease begins beside a dying context.
  const std::scoped_lock lock(mutex_);
  for (Slot& slot : slots_) {
    if (slot.holder != 0 || slot.worker_run != run_id) continue;
    slot.worker.reset();
    slot.gpu_lock.Close();
  }
}

std::vector<v1::DeviceStatus> Pool::Status() const {
  const std::scoped_lock lock(mutex_);
  std::vector<v1::DeviceStatus> statuses(slots_.size());
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    *statuses[i].mutable_device() = slots_[i].device;
    statuses[i].set_run_id(slots_[i].holder);
  }
  return statuses;
}

}  // namespace gpubench::pool
