// A worker runs its user's code, which can make it say anything.
#pragma once

#include "gpubench/worker/worker.pb.h"

namespace gpubench::pool {

// Whether `reply` is a failure, or has the form that `request` asks for, so that the daemon can
// index and compute with it.
bool Answers(const wire::Reply& reply, const wire::Request& request);

}  // namespace gpubench::pool
