#include "server/pool/attached.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/common/error.h"

namespace gpubench::pool {
namespace {

class AttachedProcess final : public Process {
 public:
  explicit AttachedProcess(Fd socket) {
    replies = Fd(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
    requests = std::move(socket);
  }
  AttachedProcess(const AttachedProcess&) = delete;
  AttachedProcess& operator=(const AttachedProcess&) = delete;
  ~AttachedProcess() override { End(); }

 private:
  void Pause(bool /*paused*/) override {}

  // It hangs up in turn once it has freed the device.
  Exit Stop() override {
    constexpr int kPatienceMilliseconds = 5000;
    if (requests) {
      ::shutdown(requests.get(), SHUT_WR);
      pollfd hung_up{requests.get(), POLLRDHUP, 0};
      ::poll(&hung_up, 1, kPatienceMilliseconds);
    }
    requests.Close();
    replies.Close();
    return {.code = Exit::kUnknown};
  }
};

}  // namespace

std::unique_ptr<Process> Attach(const std::filesystem::path& socket) {
  sockaddr_un address{.sun_family = AF_UNIX};
  socket.string().copy(address.sun_path, sizeof address.sun_path - 1);
  Fd connection(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::connect(connection.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.uid != ::geteuid())
    throw Error(Code::kFailedPrecondition, "The process that was to run these cases has ended.");
  return std::make_unique<AttachedProcess>(std::move(connection));
}

}  // namespace gpubench::pool
