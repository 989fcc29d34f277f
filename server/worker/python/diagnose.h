// Python's part of `gpubench doctor`.
#pragma once

#include "gpubench/worker/worker.pb.h"

namespace gpubench::worker::python {

// Adds findings on each of the request's interpreters, and on the frameworks that it has.
void Diagnose(const wire::DescribeRequest& request, wire::DescribeReply& reply);

}  // namespace gpubench::worker::python
