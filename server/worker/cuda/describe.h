// What this host has of CUDA: its GPUs, its toolkit, and what is wrong with them.
#pragma once

#include "gpubench/worker/worker.pb.h"

namespace gpubench::worker::cuda {

// As Backend::describe.
void Describe(const wire::DescribeRequest& request, wire::DescribeReply& reply);

}  // namespace gpubench::worker::cuda
