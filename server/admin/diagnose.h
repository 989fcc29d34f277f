// The daemon's part of `gpubench doctor`.
#pragma once

#include "gpubench/v1/service.pb.h"
#include "server/config/environments.h"
#include "server/pool/pool.h"
#include "server/records/data_folder.h"
#include "storage/database.h"

namespace gpubench::admin {

// As the call of that name. One call is served at a time.
v1::DiagnoseResponse Diagnose(pool::Pool& pool, const config::Environments& environments,
                              storage::Database& db, const records::DataFolder& data,
                              const v1::DiagnoseRequest& request);

}  // namespace gpubench::admin
