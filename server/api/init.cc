#include "server/api/init.h"

#include <sstream>

#include "proto/common/login.h"
#include "server/admin/tokens.h"
#include "server/api/listeners.h"
#include "server/api/lock.h"
#include "server/records/data_folder.h"
#include "server/suite/field.h"

namespace gpubench::api {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTemplate =
    R"(# The commented values are the defaults, or examples where there is none.

listen = "{listen}"
# How others reach that, for login lines.
address = "{address}"
# The dashboard, and Prometheus metrics at /metrics.
web = "{web}"

[tls]
certificate = {certificate}
key = {key}

[environments]
# Python interpreters, by the names that a suite's `environment` may give. The sandbox shows them.
# default = "/usr/bin/python3"

[sandbox]
# What users' builds and kernels may read, besides /usr and the CUDA Toolkit.
# dependencies = ["/opt/cutlass", "/opt/nvbench"]
# The daemon's environment variables that they get, besides PATH and LD_LIBRARY_PATH.
# environment = ["CPATH"]

[limits]
# Of each build and each worker.
# memory = "{memory}MiB"
# processes = {processes}
# disk = "{disk}GiB"
# run_time = "{run_time:g}h"
# How long a run waits for a GPU that a foreign process holds.
# foreign_wait = "{foreign_wait:g}s"
# queue = {queue}
# queue_per_user = {queue_per_user}

[retention]
# Without this, runs are kept for ever. Pinned ones always are.
# runs = "365d"
# builds = "{builds:g}d"
)";

std::string Quoted(const fs::path& path) {
  std::ostringstream text;
  text << toml::value(path.string());
  return text.str();
}

std::string ConfigText(const Address& listen, const Address& address, const Address& web,
                       const fs::path& tls) {
  const config::DaemonConfig usual;
  using fmt::arg;
  return fmt::format(
      fmt::runtime(kTemplate), arg("listen", listen.text()), arg("web", web.text()),
      arg("address", address.text()), arg("certificate", Quoted(tls / "certificate.pem")),
      arg("key", Quoted(tls / "key.pem")), arg("memory", usual.sandbox.memory_bytes >> 20),
      arg("processes", usual.sandbox.processes), arg("disk", usual.sandbox.disk_bytes >> 30),
      arg("run_time", usual.limits.run_time / std::chrono::hours(1)),
      arg("foreign_wait", usual.limits.foreign_wait.count()), arg("queue", usual.limits.queue),
      arg("queue_per_user", usual.limits.queue_per_user),
      arg("builds", usual.retention.builds / std::chrono::days(1)));
}

}  // namespace

std::string Init(const InitOptions& options) {
  const fs::path data = fs::absolute(options.data);
  const fs::path config = options.config.empty() ? data / kConfigFile : options.config;
  const Address listen = ParseAddress(options.listen.empty() ? "0.0.0.0:7420" : options.listen);
  const Address address =
      options.address.empty() ? listen.FromOutside() : ParseAddress(options.address);
  const Address web = options.web.empty()
                          ? Address{listen.host, static_cast<std::uint16_t>(listen.port + 1)}
                          : ParseAddress(options.web);
  if (listen.port == 0 || address.port == 0)
    throw Invalid("A login line needs a port that stays. Choose another than 0.");
  if (fs::exists(config)) {
    throw Invalid(
        "{} exists already. For another admin's token, start the daemon and run `gpubench admin "
        "token create NAME --role admin --server unix:{}`.",
        config.string(), (data / "gpubench.sock").string());
  }
  const DataLock lock(data);
  PrivateFile file(config);
  const config::Tls tls{data / "tls/certificate.pem", data / "tls/key.pem"};
  // Logins know the key, so one that is there stays.
  if (!fs::exists(tls.key)) {
    const Identity identity = MakeIdentity(
        {address.host, Address{"[::]"}.FromOutside().host, "localhost", "127.0.0.1", "::1"});
    fs::create_directory(data / "tls");
    PrivateFile(tls.certificate).Append(identity.certificate).Commit();
    PrivateFile(tls.key).Append(identity.key).Commit();
  }
  const Listeners listeners = ListenersOf({.listen = address.text(), .tls = tls}, data);

  storage::Database db(data / records::kDatabaseFile);
  v1::CreateTokenRequest request;
  // A restored database has tokens already.
  const int earlier = admin::ListTokens(db).tokens_size();
  request.set_name(earlier == 0 ? "admin" : fmt::format("admin-{}", earlier + 1));
  request.set_role(v1::ROLE_ADMIN);
  v1::CreateTokenResponse created =
      admin::CreateToken(db, access::Caller::Operator("init"), request);
  listeners.Complete(created);
  file.Append(ConfigText(listen, address, web, options.config.empty() ? "tls" : data / "tls"))
      .Commit();
  return LoginLine(created);
}

}  // namespace gpubench::api
