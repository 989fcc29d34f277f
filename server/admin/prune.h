// Retention: deleting what is old, when an admin asks and by the clock.
#pragma once

#include <functional>
#include <thread>

#include "gpubench/v1/admin.pb.h"
#include "server/execution/run_registry.h"

namespace gpubench::runs {

// As in service.proto. Once `wanted` is false, it deletes no further run.
v1::PruneResponse Prune(Context& context, RunRegistry& registry, const Caller& caller,
                        const v1::PruneRequest& request, const std::function<bool()>& wanted);

// Prunes as the config says, soon and then every hour, until the thread is destroyed.
std::jthread PruneByTheClock(Context& context, RunRegistry& registry);

}  // namespace gpubench::runs
