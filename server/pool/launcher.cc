#include "server/pool/launcher.h"

#include <sys/socket.h>

#include <csignal>

#include "proto/common/error.h"

namespace gpubench::pool {
namespace {

class PlainProcess final : public Process {
 public:
  PlainProcess(const std::filesystem::path& worker, const std::filesystem::path& scratch,
               std::vector<std::string> environment)
      : folder_(scratch) {
    environment.push_back("TMPDIR=" + folder_.path().string());
    // A socket, since a parent of forks is sent descriptors on it.
    auto [own_end, in] = SocketPair();
    Pipe out;
    Pipe err;
    child_.emplace(Command{.argv = {worker},
                           .directory = folder_.path(),
                           .environment = std::move(environment),
                           .in = in.get(),
                           .out = out.write.get(),
                           .err = err.write.get(),
                           .group = Command::Group::kOwn});
    requests = std::move(own_end);
    replies = std::move(out.read);
    printed = std::move(err.read);
  }
  PlainProcess(const PlainProcess&) = delete;
  PlainProcess& operator=(const PlainProcess&) = delete;
  ~PlainProcess() override { End(); }

 private:
  void Pause(bool paused) override { child_->Signal(paused ? SIGSTOP : SIGCONT); }

  // The child is the worker's supervisor, which ends once it has killed all that the worker
  // started, unless it is killed itself.
  Exit Stop() override {
    requests.Close();
    child_->Signal(SIGCONT);
    return child_->WaitAndKillGroup();
  }

  TempDir folder_;
  std::optional<Child> child_;
};

}  // namespace

Grant GrantFor(const wire::Request& request, std::stop_token stop) {
  if (request.has_python())
    return {{}, request.python().cache(), &request.python(), std::move(stop)};
  return {.folder = request.has_examine() ? request.examine().python().cache()
                                          : request.command().folder()};
}

std::array<Fd, 2> SocketPair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw SystemError("Cannot create a socket");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::unique_ptr<Process> StartPlain(const std::filesystem::path& worker,
                                    const std::filesystem::path& scratch,
                                    std::vector<std::string> environment) {
  return std::make_unique<PlainProcess>(worker, scratch, std::move(environment));
}

Launcher PlainLauncher(const std::filesystem::path& worker, const std::filesystem::path& scratch) {
  return [=](const Grant& grant) {
    return grant.gpu ? StartPlain(worker, scratch)
                     : StartPlain(worker, scratch, {"CUDA_VISIBLE_DEVICES="});
  };
}

}  // namespace gpubench::pool
