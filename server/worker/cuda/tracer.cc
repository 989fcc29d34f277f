#include "server/worker/cuda/tracer.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "proto/common/mutex.h"
#include "server/worker/cuda/cupti_api.h"
#include "server/worker/cuda/driver.h"
#include "server/worker/cuda/toolkit.h"

namespace gpubench::worker::cuda {
namespace {

constexpr std::array kTracedKinds = {cupti::kConcurrentKernel, cupti::kMemcpy, cupti::kPeerMemcpy,
                                     cupti::kMemset};
// About a thousand records. CUPTI asks for more buffers as it needs them.
constexpr std::size_t kRecordBufferBytes = 256 << 10;

// The names under which to load a CUPTI that the driver can serve, the best one first.
std::vector<std::string> CuptiNames(const std::string& toolkit) {
  std::vector<std::filesystem::path> folders = {""};
  if (!toolkit.empty()) {
    std::ranges::copy(OpenToolkit(toolkit).library_folders, std::back_inserter(folders));
    folders.push_back(std::filesystem::path(toolkit) / "extras/CUPTI/lib64");
  }
  std::vector<std::string> names;
  for (int major = DriverCuda() / 1000; major >= kOldestCuda / 1000; --major) {
    const std::string file = fmt::format("libcupti.so.{}", major);
    // PyTorch and JAX load their own, and two in one process would disturb each other.
    if (::dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) return {file};
    for (const std::filesystem::path& folder : folders) names.push_back(folder / file);
  }
  return names;
}

Library LoadCupti(const std::string& toolkit) {
  for (const std::string& name : CuptiNames(toolkit)) {
    if (::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr) return Library(name);
  }
  const bool is_12 = (toolkit.empty() ? DriverCuda() : OpenToolkit(toolkit).version) < 13000;
  throw NoKernelTimer(
      fmt::format("No CUPTI for this driver is on the loader's path{}. Install it beside the CUDA "
                  "Toolkit, as with `python3 -m pip install nvidia-cuda-cupti{}`.",
                  toolkit.empty() ? "" : " or in " + toolkit, is_12 ? "-cu12" : ""));
}

class Tracer {
 public:
  // Null until CUPTI is loaded. It is never destroyed, since CUPTI may call back during the exit.
  static inline Tracer* instance = nullptr;

  explicit Tracer(const std::string& toolkit) : library_(LoadCupti(toolkit)) {
    // Every client of CUPTI subscribes, so that the next one can tell that it is in use.
    void* subscriber = nullptr;
    const cupti::Result result = library_.Get<cupti::Subscribe>("cuptiSubscribe")(
        &subscriber, [](void*, int, std::uint32_t, const void*) {}, nullptr);
    if (result == cupti::kHasAnotherSubscriber) {
      throw NoKernelTimer(
          "CUPTI is in use by a profiler, such as torch.profiler, Proton or Nsight. Turn that "
          "off.");
    }
    Require(result);
    Require(library_.Get<cupti::RegisterCallbacks>("cuptiActivityRegisterCallbacks")(GiveBuffer,
                                                                                     TakeBuffer));
  }

  void SetEnabled(bool on) {
    if (std::exchange(is_enabled_, on) == on) return;
    for (const cupti::Kind kind : kTracedKinds) Require((on ? enable_ : disable_)(kind));
  }

  bool Start() {
    const bool was_enabled = is_enabled_;
    SetEnabled(true);
    Flush();
    const MutexLock lock(mutex_);
    activities_.emplace();
    is_whole_ = true;
    return was_enabled;
  }

  std::optional<std::vector<Activity>> Take() {
    const std::size_t dropped = Flush();
    const MutexLock lock(mutex_);
    std::vector<Activity> all = std::exchange(activities_, std::nullopt).value();
    if (dropped != 0 || !is_whole_) return std::nullopt;
    std::ranges::stable_sort(all, {}, &Activity::start);
    return all;
  }

 private:
  static void GiveBuffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
    *buffer = new std::uint8_t[kRecordBufferBytes]();
    *size = kRecordBufferBytes;
    *most_records = 0;
  }

  // CUPTI may call this on a thread of its own.
  static void TakeBuffer(void* /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                         std::size_t /*size*/, std::size_t used) {
    instance->Read(buffer, used);
    delete[] buffer;
  }

  static Activity ActivityOf(const cupti::Record& record) {
    Activity activity{.name = record.kind == cupti::kMemset ? "(memset)" : "(copy)",
                      .start = std::chrono::nanoseconds(record.start),
                      .end = std::chrono::nanoseconds(record.end)};
    if (record.kind != cupti::kConcurrentKernel) return activity;
    const auto& kernel = reinterpret_cast<const cupti::KernelRecord&>(record);
    activity.name = kernel.name == nullptr ? "(unnamed)" : kernel.name;
    activity.stream = kernel.stream;
    return activity;
  }

  void Read(std::uint8_t* buffer, std::size_t used) {
    const MutexLock lock(mutex_);
    if (!activities_ || used == 0) return;
    cupti::Record* record = nullptr;
    cupti::Result result = cupti::kSuccess;
    while ((result = next_record_(buffer, used, &record)) == cupti::kSuccess) {
      if (std::ranges::count(kTracedKinds, record->kind) == 0) continue;
      is_whole_ &= record->start != 0 && record->end >= record->start;
      activities_->push_back(ActivityOf(*record));
    }
    is_whole_ &= result == cupti::kNoMoreRecords;
  }

  // Has all buffers handed over. Returns how many records were dropped since the last call.
  std::size_t Flush() {
    Require(flush_all_(cupti::kFlushForced));
    std::size_t dropped = 0;
    Require(get_dropped_(nullptr, 0, &dropped));
    return dropped;
  }

  void Require(cupti::Result result) const {
    if (result == cupti::kSuccess) return;
    const char* text = "an unknown error";
    library_.Get<cupti::GetResultString>("cuptiGetResultString")(result, &text);
    throw NoKernelTimer(fmt::format(
        "CUPTI failed with {}. It may be older than this GPU, or unable to trace it.", text));
  }

  const Library library_;
  cupti::Switch* const enable_ = library_.Get<cupti::Switch>("cuptiActivityEnable");
  cupti::Switch* const disable_ = library_.Get<cupti::Switch>("cuptiActivityDisable");
  cupti::FlushAll* const flush_all_ = library_.Get<cupti::FlushAll>("cuptiActivityFlushAll");
  cupti::GetNextRecord* const next_record_ =
      library_.Get<cupti::GetNextRecord>("cuptiActivityGetNextRecord");
  cupti::GetDropped* const get_dropped_ =
      library_.Get<cupti::GetDropped>("cuptiActivityGetNumDroppedRecords");
  bool is_enabled_ = false;
  Mutex mutex_;
  // Unset outside a trace, when records are thrown away.
  std::optional<std::vector<Activity>> activities_ ABSL_GUARDED_BY(mutex_);
  bool is_whole_ ABSL_GUARDED_BY(mutex_) = true;
};

}  // namespace

bool StartTrace(const std::string& toolkit) {
  if (Tracer::instance == nullptr) Tracer::instance = new Tracer(toolkit);
  return Tracer::instance->Start();
}

std::optional<std::vector<Activity>> TakeTrace() { return Tracer::instance->Take(); }

void PauseTracing() {
  if (Tracer::instance != nullptr) Tracer::instance->SetEnabled(false);
}

Failure NoKernelTimer(const std::string& cause) {
  return {wire::Failure::KIND_NO_TIMER, "The kernel timer does not work. " + cause};
}

}  // namespace gpubench::worker::cuda
