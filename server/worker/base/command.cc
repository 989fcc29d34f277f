#include "server/worker/base/command.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/limits.h"
#include "proto/common/process.h"
#include "server/worker/base/visible.h"

namespace gpubench::worker {
namespace {

namespace fs = std::filesystem;

// In the request's folder, beside what the programs see.
constexpr const char* kWork = "work";
// The sources that `work` has. It is missing while a build goes on, and so after one that was
// killed, whose half-written files could look up to date.
constexpr const char* kSources = "sources";

void WriteSources(const wire::CommandRequest& request, const BlobReader& blobs) {
  const fs::path folder = request.folder();
  const fs::path work = folder / kWork;
  v1::Sources before;
  if (!fs::exists(folder / kSources) || !before.ParseFromString(ReadFile(folder / kSources)))
    fs::remove_all(work);
  fs::remove(folder / kSources);

  std::set<std::string> paths;
  for (const v1::File& file : request.files()) paths.insert(file.path());
  for (const v1::File& file : before.files()) {
    if (!paths.contains(file.path())) fs::remove_all(work / file.path());
  }
  for (const v1::File& file : request.files()) {
    const fs::path path = work / file.path();
    const std::string_view content = blobs(file.digest());
    if (fs::is_regular_file(fs::symlink_status(path)) && ReadFile(path) == content) continue;
    fs::remove_all(path);
    WriteFile(path, content);
    // Modes do not travel with a suite.
    if (content.starts_with("#!"))
      fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
  }
}

// Gives what went wrong, if anything did.
wire::CommandReply RunEach(const wire::CommandRequest& request, int out) {
  wire::CommandReply reply;
  Command command{.directory = fs::path(request.folder()) / kWork,
                  .environment = {request.environment().begin(), request.environment().end()},
                  .out = out,
                  .err = STDERR_FILENO};
  command.environment.push_back("CUDA_VISIBLE_DEVICES=" + OnlyVisible(request.device()));
  for (const wire::Argv& argv : request.commands()) {
    command.argv = {argv.words().begin(), argv.words().end()};
    try {
      const Exit exit = Child(command).Wait();
      if (exit.ok()) continue;
      reply.set_fault(
          fmt::format("`{}` ended with {}.", fmt::join(command.argv, " "), exit.Describe()));
      // A shell reports its child's signal as a code.
      reply.set_was_killed(exit.signal == SIGKILL || exit.code == 128 + SIGKILL);
    } catch (const Error& error) {
      reply.set_fault(error.what());
    }
    break;
  }
  return reply;
}

wire::CommandReply Build(const wire::CommandRequest& request, const BlobReader& blobs) {
  WriteSources(request, blobs);
  wire::CommandReply reply = RunEach(request, STDERR_FILENO);
  v1::Sources sources;
  *sources.mutable_files() = request.files();
  WriteFile(fs::path(request.folder()) / kSources, sources.SerializeAsString());
  return reply;
}

}  // namespace

wire::CommandReply RunCommands(const wire::CommandRequest& request, const BlobReader& blobs) {
  if (!request.files().empty()) return Build(request, blobs);
  const TempDir scratch;
  const bool to_stdout = request.result() == "-";
  const fs::path result =
      to_stdout ? scratch.path() / "stdout" : fs::path(request.folder()) / kWork / request.result();
  // An earlier run's must not pass for this one's.
  std::error_code absent;
  fs::remove(result, absent);
  const Fd out(to_stdout ? ::open(result.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1);

  if (to_stdout && !out) throw SystemError("Cannot write " + result.string());
  wire::CommandReply reply = RunEach(request, to_stdout ? out.get() : STDERR_FILENO);
  if (!reply.fault().empty()) return reply;
  if (!fs::is_regular_file(result)) {
    reply.set_fault(
        fmt::format("It wrote no {}. Make `result` the file that it writes, from the "
                    "suite's root.",
                    request.result()));
  } else if (fs::file_size(result) > kMaxResultBytes) {
    reply.set_fault("Its result has over 512 MiB. Split it into several variants.");
  } else {
    reply.set_result(ReadFile(result));
  }
  return reply;
}

}  // namespace gpubench::worker
