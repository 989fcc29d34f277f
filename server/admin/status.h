// How the daemon stands: its devices, its queue and its metrics.
#pragma once

#include <string>

#include "gpubench/v1/service.pb.h"
#include "server/access/caller.h"
#include "server/pool/pool.h"
#include "server/records/data_folder.h"
#include "server/records/live_runs.h"
#include "server/telemetry/meters.h"

namespace gpubench::admin {

// Thread-safe.
class StatusReader {
 public:
  StatusReader(const pool::Pool& pool, records::LiveRuns& live, const telemetry::Meters& meters,
               storage::Database& db, const records::DataFolder& data)
      : pool_(pool), live_(live), meters_(meters), db_(db), data_(data) {}

  // As in service.proto.
  v1::ListDevicesResponse ListDevices() const;
  v1::GetStatusResponse GetStatus(const access::Caller& caller) const;

  // In Prometheus's text format.
  std::string Metrics(const access::Caller& caller) const {
    return meters_.Text(GetStatus(caller), db_.Bytes(), data_.FreeBytes());
  }

 private:
  const pool::Pool& pool_;
  records::LiveRuns& live_;
  const telemetry::Meters& meters_;
  storage::Database& db_;
  const records::DataFolder& data_;
};

}  // namespace gpubench::admin
