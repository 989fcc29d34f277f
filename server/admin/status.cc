#include "server/admin/status.h"

namespace gpubench::admin {
namespace {

// What anyone who shares the queue with it may know of a run.
v1::Run Outline(const v1::Run& run) {
  v1::Run outline;
  outline.set_id(run.id());
  outline.set_state(run.state());
  outline.set_owner(run.owner());
  *outline.mutable_progress() = run.progress();
  outline.mutable_progress()->clear_activity();
  return outline;
}

}  // namespace

v1::ListDevicesResponse StatusReader::ListDevices() const {
  v1::ListDevicesResponse response;
  *response.mutable_devices() = pool_.description().devices();
  *response.mutable_notices() = pool_.description().notices();
  return response;
}

v1::GetStatusResponse StatusReader::GetStatus(const access::Caller& caller) const {
  v1::GetStatusResponse response;
  response.set_version(GPUBENCH_VERSION);
  for (v1::DeviceStatus& device : pool_.Status()) *response.add_devices() = std::move(device);
  for (v1::Run& run : live_.Unended()) {
    run.clear_searches();
    *response.add_runs() = caller.Sees(run.project()) ? std::move(run) : Outline(run);
  }
  *response.mutable_notices() = pool_.description().notices();
  return response;
}

}  // namespace gpubench::admin
