// A strict stand-in for CUPTI's activity records, built into BUILD/fake-cuda/cupti. It reports what
// runs on the fake driver, in the records of the toolkit's own headers.
//
// Like CUPTI, it hands records over late and out of order, among others that nobody asked for.
//
// FAKE_CUPTI_FAULT chooses one of the faults below, by its number.
#include <cupti.h>

#include <cmath>
#include <cstring>
#include <set>
#include <utility>

#include "tests/server/worker/cuda/fake/state.h"

namespace gpubench::fake {
namespace {

#if CUDA_VERSION >= 13000
using KernelRecord = CUpti_ActivityKernel10;
#else
using KernelRecord = CUpti_ActivityKernel9;
#endif

// Room for a record of any kind.
union Slot {
  CUpti_Activity any;
  KernelRecord kernel;
  CUpti_ActivityMemcpy5 copy;
  CUpti_ActivityMemset4 memset;
};

enum Fault : std::uint8_t {
  // Another client has subscribed.
  kSubscribed = 1,
  // It cannot trace this GPU.
  kUnsupported = 2,
  // It drops a user's kernels, and says so.
  kDrops = 3,
  // A user's kernels have no timestamps.
  kNoTimestamps = 4,
  // Another client takes the records.
  kTaken = 5,
  // It does not see kernels with "100us" in their names.
  kBlind = 6,
  // The third of a user's kernels has no timestamps.
  kOneBadTimestamp = 7,
};

struct Cupti {
  bool has_subscriber = Setting("FAKE_CUPTI_FAULT", 0) == kSubscribed;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::set<CUpti_ActivityKind> enabled;
  std::vector<Slot> pending;
  std::set<std::string> names;
  std::size_t dropped = 0;
  int seen = 0;
};

Cupti& Own() {
  static Cupti& cupti = *new Cupti;
  return cupti;
}

bool Has(Fault fault) { return Setting("FAKE_CUPTI_FAULT", 0) == fault; }

CUptiResult Refuse(const std::string& rule, CUptiResult result) {
  Violation("CUPTI: " + rule);
  return result;
}

void Observe(const Activity& activity) {
  const bool is_users = !activity.name.starts_with("gpubench_");
  if (is_users && Has(kDrops)) return static_cast<void>(++Own().dropped);
  if (Has(kBlind) && activity.name.find("100us") != std::string::npos) return;
  const bool is_untimed =
      is_users && (Has(kNoTimestamps) || (Has(kOneBadTimestamp) && ++Own().seen == 3));
  Slot slot;
  std::memset(&slot, 0x5a, sizeof(slot));
  const auto fill = [&](auto& record, CUpti_ActivityKind kind) {
    // CUPTI counts from 1970, which is past what a double holds exactly.
    const auto stamp = [&](double time) {
      return is_untimed ? 0 : (1LL << 60) + std::llround(time);
    };
    record.kind = kind;
    record.streamId = activity.is_beside ? 8 : 7;
    record.start = stamp(activity.start);
    record.end = stamp(activity.end);
    if (Own().enabled.contains(kind) && !Has(kTaken)) Own().pending.push_back(slot);
  };
  if (activity.kind == Activity::Kind::kCopy) return fill(slot.copy, CUPTI_ACTIVITY_KIND_MEMCPY);
  if (activity.kind == Activity::Kind::kMemset)
    return fill(slot.memset, CUPTI_ACTIVITY_KIND_MEMSET);
  slot.kernel.name = Own().names.insert(activity.name).first->c_str();
  fill(slot.kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

// Fills one buffer from the end of what is pending.
void Deliver() {
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  std::size_t most = 1;
  Own().request(&buffer, &size, &most);
  if (reinterpret_cast<std::uintptr_t>(buffer) % ACTIVITY_RECORD_ALIGNMENT != 0)
    Violation("CUPTI: the buffer is not aligned");
  Slot* slots = reinterpret_cast<Slot*>(buffer);
  std::size_t count = 0;
  std::memset(slots, 0x5a, sizeof(Slot));
  slots[count++].any.kind = CUPTI_ACTIVITY_KIND_OVERHEAD;
  for (; !Own().pending.empty() && count < (most == 0 ? size / sizeof(Slot) : most);
       Own().pending.pop_back())
    slots[count++] = Own().pending.back();
  Own().complete(nullptr, 0, buffer, size, count * sizeof(Slot));
}

}  // namespace

extern "C" {

CUptiResult cuptiGetResultString(CUptiResult result, const char** str) {
  if (result != CUPTI_ERROR_NOT_COMPATIBLE) return CUPTI_ERROR_INVALID_PARAMETER;
  *str = "CUPTI_ERROR_NOT_COMPATIBLE";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc /*callback*/,
                           void* /*userdata*/) {
  if (subscriber == nullptr) return Refuse("no subscriber", CUPTI_ERROR_INVALID_PARAMETER);
  return std::exchange(Own().has_subscriber, true) ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                                   : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
  if (!Own().has_subscriber) return Refuse("a client must subscribe first", CUPTI_ERROR_UNKNOWN);
  Own().request = funcBufferRequested;
  Own().complete = funcBufferCompleted;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (Has(kUnsupported)) return CUPTI_ERROR_NOT_COMPATIBLE;
  if (kind == CUPTI_ACTIVITY_KIND_KERNEL) Violation("CUPTI: this kind runs kernels one at a time");
  if (Own().enabled.empty()) Trace("start tracing");
  Own().enabled.insert(kind);
  Now().observer = Observe;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  if (Own().enabled.erase(kind) != 0 && Own().enabled.empty()) Trace("stop tracing");
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t /*flag*/) {
  if (Own().complete == nullptr) return Refuse("no callbacks", CUPTI_ERROR_INVALID_OPERATION);
  if (!Now().queue.empty()) Violation("CUPTI: a flush does not wait for queued work");
  while (!Own().pending.empty()) Deliver();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t validBufferSizeBytes,
                                       CUpti_Activity** record) {
  auto* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(Slot);
  if (next >= buffer + validBufferSizeBytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*streamId*/,
                                              std::size_t* dropped) {
  *dropped = std::exchange(Own().dropped, 0);
  return CUPTI_SUCCESS;
}

}  // extern "C"
}  // namespace gpubench::fake
