// The calls that only look. Each is specified in service.proto.
#pragma once

#include <optional>
#include <string>

#include "gpubench/v1/service.pb.h"
#include "server/execution/run_registry.h"

namespace gpubench::runs {

v1::ListDevicesResponse ListDevices(Context& context);
v1::ListKernelsResponse ListKernels(Context& context, const Caller& caller,
                                    const v1::ListKernelsRequest& request);
v1::PlanRunResponse PlanRun(Context& context, const Caller& caller,
                            const v1::PlanRunRequest& request);
v1::GetRunResponse GetRun(Context& context, RunRegistry& registry, const Caller& caller,
                          const v1::GetRunRequest& request);
void ReadProfile(Context& context, const Caller& caller, const v1::ReadProfileRequest& request,
                 const std::function<void(const v1::ReadProfileResponse&)>& send);
v1::ListRunsResponse ListRuns(Context& context, RunRegistry& registry, const Caller& caller,
                              const v1::ListRunsRequest& request);
v1::GetStatusResponse GetStatus(Context& context, RunRegistry& registry, const Caller& caller);

// With the sources of the run and of its baseline, for whoever could export them.
v1::RunSpec GetSpec(Context& context, const Caller& caller, const v1::Run& run);

// A file of such sources. Empty if it is stored with more than `most` bytes.
std::optional<std::string> ReadSmallFile(Context& context, const std::string& digest,
                                         std::size_t most);

// In Prometheus's text format.
std::string GetMetrics(Context& context, RunRegistry& registry, const Caller& caller);

}  // namespace gpubench::runs
