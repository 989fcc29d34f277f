// Draining devices and copying the database. Each call is specified in service.proto.
#pragma once

#include <functional>

#include "gpubench/v1/admin.pb.h"
#include "server/access/caller.h"
#include "server/runs/context.h"

namespace gpubench::runs {

// Drains what was drained when the last daemon ended, and removes a backup that it left half made.
void TakeOver(Context& context);

v1::DrainDeviceResponse DrainDevice(Context& context, const Caller& caller,
                                    const v1::DrainDeviceRequest& request);
void ResumeDevice(Context& context, const Caller& caller, const v1::ResumeDeviceRequest& request);
void ReadBackup(Context& context, const Caller& caller,
                const std::function<void(const v1::ReadBackupResponse&)>& send);

}  // namespace gpubench::runs
