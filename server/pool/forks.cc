#include "server/pool/forks.h"

#include <absl/cleanup/cleanup.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <list>

#include "server/pool/worker.h"

namespace gpubench::pool {
namespace {

// Each holds some hundred megabytes.
constexpr std::size_t kMostParents = 4;
constexpr Seconds kParentsImportPatience(300);
constexpr std::chrono::milliseconds kForkPatience(20'000);
constexpr std::chrono::milliseconds kForever(-1);

// Empty if the pipe closes first, or stays silent.
std::optional<int> ReadNumber(const Fd& pipe, std::chrono::milliseconds patience) {
  pollfd readable{pipe.get(), POLLIN, 0};
  int ready = 0;
  while ((ready = ::poll(&readable, 1, static_cast<int>(patience.count()))) < 0 && errno == EINTR) {
  }
  int number = 0;
  const bool is_read = ready > 0 && ::read(pipe.get(), &number, sizeof number) == sizeof number;
  return is_read ? std::optional(number) : std::nullopt;
}

bool SendWithDescriptors(const Fd& socket, std::string text,
                         const std::array<int, 4>& descriptors) {
  iovec data{text.data(), text.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptors)> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  cmsghdr& rights = *CMSG_FIRSTHDR(&message);
  rights = {
      .cmsg_len = CMSG_LEN(sizeof descriptors), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(&rights), descriptors.data(), sizeof descriptors);
  return ::sendmsg(socket.get(), &message, MSG_NOSIGNAL) == std::ssize(text);
}

// Thread-safe.
class Parent {
 public:
  explicit Parent(wire::PythonRequest request) : request_(std::move(request)) {}

  const wire::PythonRequest& request() const { return request_; }

  // Starts it at the first call. False if it cannot import its framework.
  bool Start(const Launcher& plain, const Grant& grant) {
    {
      const MutexLock lock(mutex_);
      if (!changed_.wait(mutex_, grant.stop,
                         [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return !is_starting_; }))
        return false;
      if (worker_) return worker_->usable();
      is_starting_ = true;
    }
    std::unique_ptr<Worker> started;
    const absl::Cleanup finish = [&] {
      const MutexLock lock(mutex_);
      worker_ = std::move(started);
      is_starting_ = false;
      changed_.notify_all();
    };
    started = std::make_unique<Worker>(plain(grant));
    Call call{.patience = kParentsImportPatience};
    *call.request.mutable_python() = request_;
    return started->Ask(std::move(call), grant.stop).ok();
  }

  // The id of the new process group; empty if there is none. It closes `ends`.
  std::optional<pid_t> Fork(const std::filesystem::path& folder, std::array<Fd, 4> ends,
                            const Fd& status) {
    const MutexLock lock(mutex_);
    const bool is_sent =
        SendWithDescriptors(worker_->process().requests, folder,
                            {ends[0].get(), ends[1].get(), ends[2].get(), ends[3].get()});
    for (Fd& end : ends) end.Close();
    return is_sent ? ReadNumber(status, kForkPatience) : std::nullopt;
  }

 private:
  const wire::PythonRequest request_;
  Mutex mutex_;
  std::condition_variable_any changed_;
  bool is_starting_ ABSL_GUARDED_BY(mutex_) = false;
  std::unique_ptr<Worker> worker_ ABSL_GUARDED_BY(mutex_);
};

class ForkedProcess final : public Process {
 public:
  ForkedProcess(std::shared_ptr<Parent> parent, const std::filesystem::path& scratch)
      : parent_(std::move(parent)), folder_(scratch) {
    auto [own_end, in] = SocketPair();
    Pipe out;
    Pipe err;
    Pipe status;
    requests = std::move(own_end);
    replies = std::move(out.read);
    printed = std::move(err.read);
    status_ = std::move(status.read);
    group_ = parent_->Fork(
        folder_.path(),
        {std::move(in), std::move(out.write), std::move(err.write), std::move(status.write)},
        status_);
  }
  ForkedProcess(const ForkedProcess&) = delete;
  ForkedProcess& operator=(const ForkedProcess&) = delete;
  ~ForkedProcess() override { End(); }

  bool has_started() const { return group_.has_value(); }

 private:
  // Once the supervisor has reported, its id may be someone else's.
  void Pause(bool paused) override {
    pollfd reported{status_.get(), POLLIN, 0};
    if (group_ && ::poll(&reported, 1, 0) == 0) ::kill(-*group_, paused ? SIGSTOP : SIGCONT);
  }

  Exit Stop() override {
    requests.Close();
    if (!group_) return exit_;
    Pause(false);
    const std::optional<int> status = ReadNumber(status_, kForever);
    // Without a status, the supervisor has been killed, and has left the others.
    if (!status) ::kill(-*group_, SIGKILL);
    group_.reset();
    if (status)
      exit_ = WIFSIGNALED(*status) ? Exit{.signal = WTERMSIG(*status)}
                                   : Exit{.code = WEXITSTATUS(*status)};
    return exit_;
  }

  // Its end would be that of all its forks.
  const std::shared_ptr<Parent> parent_;
  const TempDir folder_;
  Fd status_;
  std::optional<pid_t> group_;
  Exit exit_{.signal = SIGKILL};
};

// Thread-safe.
class Forks {
 public:
  Forks(Launcher plain, std::filesystem::path scratch)
      : plain_(std::move(plain)), scratch_(std::move(scratch)) {}

  std::unique_ptr<Process> Launch(const Grant& grant) {
    // The second try is for a parent that has died, or whose packages have changed.
    for (int tries = 0; grant.python != nullptr && grant.python->may_fork() && tries < 2; ++tries) {
      const std::shared_ptr<Parent> parent = ParentFor(*grant.python);
      const bool has_imported = parent->Start(plain_, grant);
      if (has_imported) {
        auto fork = std::make_unique<ForkedProcess>(parent, scratch_);
        if (fork->has_started()) return fork;
      }
      const MutexLock lock(mutex_);
      parents_.remove(parent);
      if (!has_imported) break;
    }
    // This one also says what is wrong with the interpreter, if anything is.
    return plain_(grant);
  }

 private:
  std::shared_ptr<Parent> ParentFor(const wire::PythonRequest& worker) {
    wire::PythonRequest request;
    request.set_role(wire::PythonRequest::ROLE_FORK_PARENT);
    request.set_interpreter(worker.interpreter());
    request.set_framework(worker.framework());
    *request.mutable_environment() = worker.environment();
    request.set_device(worker.device());
    // Each user and project has one of their own.
    request.set_cache(worker.cache());
    const MutexLock lock(mutex_);
    const auto known =
        std::ranges::find(parents_, request.SerializeAsString(),
                          [](const auto& parent) { return parent->request().SerializeAsString(); });
    if (known == parents_.end()) {
      parents_.push_front(std::make_shared<Parent>(std::move(request)));
    } else {
      parents_.splice(parents_.begin(), parents_, known);
    }
    if (parents_.size() > kMostParents) parents_.pop_back();
    return parents_.front();
  }

  const Launcher plain_;
  const std::filesystem::path scratch_;
  Mutex mutex_;
  // The one that was used last comes first.
  std::list<std::shared_ptr<Parent>> parents_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

Launcher WithForks(Launcher plain, std::filesystem::path scratch) {
  return std::bind_front(&Forks::Launch,
                         std::make_shared<Forks>(std::move(plain), std::move(scratch)));
}

}  // namespace gpubench::pool
