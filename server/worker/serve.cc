#include "server/worker/serve.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "server/common/failure.h"
#include "server/worker/base/visible.h"

namespace gpubench::worker {

std::optional<wire::Failure::Kind> Answer(Channel& channel, Session& session,
                                          std::optional<wire::Request> first) {
  try {
    for (auto request = first ? std::move(first) : channel.Receive(); request;
         request = channel.Receive()) {
      const wire::Reply reply = session.Handle(std::move(*request));
      channel.Send(reply);
      if (reply.has_failure() && IsFatal(reply.failure().kind())) return reply.failure().kind();
    }
  } catch (const std::exception& error) {
    // A guest's daemon hangs up in mid-reply after Ctrl-C.
    if (!IsGuest()) fmt::print(stderr, "gpubench-worker: {}\n", error.what());
    return wire::Failure::KIND_INTERNAL;
  }
  return std::nullopt;
}

void Serve(Channel& channel, Session& session, std::optional<wire::Request> first) {
  // So that a crash loses nothing that was printed.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  // No destructor runs, since users' code may hang in one.
  ::_exit(Answer(channel, session, std::move(first)) ? 1 : 0);
}

}  // namespace gpubench::worker
