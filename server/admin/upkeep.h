// Draining devices and copying the database. Each call is specified in service.proto.
#pragma once

#include <functional>

#include "gpubench/v1/admin.pb.h"
#include "server/access/caller.h"
#include "server/pool/pool.h"
#include "server/records/data_folder.h"

namespace gpubench::admin {

// Thread-safe.
class Upkeep {
 public:
  // Drains what was drained when the last daemon ended, and removes a backup that it left half
  // made.
  Upkeep(storage::Database& db, pool::Pool& pool, const records::DataFolder& data);

  v1::DrainDeviceResponse DrainDevice(const access::Caller& caller,
                                      const v1::DrainDeviceRequest& request);
  void ResumeDevice(const access::Caller& caller, const v1::ResumeDeviceRequest& request);
  void ReadBackup(const access::Caller& caller,
                  const std::function<void(const v1::ReadBackupResponse&)>& send);

 private:
  storage::Database& db_;
  pool::Pool& pool_;
  const records::DataFolder& data_;
};

}  // namespace gpubench::admin
