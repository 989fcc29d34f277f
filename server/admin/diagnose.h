// The daemon's part of `gpubench doctor`.
#pragma once

#include "gpubench/v1/service.pb.h"
#include "server/runs/context.h"

namespace gpubench::runs {

// As the call of that name. One call is served at a time.
v1::DiagnoseResponse Diagnose(Context& context, const v1::DiagnoseRequest& request);

}  // namespace gpubench::runs
