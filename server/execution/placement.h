// What a run's config comes to on this daemon.
#pragma once

#include <string>
#include <vector>

#include "gpubench/v1/run.pb.h"
#include "server/pool/pool.h"

namespace gpubench::execution {

struct Placement {
  // With its defaults filled in.
  v1::RunConfig config;
  // The device that the plan is made for. With `arch`, it is only a description.
  v1::Device device;
  // The devices on which the run may take leases.
  std::vector<std::string> device_ids;
};

// Throws Error for a value out of range, and for a device or a compiler that this daemon lacks.
Placement Place(const v1::RunConfig& config, const pool::Pool& pool);

}  // namespace gpubench::execution
