#include <fmt/format.h>

#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/rpc/connection.h"
#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/quantity.h"

namespace gpubench::client {
namespace {

Flag DeviceArgument(std::string& id) { return RequiredArgument("DEVICE", "cuda:N or cpu", id); }

Subcommand DrainCommand() {
  const auto request = std::make_shared<v1::DrainDeviceRequest>();
  const auto execute = [request](const std::string& server) {
    const std::int64_t run = Connection(server).Call(&Stub::DrainDevice, *request).run_id();
    Print(fmt::format(
        "{0} is drained{1}. `gpubench admin resume {0}` puts it back.\n", request->device(),
        run == 0 ? "" : fmt::format(", once run {} has finished its group there", run)));
    return ExitCode::kDone;
  };
  return {.name = "drain",
          .summary = "Give a device no further work",
          .examples = {"gpubench admin drain cuda:3 --reason 'ECC errors'"},
          .groups = {{"Options",
                      {DeviceArgument(*request->mutable_device()),
                       TextFlag("--reason", "TEXT", "For status to show",
                                *request->mutable_reason())}}},
          .execute = execute};
}

Subcommand ResumeCommand() {
  const auto request = std::make_shared<v1::ResumeDeviceRequest>();
  const auto execute = [request](const std::string& server) {
    Connection(server).Call(&Stub::ResumeDevice, *request);
    Print(fmt::format("{} is back in service.\n", request->device()));
    return ExitCode::kDone;
  };
  return {.name = "resume",
          .summary = "Put a drained or failed device back",
          .examples = {"gpubench admin resume cuda:3"},
          .groups = {{"Options", {DeviceArgument(*request->mutable_device())}}},
          .execute = execute};
}

ExitCode Backup(const std::string& server, const std::filesystem::path& path) {
  std::optional<PrivateFile> file;
  std::size_t bytes = 0;
  const auto afresh = [&] {
    file.emplace(path);
    bytes = 0;
    return v1::ReadBackupRequest();
  };
  Connection(server).Stream(&Stub::ReadBackup, afresh, [&](const v1::ReadBackupResponse& piece) {
    file->Append(piece.data());
    bytes += piece.data().size();
  });
  file->Commit();
  Print(Paragraph(fmt::format("Wrote {} to {}.", Quantity(bytes, "B"), path.string()), {}));
  return ExitCode::kDone;
}

Subcommand BackupCommand() {
  const auto path = std::make_shared<std::filesystem::path>();
  const auto set = [path](const std::string& text) {
    *path = std::filesystem::weakly_canonical(WritablePath(text));
    // It is replaced as a whole, which would do harm to a device or to a live database.
    if (std::filesystem::exists(*path) && (!std::filesystem::is_regular_file(*path) ||
                                           std::filesystem::exists(path->string() + "-wal")))
      throw Invalid("{} is no plain file, or is a database in use. Name another.", text);
  };
  return {
      .name = "backup",
      .summary = "Copy the daemon's database to this machine, while it goes on working",
      .examples = {"gpubench admin backup gpubench-2027-01-31.db"},
      .groups = {{"Options",
                  {{.names = "FILE", .help = "Where to write it", .set = set, .required = true}}}},
      .execute = [path](const std::string& server) { return Backup(server, *path); }};
}

ExitCode Prune(const std::string& server, const v1::PruneRequest& request) {
  v1::PruneResponse pruned;
  // With no deadline, since years of runs take a while.
  Connection(server).Retry([&](Stub& stub, grpc::ClientContext& context) {
    return stub.Prune(&context, request, &pruned);
  });
  Print(fmt::format("{} {}, {} and {}.\n", request.dry_run() ? "This would delete" : "Deleted",
                    Count(pruned.runs(), "run"), Count(pruned.files(), "source file"),
                    Count(pruned.builds(), "build")));
  if (pruned.spared_runs() > 0)
    Print(fmt::format("Spared as baselines: {}.\n", Count(pruned.spared_runs(), "old run")));
  return ExitCode::kDone;
}

Subcommand PruneCommand() {
  const auto request = std::make_shared<v1::PruneRequest>();
  const Flag runs = {
      "--runs", "AGE", "Delete runs older than this (default: the config's, or none)",
      [request](const std::string& age) { *request->mutable_runs() = ParseAgeFlag(age); }};
  const Flag builds = {
      "--builds", "AGE", "Delete builds unused for this long (default: the config's, or 30d)",
      [request](const std::string& age) { *request->mutable_builds() = ParseAgeFlag(age); }};
  const Flag dry_run = {"--dry-run", "", "Only count",
                        [request](const std::string&) { request->set_dry_run(true); }};
  return {.name = "prune",
          .summary = "Delete old runs but pinned ones, the sources that no run has, and old builds",
          .examples = {"gpubench admin prune", "gpubench admin prune --runs 180d --dry-run"},
          .groups = {{"Options", {runs, builds, dry_run}}},
          .execute = [request](const std::string& server) { return Prune(server, *request); }};
}

}  // namespace

Subcommand AdminCommand() {
  return {.name = "admin",
          .summary = "Manage a shared daemon's tokens, devices and database",
          .examples = {"gpubench admin token create ada --role run", "gpubench admin drain cuda:3"},
          .children = {TokenCommand(), DrainCommand(), ResumeCommand(), BackupCommand(),
                       PruneCommand()}};
}

}  // namespace gpubench::client
