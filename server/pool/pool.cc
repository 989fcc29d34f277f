#include "server/pool/pool.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/pool/slot_lease.h"
#include "server/pool/slurm/cluster.h"

namespace gpubench::pool {
namespace {

const v1::Device& CpuOf(const wire::DescribeReply& host) { return *host.devices().rbegin(); }

wire::DescribeReply Describe(Host& own, const HostOptions& options,
                             const std::optional<SlurmOptions>& slurm) {
  const wire::DescribeReply& host = own.description();
  wire::DescribeReply all = host;
  if (!slurm) return all;
  all.clear_devices();
  for (const v1::Device& slot : SlurmDevices(*slurm, CpuOf(host))) *all.add_devices() = slot;
  *all.add_devices() = CpuOf(host);
  all.clear_notices();
  // The nodes' drivers are not known here.
  all.clear_driver_cuda();
  if (host.no_cuda_compiler().empty()) return all;
  // A host without a GPU has not looked for a toolkit in the Python environments yet.
  wire::ToolkitSearch search;
  search.mutable_pythons()->Add(options.pythons.begin(), options.pythons.end());
  all.set_no_cuda_compiler(own.FindCompilers(search, {}).no_cuda_compiler());
  if (!all.no_cuda_compiler().empty()) all.add_notices(all.no_cuda_compiler());
  return all;
}

}  // namespace

Pool::Pool(const HostOptions& options, Seconds foreign_wait,
           const std::optional<SlurmOptions>& slurm)
    : host_(options),
      description_(Describe(host_, options, slurm)),
      builders_(host_.launcher()),
      dispatcher_({description().devices().begin(), description().devices().end()}, foreign_wait) {
  for (const v1::Device& device : description().devices())
    slots_.push_back({.device = device, .needs_probe = !TraitsOf(device).runs_on_host});
  if (slurm)
    cluster_ =
        std::make_unique<Cluster>(dispatcher_, *slurm, options, CpuOf(description_), foreign_wait);
}

Pool::~Pool() = default;

bool Pool::IsRented(const std::string& id) const {
  return cluster_ && IndexOf(id) < cluster_->size();
}

std::vector<v1::Device> Pool::Find(const std::string& name) const {
  const auto& all = description().devices();
  const std::string wanted = Lower(name.empty() ? all.at(0).model() : name);
  std::vector<v1::Device> exact;
  std::vector<v1::Device> partial;
  std::set<std::string> models;
  std::vector<std::string> listed;
  for (const v1::Device& device : all) {
    const std::string id = Lower(device.id());
    if (id == wanted) return {device};
    const bool is_its_type = IsRented(device.id()) && id.starts_with(wanted + ":");
    if (Lower(device.model()) == wanted || is_its_type) exact.push_back(device);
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
                fmt::join(listed, ", "), description().notices().empty() ? "" : " ",
                fmt::join(description().notices(), " "));
}

std::unique_ptr<Lease> Pool::Acquire(const LeaseRequest& request) {
  while (true) {
    const std::size_t index = dispatcher_.Take(request);
    if (IsRented(slots_[index].device.id())) return cluster_->LeaseOf(index, request);
    auto lease = std::make_unique<SlotLease>(*this, index, request);
    if (lease->Prepare(request)) return lease;
  }
}

void Pool::RetryFailedDevices(const std::vector<std::string>& device_ids) {
  const std::vector<v1::DeviceStatus> statuses = Status();
  const auto failed = [&](const std::string& id) {
    return statuses[IndexOf(id)].state() == v1::DEVICE_STATE_FAILED;
  };
  if (!std::ranges::all_of(device_ids, failed)) return;
  for (const std::string& id : device_ids) dispatcher_.SetFault(IndexOf(id), "");
}

void Pool::Forget(std::int64_t run_id) {
  for (const std::size_t index : dispatcher_.TakeKept(run_id)) {
    slots_[index].workers.clear();
    dispatcher_.Give(index, /*kept=*/false);
  }
  host_.EndCensus();
}

std::size_t Pool::IndexOf(const std::string& id) const {
  std::vector<std::string> ids;
  for (const v1::Device& device : description().devices()) {
    if (device.id() == id) return ids.size();
    ids.push_back(device.id());
  }
  throw Invalid("{}", UnknownName("device", id, "devices", ids));
}

const v1::Device& Pool::DeviceOf(const std::string& id) const { return slots_[IndexOf(id)].device; }

void Pool::Drain(const std::string& id, const std::string& reason) {
  dispatcher_.SetDrained(IndexOf(id), reason);
  Forget(0);
}

void Pool::Resume(const std::string& id) {
  dispatcher_.SetFault(IndexOf(id), "");
  dispatcher_.SetDrained(IndexOf(id), std::nullopt);
}

}  // namespace gpubench::pool
