// A worker's loop of requests and replies.
#pragma once

#include <optional>

#include "server/worker/session.h"

namespace gpubench::worker {

// Answers `first`, if there is one, and then all that come. Returns when the daemon hangs up, or
// with the kind of a failure after which the worker must not go on.
std::optional<wire::Failure::Kind> Answer(Channel& channel, Session& session,
                                          std::optional<wire::Request> first = {});

// Likewise, and then ends the process.
[[noreturn]] void Serve(Channel& channel, Session& session,
                        std::optional<wire::Request> first = {});

}  // namespace gpubench::worker
