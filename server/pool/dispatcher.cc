#include "server/pool/dispatcher.h"

#include <fmt/format.h>

#include <algorithm>

#include "proto/common/error.h"
#include "server/pool/gpu_lock.h"

namespace gpubench::pool {
namespace {

constexpr std::chrono::milliseconds kPulse(100);
constexpr std::chrono::milliseconds kOccupiedRetry(500);

}  // namespace

Dispatcher::Dispatcher(const std::vector<v1::Device>& devices, Seconds foreign_wait)
    : foreign_wait_(foreign_wait) {
  for (const v1::Device& device : devices) slots_.push_back({.device = device});
}

std::vector<Dispatcher::Slot*> Dispatcher::SlotsOf(const LeaseRequest& request) {
  std::vector<Slot*> wanted;
  for (Slot& slot : slots_) {
    if (std::ranges::count(request.device_ids, slot.device.id()) > 0) wanted.push_back(&slot);
  }
  return wanted;
}

std::size_t Dispatcher::Take(const LeaseRequest& request) {
  const MutexLock lock(mutex_);
  Waiter waiter{.request = request, .wanted = SlotsOf(request)};
  waiters_.push_back(&waiter);
  Dispatch();
  changed_.notify_all();
  const auto hopeless = [&] {
    return std::ranges::none_of(waiter.wanted,
                                [](const Slot* slot) { return slot->fault.empty(); });
  };
  const auto over = [&] { return waiter.granted != nullptr || hopeless(); };
  while (!over() && !request.stop.stop_requested()) {
    if (std::exchange(waiter.has_news, false) && request.on_wait) {
      const auto [position, reason] = std::pair(waiter.position, waiter.reason);
      mutex_.unlock();
      request.on_wait(position, reason);
      mutex_.lock();
      continue;
    }
    changed_.wait_for(mutex_, request.stop, kPulse, [&] { return over() || waiter.has_news; });
    if (Clock::now() >= dispatched_ + kPulse) Dispatch();
  }
  if (waiter.granted != nullptr) return waiter.granted - slots_.data();
  waiters_.remove(&waiter);
  if (request.stop.stop_requested()) throw Error(Code::kCancelled, "Cancelled.");
  const Slot& slot = *waiter.wanted.at(0);
  throw Error(Code::kInternal, "The device {} does not work{}: {}", slot.device.id(),
              waiter.wanted.size() > 1 ? ", nor does any other of its model" : "", slot.fault);
}

bool Dispatcher::HasWaitedEnough(std::int64_t run_id, const std::vector<Slot*>& wanted) const {
  const auto since = shut_out_.find(run_id);
  return since != shut_out_.end() && Clock::now() - since->second >= foreign_wait_ &&
         std::ranges::all_of(
             wanted, [](const Slot* slot) { return slot->occupied || !slot->in_service(); });
}

bool Dispatcher::Admit(std::size_t device, const LeaseRequest& request, bool occupied) {
  const MutexLock lock(mutex_);
  Slot& slot = slots_[device];
  slot.occupied = occupied;
  if (!occupied) {
    shut_out_.erase(request.run_id);
    return true;
  }
  shut_out_.emplace(request.run_id, Clock::now());
  if (HasWaitedEnough(request.run_id, SlotsOf(request))) return true;
  slot.next_try = Clock::now() + kOccupiedRetry;
  return false;
}

Dispatcher::Slot* Dispatcher::SlotFor(const Waiter& waiter) {
  std::vector<Slot*> open;
  for (Slot* slot : waiter.wanted) {
    if (!slot->taken && slot->in_service() && !slot->awaited && Clock::now() >= slot->next_try)
      open.push_back(slot);
  }
  // Best is a slot where this run's worker waits, and worst one where another run's does.
  std::ranges::stable_sort(open, {}, [&](const Slot* slot) {
    return slot->run_id == waiter.request.run_id ? 0 : (slot->run_id == 0 ? 1 : 2);
  });
  for (Slot* slot : open) {
    if (slot->device.uuid().empty() || slot->gpu_lock) return slot;
    try {
      slot->gpu_lock = TryLockGpu(slot->device.uuid());
      slot->locked_out = !slot->gpu_lock;
    } catch (const Error& error) {
      slot->fault = error.what();
    }
    if (slot->gpu_lock) return slot;
    slot->next_try = Clock::now() + kPulse / 2;
  }
  return nullptr;
}

std::vector<Dispatcher::Waiter*> Dispatcher::InTurn() const {
  // A user's second request comes after everyone's first.
  std::map<std::string_view, int> earlier;
  std::multimap<std::pair<int, FairQueue::Rank>, Waiter*> ranked;
  for (Waiter* waiter : waiters_) {
    const std::string& user = waiter->request.user;
    ranked.emplace(std::pair(earlier[user]++, fair_queue_.RankOf(user)), waiter);
  }
  std::vector<Waiter*> order;
  order.reserve(ranked.size());
  for (const auto& [rank, waiter] : ranked) order.push_back(waiter);
  return order;
}

bool Dispatcher::GrantNext() {
  std::vector<Waiter*> order(waiters_.begin(), waiters_.end());
  std::ranges::stable_sort(order, {},
                           [&](const Waiter* waiter) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
                             return fair_queue_.RankOf(waiter->request.user);
                           });
  for (Waiter* waiter : order) {
    Slot* slot = waiter->granted = SlotFor(*waiter);
    if (slot == nullptr) continue;
    slot->taken = true;
    slot->run_id = waiter->request.run_id;
    fair_queue_.Begin(slot->user.emplace(waiter->request.user));
    waiters_.remove(waiter);
    return true;
  }
  return false;
}

std::string Dispatcher::ReasonOf(const Waiter& waiter) const {
  // The one that is most likely to come free.
  const Slot& slot = **std::ranges::min_element(waiter.wanted, {}, [](const Slot* wanted) {
    const bool is_pending = !wanted->user && !wanted->awaited.value_or("").empty();
    return std::tuple(!wanted->fault.empty(), wanted->drained.has_value(), wanted->occupied,
                      wanted->locked_out, !is_pending, !wanted->user, wanted->awaited == "");
  });
  const std::string waiting = fmt::format("waiting for {}, which ", slot.device.id());
  if (slot.drained)
    return waiting + "is drained" + (slot.drained->empty() ? "" : ": " + *slot.drained);
  if (slot.occupied && !HasWaitedEnough(waiter.request.run_id, waiter.wanted))
    return waiting + fmt::format("a foreign process holds ({:g} s at most)", foreign_wait_.count());
  if (slot.locked_out) return waiting + "another daemon has";
  if (!slot.user && slot.awaited)
    return slot.awaited->empty() ? "" : "waiting for " + *slot.awaited;
  if (!slot.user || slot.run_id == waiter.request.run_id) return "";
  return waiting + fmt::format("run {} has", slot.run_id);
}

void Dispatcher::Dispatch() {
  dispatched_ = Clock::now();
  while (GrantNext()) changed_.notify_all();
  std::map<const Slot*, std::uint32_t> ahead;
  for (Waiter* waiter : InTurn()) {
    std::uint32_t position = UINT32_MAX;
    for (const Slot* slot : waiter->wanted) position = std::min(position, ++ahead[slot]);
    std::string reason = ReasonOf(*waiter);
    if (reason.empty() || (position == waiter->position && reason == waiter->reason)) continue;
    waiter->position = position;
    waiter->reason = std::move(reason);
    waiter->has_news = true;
    changed_.notify_all();
  }
}

void Dispatcher::Give(std::size_t device, bool kept) {
  const MutexLock lock(mutex_);
  Slot& slot = slots_[device];
  slot.taken = false;
  slot.freed = Clock::now();
  if (const auto user = std::exchange(slot.user, std::nullopt)) fair_queue_.End(*user);
  if (!kept) {
    slot.run_id = 0;
    slot.gpu_lock.Close();
  }
  Dispatch();
}

std::vector<std::size_t> Dispatcher::TakeKept(std::int64_t run_id) {
  const MutexLock lock(mutex_);
  shut_out_.erase(run_id);
  std::vector<std::size_t> devices;
  for (Slot& slot : slots_) {
    if (slot.taken || slot.run_id == 0 || (slot.run_id != run_id && !slot.drained)) continue;
    slot.taken = true;
    devices.push_back(&slot - slots_.data());
  }
  return devices;
}

void Dispatcher::SetFault(std::size_t device, const std::string& fault) {
  const MutexLock lock(mutex_);
  slots_[device].fault = fault;
  slots_[device].failed = Clock::now();
  Dispatch();
}

void Dispatcher::SetDrained(std::size_t device, std::optional<std::string> reason) {
  const MutexLock lock(mutex_);
  slots_[device].drained = std::move(reason);
  Dispatch();
}

void Dispatcher::SetAbsent(std::size_t device, const std::string& awaited) {
  const MutexLock lock(mutex_);
  slots_[device].awaited = awaited;
  Dispatch();
}

void Dispatcher::SetPresent(std::size_t device, const v1::Device& found) {
  const MutexLock lock(mutex_);
  Slot& slot = slots_[device];
  slot.awaited.reset();
  slot.found = found;
  slot.found->set_id(slot.device.id());
  slot.freed = Clock::now();
  Dispatch();
}

std::vector<Dispatcher::Use> Dispatcher::Uses() const {
  const MutexLock lock(mutex_);
  std::vector<Use> uses;
  for (const Slot& slot : slots_) {
    Use& use = uses.emplace_back(Use{.in_service = slot.in_service(), .is_present = !slot.awaited});
    if (!slot.taken) use.idle_for = Clock::now() - slot.freed;
    if (!slot.fault.empty()) use.failed_for = Clock::now() - slot.failed;
  }
  for (const Waiter* waiter : waiters_) {
    for (const Slot* slot : waiter->wanted) ++uses[slot - slots_.data()].requests;
  }
  return uses;
}

void Dispatcher::WaitForRequests(const std::stop_token& stop) {
  const MutexLock lock(mutex_);
  changed_.wait(mutex_, stop,
                [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return !waiters_.empty(); });
}

std::vector<v1::DeviceStatus> Dispatcher::Status() const {
  const MutexLock lock(mutex_);
  std::vector<v1::DeviceStatus> statuses;
  for (const Slot& slot : slots_) {
    v1::DeviceStatus& status = statuses.emplace_back();
    const bool is_absent = slot.awaited && !slot.user;
    *status.mutable_device() = is_absent ? slot.device : slot.found.value_or(slot.device);
    status.set_run_id(slot.user ? slot.run_id : 0);
    status.set_owner(slot.user.value_or(""));
    const auto is = [&](v1::DeviceState state, const std::string& reason) {
      status.set_state(state);
      status.set_reason(reason);
    };
    is(v1::DEVICE_STATE_IN_SERVICE, "");
    if (is_absent) is(v1::DEVICE_STATE_UNALLOCATED, "");
    if (is_absent && !slot.awaited->empty()) is(v1::DEVICE_STATE_PENDING, *slot.awaited);
    if (slot.occupied) is(v1::DEVICE_STATE_OCCUPIED, "A foreign process held it when last seen.");
    if (slot.locked_out) is(v1::DEVICE_STATE_OCCUPIED, "Another daemon had it when last seen.");
    if (!slot.fault.empty()) is(v1::DEVICE_STATE_FAILED, slot.fault);
    if (slot.drained) is(v1::DEVICE_STATE_DRAINED, *slot.drained);
  }
  return statuses;
}

}  // namespace gpubench::pool
