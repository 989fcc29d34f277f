#include "server/pool/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "proto/common/error.h"
#include "proto/common/limits.h"
#include "proto/common/text.h"
#include "server/common/failure.h"
#include "server/common/frame.h"
#include "server/common/sleep.h"
#include "server/pool/replies.h"

namespace gpubench::pool {
namespace {

// The largest reply has a command's result.
constexpr std::size_t kMaxReplyBytes = kMaxResultBytes + (1 << 20);

}  // namespace

// Keeps the start and the end of a stream that may never end.
class Worker::Log {
 public:
  void ReadFrom(Fd& fd) {
    if (fd && !ReadSome(fd.get(), text_)) fd.Close();
    if (text_.size() <= 4 * kHalf) return;
    dropped_ += text_.size() - 2 * kHalf;
    text_.erase(kHalf, text_.size() - 2 * kHalf);
  }

  std::string Text() const {
    if (text_.size() <= 2 * kHalf && dropped_ == 0) return ValidUtf8(text_);
    return fmt::format("{}\n[{} bytes left out]\n{}", ValidUtf8(text_.substr(0, kHalf)),
                       dropped_ + text_.size() - 2 * kHalf,
                       ValidUtf8(text_.substr(text_.size() - kHalf)));
  }

 private:
  static constexpr std::size_t kHalf = kMaxLogBytes / 2 - 64;

  std::string text_;
  std::size_t dropped_ = 0;
};

std::string Outcome::Describe() const {
  if (end == End::kReplied) return reply.failure().message();
  const std::string printed = log.empty() ? "" : " It printed: " + Abridge(log, 1000);
  if (end == End::kTimedOut) return "The worker stopped answering." + printed;
  return fmt::format("The worker ended with {}.{}", exit.Describe(), printed);
}

Worker::Worker(std::unique_ptr<Process> process) : process_(std::move(process)) {
  for (const Fd* fd : {&process_->requests, &process_->replies, &process_->printed})
    ::fcntl(fd->get(), F_SETFL, O_NONBLOCK);
}

Outcome Worker::Ask(Call call, const std::stop_token& stop) {
  for (const std::string& digest : call.digests) {
    if (sent_.contains(digest)) continue;
    wire::Blob& blob = *call.request.add_blobs();
    blob.set_digest(digest);
    blob.set_content(call.read(digest));
    sent_.insert(digest);
  }
  Outcome outcome;
  Log log;
  usable_ = false;
  Exchange(call, stop, log, outcome);
  // One that has become Python has forgotten its blobs, and one that has failed to is of no use.
  const bool is_new = call.request.has_python();
  if (is_new) sent_.clear();
  is_fork_ |= outcome.reply.python().is_fork();
  usable_ = outcome.ok() || (outcome.end == Outcome::End::kReplied && !is_new &&
                             !IsFatal(outcome.reply.failure().kind()));
  if (!usable_) {
    outcome.exit = process_->End();
    // A shutdown signals all of the daemon's processes at once, and a worker may be gone before the
    // daemon has noticed. That is no crash of the code which it ran.
    if (outcome.exit.signal == SIGTERM) Sleep(std::chrono::seconds(2), stop);
    if (stop.stop_requested()) throw Error(Code::kCancelled, "Cancelled.");
  }
  log.ReadFrom(process_->printed);
  outcome.log = log.Text();
  return outcome;
}

void Worker::Exchange(const Call& call, const std::stop_token& stop, Log& log, Outcome& outcome) {
  const Fd wake(::eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(stop, [&] { ::eventfd_write(wake.get(), 1); });
  const std::string frame = Frame(call.request);
  std::string_view unsent = frame;
  std::string received;
  auto deadline = call.clock() + call.patience;
  outcome.end = Outcome::End::kDied;
  while (!stop.stop_requested()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - call.clock());
    std::array<pollfd, 4> fds = {{{process_->replies.get(), POLLIN, 0},
                                  {process_->printed.get(), POLLIN, 0},
                                  {unsent.empty() ? -1 : process_->requests.get(), POLLOUT, 0},
                                  {wake.get(), POLLIN, 0}}};
    ::poll(fds.data(), fds.size(), static_cast<int>(std::max<std::int64_t>(left.count(), 0)));
    if (fds[1].revents != 0) log.ReadFrom(process_->printed);
    if (fds[2].revents != 0) {
      const ssize_t count = ::write(process_->requests.get(), unsent.data(), unsent.size());
      if (count < 0 && errno != EAGAIN && errno != EINTR) return;
      if (count > 0) unsent.remove_prefix(count);
    }
    if (fds[0].revents != 0 && !ReadSome(process_->replies.get(), received)) return;
    if (received.size() > kMaxReplyBytes) return;
    try {
      while (Unframe(received, outcome.reply)) {
        if (!outcome.reply.has_running()) {
          if (Answers(outcome.reply, call.request)) outcome.end = Outcome::End::kReplied;
          return;
        }
        const std::uint32_t program = outcome.running.emplace(outcome.reply.running());
        deadline =
            call.clock() + (program < call.program_patience.size() ? call.program_patience[program]
                                                                   : call.patience);
      }
    } catch (const Error&) {
      // User code has written over the worker or into its pipe, which is as good as a crash.
      return;
    }
    if (fds[0].revents == 0 && call.clock() >= deadline) {
      outcome.end = Outcome::End::kTimedOut;
      return;
    }
  }
}

}  // namespace gpubench::pool
