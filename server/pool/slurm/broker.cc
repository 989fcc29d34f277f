#include "server/pool/slurm/broker.h"

#include <spdlog/spdlog.h>

#include <boost/algorithm/string/predicate.hpp>

#include "server/common/sleep.h"

namespace gpubench::pool {
namespace {

using std::chrono::seconds;

// Long enough for an operator to drain it.
constexpr seconds kAvoidBroken(600);
// Slurm itself avoids a node that is down, and one that has pre-empted a job is as good as any.
constexpr seconds kAvoidLost(30);
// Each look is a call to the controller, which the whole cluster shares.
constexpr Seconds kFirstLook(0.25);
constexpr Seconds kRarestLook(15);

// The most that a block can ask for, from the table of compute capabilities in NVIDIA's CUDA C++
// Programming Guide.
std::uint64_t SharedBytesOf(const std::string& arch) {
  static const std::map<std::string, std::uint64_t> kibibytes = {
      {"sm_75", 64},   {"sm_80", 163}, {"sm_86", 99},   {"sm_87", 163},
      {"sm_89", 99},   {"sm_90", 227}, {"sm_100", 227}, {"sm_103", 227},
      {"sm_110", 227}, {"sm_120", 99}, {"sm_121", 99}};
  return kibibytes.contains(arch) ? kibibytes.at(arch) << 10 : 0;
}

bool IsOutOfReach(const std::string& said) {
  return boost::contains(said, "Unable to contact slurm controller") ||
         boost::contains(said, "Socket timed out");
}

// Slurm's refusals do not say which part of the request is at fault.
std::string AdviceOn(const std::string& said, const GpuType& type) {
  if (boost::contains(said, "Memory specification"))
    return R"( Lower slurm.memory. If the nodes have no RealMemory, set it to "default".)";
  if (!boost::contains(said, "gres") && !boost::contains(said, "node configuration")) return "";
  return fmt::format(R"( It asked for --gres={}. If `sinfo -o %G` shows no such type, set )"
                     R"(slurm.gpus.{}.gres = "gpu:1", with a `partition` or a `constraint`.)",
                     type.gres, type.name);
}

// Builds and launch shapes were made for the config's word.
void CheckDevice(const v1::Device& found, const GpuType& type, const v1::Device& cpu) {
  const auto check = [&](std::string_view key, const auto& expected, const auto& actual) {
    if (expected == actual) return;
    throw NodeLost(true, fmt::format("slurm.gpus.{}.{} is {}, but the GPU on {} has {}.", type.name,
                                     key, expected, found.node(), actual));
  };
  if (type.arch == "cpu") {
    if (found.model() == cpu.model()) return;
    throw NodeLost(true, fmt::format("Builds are for the daemon's {}, but {} has a {}.",
                                     cpu.model(), found.node(), found.model()));
  }
  check("arch", type.arch, found.arch());
  if (!type.model.empty()) check("model", type.model, found.model());
  if (type.sms != 0) check("sms", type.sms, found.sms());
}

}  // namespace

v1::Device NominalDevice(const GpuType& type, const v1::Device& cpu) {
  const bool is_cpu = type.arch == "cpu";
  v1::Device device;
  device.set_model(type.model.empty() ? type.name : type.model);
  device.set_arch(type.arch);
  device.set_sms(is_cpu ? cpu.sms() : type.sms);
  device.set_shared_bytes(is_cpu ? cpu.shared_bytes() : SharedBytesOf(type.arch));
  return device;
}

Broker::Broker(SlurmOptions options, const HostOptions& host, v1::Device cpu, Seconds foreign_wait)
    : options_(std::move(options)), cpu_(std::move(cpu)) {
  open_.set_foreign_wait_seconds(foreign_wait.count());
  if (!host.sandbox) return;
  wire::OpenNode::Sandbox& sandbox = *open_.mutable_sandbox();
  for (const std::filesystem::path& path : host.sandbox->dependencies)
    sandbox.add_dependencies(path);
  for (const std::filesystem::path& path : host.sandbox->secrets) sandbox.add_secrets(path);
  for (const std::string& name : host.sandbox->environment) sandbox.add_environment(name);
  // The init process names the cause, and the kernel would not.
  sandbox.set_memory_bytes(
      std::min(host.sandbox->memory_bytes, options_.memory_bytes.value_or(UINT64_MAX) / 10 * 9));
  sandbox.set_processes(host.sandbox->processes);
  sandbox.set_disk_bytes(host.sandbox->disk_bytes);
}

std::unique_ptr<Allocation> Broker::Obtain(const GpuType& type, const Report& report,
                                           const std::stop_token& stop) {
  bool avoids_nodes = true;
  for (int failures = 0;;) {
    const Nodes excluded = Excluded(avoids_nodes);
    auto job = std::make_unique<Job>(options_, type, excluded);
    std::string node;
    try {
      const Queued queued = Queue(*job, avoids_nodes, report, stop);
      if (queued == Queued::kOnlyAvoidedNodesFit) {
        avoids_nodes = false;
        continue;
      }
      if (queued == Queued::kStarted) {
        node = job->node();
        report(fmt::format("Slurm job {}, which is starting on {}", job->id(), node));
        return Open(std::move(job), type, stop);
      }
      const std::string said = job->Said();
      node = job->Blamed();
      if (IsOutOfReach(said)) {
        report("Slurm's controller, which does not answer");
        Sleep(std::chrono::ceil<seconds>(options_.node_timeout), stop);
      }
      if (IsOutOfReach(said) || !boost::contains(said, "Unable to allocate resources"))
        throw NodeLost(false, "Its Slurm job did not start: " + said);
      if (excluded == Excluded(false))
        throw Error(Code::kInternal, "Slurm refuses the job: {}{}", said, AdviceOn(said, type));
      avoids_nodes = false;
    } catch (const NodeLost& lost) {
      Avoid(node, lost);
      if (++failures > options_.retries || stop.stop_requested()) throw;
    }
  }
}

Broker::Queued Broker::Queue(Job& job, bool avoids_nodes, const Report& report,
                             const std::stop_token& stop) {
  report("Slurm");
  Seconds pause = kFirstLook;
  auto looked = Clock::now();
  while (job.Pump(kFirstLook, stop)) {
    if (stop.stop_requested()) throw Error(Code::kCancelled, "Cancelled.");
    if (job.Started()) return Queued::kStarted;
    if (job.id().empty() || Clock::now() - looked < pause) continue;
    const std::string reason = job.Reason();
    const bool fits_nowhere = reason == "BadConstraints" || reason.starts_with("ReqNodeNotAvail");
    if (fits_nowhere && job.excluded() != Excluded(false)) return Queued::kOnlyAvoidedNodesFit;
    job.Exclude(Excluded(avoids_nodes));
    report(fmt::format("Slurm job {}{}", job.id(), reason.empty() ? "" : " (" + reason + ")"));
    looked = Clock::now();
    pause = std::min(2 * pause, kRarestLook);
  }
  return Queued::kSrunEnded;
}

std::unique_ptr<Allocation> Broker::Open(std::unique_ptr<Job> job, const GpuType& type,
                                         const std::stop_token& stop) {
  if (job->version() != build_) {
    throw NodeLost(
        true, fmt::format("{} has gpubench {}, and the daemon {}. Install the same build on both.",
                          job->node(), job->version(), build_));
  }
  auto allocation = std::make_unique<Allocation>(std::move(job), options_.node_timeout);
  wire::OpenNode open = open_;
  open.set_cpu(type.arch == "cpu");
  allocation->Open(open, stop);
  const v1::Device& device = allocation->device();
  CheckDevice(device, type, cpu_);
  spdlog::info("job={} node={} has {:?} {}, with {} multiprocessors", allocation->job().id(),
               device.node(), device.model(), device.uuid(), device.sms());
  return allocation;
}

void Broker::Avoid(const std::string& node, const NodeLost& cause) {
  spdlog::warn("An allocation is lost: {:?}", cause.what());
  if (node.empty()) return;
  const MutexLock lock(mutex_);
  Clock::time_point& until = avoided_until_[node];
  until = std::max(until, Clock::now() + (cause.is_broken() ? kAvoidBroken : kAvoidLost));
}

Nodes Broker::Excluded(bool avoids_nodes) {
  const MutexLock lock(mutex_);
  Nodes nodes(options_.exclude.begin(), options_.exclude.end());
  for (const auto& [node, until] : avoided_until_) {
    if (avoids_nodes && Clock::now() < until) nodes.insert(node);
  }
  return nodes;
}

}  // namespace gpubench::pool
