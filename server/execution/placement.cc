#include "server/execution/placement.h"

#include "proto/common/error.h"
#include "server/records/request_checks.h"
#include "server/suite/arch.h"

namespace gpubench::execution {
namespace {

constexpr double kDefaultSeconds = 1;
constexpr double kMaxSeconds = 3600;

bool Sanitizes(const v1::RunConfig& config) {
  return config.sanitizer() != v1::SANITIZER_UNSPECIFIED;
}

// What the run asks for that only a GPU has; empty if nothing.
std::string_view GpuToolOf(const v1::RunConfig& config) {
  if (Sanitizes(config)) return "compute-sanitizer";
  if (config.goal() == v1::GOAL_PROFILE) return "Nsight Compute";
  return config.timer() == v1::TIMER_KERNEL ? "The kernel timer" : "";
}

void Check(const v1::RunConfig& config) {
  if (!v1::Size_IsValid(config.size()) || !v1::Mode_IsValid(config.mode()) ||
      !v1::Goal_IsValid(config.goal()) || !v1::Sanitizer_IsValid(config.sanitizer()) ||
      !v1::Timer_IsValid(config.timer())) {
    throw Invalid(
        "This daemon does not know that size, mode, goal, sanitizer or timer. Upgrade it.");
  }
  // Written so that NaN fails too.
  const bool seconds_fit = config.max_seconds() > 0 && config.max_seconds() <= kMaxSeconds;
  if (config.has_max_seconds() && !seconds_fit)
    throw Invalid("The time for a case must be above zero, and at most an hour.");
  const bool precision_fits = config.precision() > 0 && config.precision() < 1;
  if (config.has_precision() && !precision_fits)
    throw Invalid("The precision must be above 0% and below 100%.");
  records::CheckThreshold(config.threshold());
  if (!config.arch().empty() && config.goal() != v1::GOAL_BUILD &&
      config.goal() != v1::GOAL_DISASSEMBLE) {
    throw Invalid("--arch goes with --build-only. To run, choose a --device.");
  }
  if (Sanitizes(config) && config.goal() != v1::GOAL_CHECK)
    throw Invalid("A sanitizer goes with a run that only checks. Set the goal to GOAL_CHECK.");
}

void FillTuneConfig(v1::TuneConfig& tune) {
  constexpr std::uint32_t kUsualTrials = 100;
  constexpr std::uint32_t kMostTrials = 1000;
  if (tune.trials() > kMostTrials)
    throw Invalid("A search may have {} trials at most.", kMostTrials);
  if (tune.has_budget_seconds() && !(tune.budget_seconds() > 0))
    throw Invalid("A search's budget must be above zero.");
  if (!v1::Strategy_IsValid(tune.strategy()))
    throw Invalid("This daemon does not know that strategy. Upgrade it.");
  if (tune.trials() == 0) tune.set_trials(tune.has_budget_seconds() ? kMostTrials : kUsualTrials);
  if (tune.metric().empty()) tune.set_metric("time");
}

// A device that is not here, for a suite's expressions to be evaluated with: these are an H100's
// figures. They reach a build only through `entry` and `defines`.
v1::Device Nominal(const std::string& arch) {
  suite::ParseArch(arch);
  v1::Device device;
  device.set_model(arch);
  device.set_arch(arch);
  device.set_sms(132);
  device.set_shared_bytes(232'448);
  return device;
}

}  // namespace

Placement Place(const v1::RunConfig& config, const pool::Pool& pool) {
  Check(config);
  Placement placement{.config = config};
  v1::RunConfig& filled = placement.config;
  const bool disassembles = config.goal() == v1::GOAL_DISASSEMBLE;
  if (disassembles && config.arch().empty() &&
      !TraitsOf(pool.Find(config.device())[0]).uses_cuda_toolkit)
    filled.set_arch("sm_90a");
  if (filled.arch().empty()) {
    const std::vector<v1::Device> devices = pool.Find(config.device());
    placement.device = devices[0];
    for (const v1::Device& device : devices) placement.device_ids.push_back(device.id());
    if (config.device().empty())
      filled.set_device(devices[0].id() == "cpu" ? devices[0].id() : devices[0].model());
  } else {
    placement.device = Nominal(filled.arch());
    // Python has to be called before it compiles anything.
    if (disassembles) placement.device_ids = {pool.Find("cpu")[0].id()};
  }
  const DeviceTraits& traits = TraitsOf(placement.device);
  if (!traits.uses_cuda_toolkit && !GpuToolOf(config).empty()) {
    throw Invalid(
        "{} needs a GPU, and this run would use the cpu device. Choose a GPU with "
        "--device, or its host with --server.",
        GpuToolOf(config));
  }
  if (config.size() == v1::SIZE_UNSPECIFIED)
    filled.set_size(Sanitizes(config) ? v1::SIZE_SMALL : traits.default_size);
  if (config.mode() == v1::MODE_UNSPECIFIED) filled.set_mode(v1::MODE_COLD);
  if (config.goal() == v1::GOAL_UNSPECIFIED) filled.set_goal(v1::GOAL_MEASURE);
  if (config.goal() == v1::GOAL_TUNE) FillTuneConfig(*filled.mutable_tune());
  if (!config.has_max_seconds()) filled.set_max_seconds(kDefaultSeconds);
  return placement;
}

}  // namespace gpubench::execution
