// What both the daemon and its workers must know of a wire::Failure.
#pragma once

#include "gpubench/worker/worker.pb.h"

namespace gpubench {

// Whether a worker ends after it has reported this.
constexpr bool IsFatal(wire::Failure::Kind kind) {
  return kind != wire::Failure::KIND_UNSUPPORTED && kind != wire::Failure::KIND_UNLAUNCHABLE &&
         kind != wire::Failure::KIND_MISMATCH && kind != wire::Failure::KIND_RAISED &&
         kind != wire::Failure::KIND_WRONG;
}

}  // namespace gpubench
