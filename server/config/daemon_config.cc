#include "server/config/daemon_config.h"

#include <unistd.h>

#include <cmath>
#include <set>

#include "proto/common/file.h"
#include "proto/common/text.h"
#include "server/suite/arch.h"
#include "server/suite/field.h"

namespace gpubench::config {
namespace {

namespace fs = std::filesystem;
using suite::Field;

std::uint64_t Whole(const Field& field, double least, double most) {
  const double number = field.Number();
  if (number < least || number > most || number != std::floor(number))
    throw field.Wrong("expected a whole number from {} to {}.", least, most);
  return static_cast<std::uint64_t>(number);
}

std::uint64_t Bytes(const Field& field, std::uint64_t least_mebibytes) {
  if (!field.node().is_string()) throw field.Wrong(R"(expected a size in quotes, such as "8GiB".)");
  const std::uint64_t bytes = suite::At(field.place(), [&] { return ParseBytes(field.String()); });
  if (bytes >> 20 < least_mebibytes) throw field.Wrong("expected {}MiB or more.", least_mebibytes);
  return bytes;
}

Seconds Age(const Field& field) {
  if (!field.node().is_string()) throw field.Wrong(R"(expected an age in quotes, such as "90d".)");
  return suite::At(field.place(), [&] { return ParseAge(field.String()); });
}

Seconds AtLeast(const Field& field, double least) {
  const Seconds time = field.Duration();
  if (time.count() < least) throw field.Wrong("expected {}s or more.", least);
  return time;
}

fs::path Path(const Field& field, const fs::path& folder) {
  if (field.String().empty()) throw field.Wrong("the path is empty.");
  return (folder / field.String()).lexically_normal();
}

Tls ReadTls(const Field& table, const fs::path& folder) {
  table.Allow({"certificate", "key", "pin"});
  Tls tls{Path(table.Require("certificate"), folder), Path(table.Require("key"), folder)};
  if (const auto pin = table.Find("pin")) tls.pin = pin->Bool();
  return tls;
}

void ReadSandbox(const Field& table, const fs::path& folder, pool::SandboxOptions& sandbox) {
  table.Allow({"dependencies", "environment"});
  if (const auto paths = table.Find("dependencies")) {
    for (const Field& path : paths->Items()) sandbox.dependencies.push_back(Path(path, folder));
  }
  if (const auto names = table.Find("environment")) {
    for (const Field& name : names->Items()) {
      if (sandbox.environment.emplace_back(name.String()).find('=') != std::string::npos)
        throw name.Wrong("give only the name, and set its value in the daemon's own environment.");
    }
  }
}

void ReadLimits(const Field& table, DaemonConfig& config) {
  table.Allow({"memory", "processes", "disk", "run_time", "foreign_wait", "queue", "queue_per_user",
               "disk_reserve", "upload_stall"});
  if (const auto field = table.Find("memory")) config.sandbox.memory_bytes = Bytes(*field, 64);
  if (const auto field = table.Find("processes")) config.sandbox.processes = Whole(*field, 16, 1e6);
  if (const auto field = table.Find("disk")) config.sandbox.disk_bytes = Bytes(*field, 8);
  Limits& limits = config.limits;
  if (const auto field = table.Find("run_time")) limits.run_time = field->Duration();
  if (const auto field = table.Find("foreign_wait")) limits.foreign_wait = field->Duration();
  if (const auto field = table.Find("upload_stall")) limits.upload_stall = field->Duration();
  if (const auto field = table.Find("queue")) limits.queue = Whole(*field, 1, 1000);
  if (const auto field = table.Find("queue_per_user"))
    limits.queue_per_user = Whole(*field, 1, 1000);
  if (const auto field = table.Find("disk_reserve")) limits.disk_reserve = Bytes(*field, 0);
}

void ReadRetention(const Field& table, Retention& retention) {
  table.Allow({"runs", "builds"});
  if (const auto field = table.Find("runs")) retention.runs = Age(*field);
  if (const auto field = table.Find("builds")) retention.builds = Age(*field);
}

pool::GpuType ReadGpuType(const std::string& name, const Field& table, const Field& slurm) {
  table.Allow({"arch", "model", "sms", "gres", "partition", "constraint"});
  if (name.empty() || name.find_first_of(":,= \t") != std::string::npos)
    throw table.Wrong("give the type alone: h100, where sinfo shows gpu:h100:8.");
  const Field arch = table.Require("arch");
  pool::GpuType type{.name = name, .arch = arch.String()};
  if (type.arch != "cpu") {
    const int number = suite::At(arch.place(), [&] { return suite::ParseArch(type.arch).number; });
    type.arch = fmt::format("sm_{}", number);
  }
  if (const auto field = table.Find("model")) type.model = field->String();
  if (const auto field = table.Find("sms")) type.sms = Whole(*field, 1, 1e4);
  const auto gres = table.Find("gres");
  type.gres = gres ? gres->String() : fmt::format("gpu:{}:1", name);
  if (const auto field = table.Find("constraint")) type.constraint = field->String();
  const auto partition = table.Find("partition");
  type.partition = (partition ? *partition : slurm.Require("partition")).String();
  return type;
}

std::string ReadSrunOption(const Field& field) {
  static const std::set<std::string> kOwn = {
      "account", "chdir",     "cpus-per-task", "error", "exclude", "gres",
      "input",   "job-name",  "label",         "mem",   "nodes",   "ntasks",
      "output",  "partition", "pty",           "qos",   "quiet",   "time"};
  std::string option = field.String();
  if (!option.starts_with("--"))
    throw field.Wrong(R"(write each long option with its value, as in "--constraint=pcie".)");
  if (kOwn.contains(option.substr(2, option.find('=') - 2)))
    throw field.Wrong("{} is the daemon's to set. If [slurm] has a key for it, use that.", option);
  return option;
}

pool::SlurmOptions ReadSlurm(const Field& table, const fs::path& folder) {
  table.Allow({"partition", "account", "qos", "time_limit", "allocations", "retries",
               "node_timeout", "linger", "cpus", "memory", "exclude", "options", "prefix", "gpus"});
  pool::SlurmOptions slurm;
  if (const auto field = table.Find("account")) slurm.account = field->String();
  if (const auto field = table.Find("qos")) slurm.qos = field->String();
  if (const auto field = table.Find("time_limit")) slurm.time_limit = AtLeast(*field, 60);
  if (const auto field = table.Find("allocations")) slurm.allocations = Whole(*field, 1, 64);
  if (const auto field = table.Find("retries"))
    slurm.retries = static_cast<int>(Whole(*field, 0, 100));
  if (const auto field = table.Find("node_timeout")) slurm.node_timeout = AtLeast(*field, 2);
  if (const auto field = table.Find("prefix")) slurm.prefix = Path(*field, folder);
  if (const auto field = table.Find("linger")) slurm.linger = AtLeast(*field, 1);
  if (const auto field = table.Find("cpus")) slurm.cpus = Whole(*field, 1, 4096);
  if (const auto field = table.Find("memory")) {
    const bool is_default = field->node().is_string() && field->String() == "default";
    slurm.memory_bytes = is_default ? std::nullopt : std::optional(Bytes(*field, 256));
  }
  if (const auto nodes = table.Find("exclude")) {
    for (const Field& node : nodes->Items()) slurm.exclude.push_back(node.String());
  }
  if (const auto options = table.Find("options")) {
    for (const Field& option : options->Items()) slurm.options.push_back(ReadSrunOption(option));
  }
  const Field gpus = table.Require("gpus");
  std::set<std::string> models;
  for (const auto& [name, field] : gpus.Entries()) {
    const pool::GpuType& type = slurm.gpus.emplace_back(ReadGpuType(name, field, table));
    for (const std::string& word : std::set{Lower(name), Lower(type.model)}) {
      if (!word.empty() && !models.insert(word).second)
        throw field.Wrong(R"(another type is also known as "{}".)", word);
    }
  }
  if (slurm.gpus.empty()) throw gpus.Wrong(R"(name a type, as in h100 = {{ arch = "sm_90" }}.)");
  return slurm;
}

}  // namespace

std::uint64_t DefaultMemoryLimit() {
  return ::sysconf(_SC_PHYS_PAGES) / 2 * ::sysconf(_SC_PAGESIZE);
}

DaemonConfig ReadDaemonConfig(const fs::path& file) {
  const std::string file_name = file;
  const toml::table document = suite::ParseToml(ReadFile(file), file_name);
  const suite::Origin origin{file_name};
  const Field table(document, origin);
  const fs::path folder = fs::absolute(file).parent_path();
  table.Allow({"listen", "address", "web", "web_address", "build_jobs", "insecure_no_tls",
               "insecure_no_sandbox", "tls", "sandbox", "slurm", "environments", "limits",
               "retention"});
  DaemonConfig config;
  if (const auto field = table.Find("listen")) config.listen = field->String();
  if (const auto field = table.Find("address")) config.address = field->String();
  if (const auto field = table.Find("web")) config.web = field->String();
  if (const auto field = table.Find("web_address")) config.web_address = field->String();
  if (const auto field = table.Find("build_jobs")) config.build_jobs = Whole(*field, 1, 1024);
  if (const auto field = table.Find("insecure_no_tls")) config.insecure_no_tls = field->Bool();
  if (const auto field = table.Find("insecure_no_sandbox"))
    config.insecure_no_sandbox = field->Bool();
  if (const auto field = table.Find("tls")) config.tls = ReadTls(*field, folder);
  if (const auto field = table.Find("sandbox")) ReadSandbox(*field, folder, config.sandbox);
  if (const auto field = table.Find("slurm")) config.slurm = ReadSlurm(*field, folder);
  if (const auto field = table.Find("environments")) {
    for (const auto& [name, path] : field->Entries())
      config.environments[name] = Path(path, folder);
  }
  if (const auto field = table.Find("limits")) ReadLimits(*field, config);
  if (const auto field = table.Find("retention")) ReadRetention(*field, config.retention);
  return config;
}

}  // namespace gpubench::config
