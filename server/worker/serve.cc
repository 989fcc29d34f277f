#include "server/worker/serve.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "server/common/failure.h"
#include "server/worker/session.h"

namespace gpubench::worker {

void Serve(Channel& channel, const python::Host* host, wire::Request first) {
  Session session(channel, host);
  try {
    for (wire::Request request = std::move(first);; request = channel.Receive()) {
      const wire::Reply reply = session.Handle(std::move(request));
      channel.Send(reply);
      if (reply.has_failure() && IsFatal(reply.failure().kind())) break;
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpubench-worker: {}\n", error.what());
  }
  // No destructor runs, since users' code may hang in one.
  ::_exit(1);
}

}  // namespace gpubench::worker
