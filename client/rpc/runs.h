// The calls about runs that take more than one request.
#pragma once

#include <functional>

#include "client/rpc/connection.h"

namespace gpubench::client {

std::string NewRequestId();

// Makes one run, however often the request has to be sent.
v1::SubmitRunResponse Submit(Connection& daemon, const v1::RunSpec& spec);

// Follows a run to its end, across broken streams, and tells `observe` each state. Gives the ended
// run with every result once, in the order of its plan.
v1::GetRunResponse Follow(Connection& daemon, const v1::RunRef& ref,
                          const std::function<void(const v1::Run&)>& observe);

// All pages as one.
v1::GetRunResponse GetWholeRun(Connection& daemon, v1::GetRunRequest request);

// The content of the .ncu-rep file.
std::string ReadProfile(Connection& daemon, const v1::RunRef& ref, v1::Side side);

// The newest `limit` runs that fit the request.
v1::ListRunsResponse ListRuns(Connection& daemon, v1::ListRunsRequest request, std::uint32_t limit);

// Returns once the run has ended.
v1::Run Cancel(Connection& daemon, const v1::RunRef& ref);

v1::RunRef RefTo(const v1::Run& run);

}  // namespace gpubench::client
