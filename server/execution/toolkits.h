// Where a run's CUDA Toolkit is looked for.
#pragma once

#include "server/config/environments.h"
#include "server/pool/pool.h"

namespace gpubench::execution {

// For builds that run on the pool's GPUs. `callers` may be null.
inline wire::ToolkitSearch SearchForGpus(const pool::Pool& pool,
                                         const config::Environments& environments,
                                         const v1::CallersToolkit* callers) {
  wire::ToolkitSearch search;
  const wire::DescribeReply& host = pool.description();
  search.set_driver_cuda(host.driver_cuda());
  if (host.driver_cuda() != 0) search.set_arch(host.devices(0).arch());
  if (environments.takes_callers_tools && callers != nullptr) *search.mutable_callers() = *callers;
  for (const std::string& python : environments.Pythons()) search.add_pythons(python);
  return search;
}

}  // namespace gpubench::execution
