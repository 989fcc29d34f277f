#include "server/api/parts.h"

#include "proto/common/digest.h"
#include "proto/common/environment.h"
#include "proto/common/process.h"

namespace gpubench::api {
namespace {

config::Environments EnvironmentsOf(const config::DaemonConfig& config, bool is_shared) {
  config::Environments environments = config::FindEnvironments(config.environments);
  environments.takes_callers_tools = !is_shared;
  return environments;
}

pool::HostOptions HostOf(const config::DaemonConfig& config, const records::DataFolder& data,
                         const config::Environments& environments, bool is_shared) {
  pool::HostOptions host{.worker = InstallPrefix() / "bin/gpubench-worker",
                         .scratch = data.scratch(),
                         .pythons = environments.Pythons()};
  if (!is_shared || config.insecure_no_sandbox) return host;
  host.sandbox = config.sandbox;
  std::ranges::copy(environments.folders, std::back_inserter(host.sandbox->dependencies));
  host.sandbox->secrets = {data.path()};
  if (config.tls) host.sandbox->secrets.push_back(config.tls->key);
  return host;
}

std::optional<pool::SlurmOptions> SlurmOf(const config::DaemonConfig& config,
                                          const std::filesystem::path& data) {
  std::optional<pool::SlurmOptions> slurm = config.slurm;
  if (slurm) slurm->job_name = "gpubench-" + Digest(HostName() + data.string()).substr(0, 8);
  return slurm;
}

}  // namespace

Parts::Parts(const config::DaemonConfig& config, const std::filesystem::path& folder,
             bool is_shared)
    : environments(EnvironmentsOf(config, is_shared)),
      data(folder, config.limits.disk_reserve),
      db(folder / records::kDatabaseFile),
      sources(db, InstallPrefix() / "share/gpubench/kernels"),
      pool(HostOf(config, data, environments, is_shared), config.limits.foreign_wait,
           SlurmOf(config, folder)),
      builds({std::bind_front(&pool::Host::FindCompilers, &pool.host()),
              std::bind_front(&pool::Builders::Ask, &pool.builders())},
             folder, sources.reader(), config.build_jobs),
      facilities{builds, pool, meters, sources.reader(), data.scratch(), config.limits.run_time},
      registry(db, data, config.limits, meters,
               {.prepare = std::bind_front(&execution::Preparer::Prepare, &preparer),
                .prepare_rest = std::bind_front(&execution::Preparer::PrepareRest, &preparer),
                .execute = std::bind_front(execution::Execute, std::cref(facilities)),
                .has_device =
                    [this](const std::string& model) {
                      return std::ranges::count(pool.description().devices(), model,
                                                &v1::Device::model) > 0;
                    }}),
      intake{db, sources, data, config.limits.upload_stall},
      pruner(db, sources, builds, registry, config.retention) {}

}  // namespace gpubench::api
