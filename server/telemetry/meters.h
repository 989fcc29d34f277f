// What the daemon tells Prometheus.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "gpubench/v1/service.pb.h"
#include "proto/common/units.h"

namespace gpubench::telemetry {

// They name no user and no project. Thread-safe.
class Meters {
 public:
  Meters();
  ~Meters();

  // `code` is a gRPC status code.
  void CountCall(std::string_view call, int code, Seconds time);
  void CountEnd(v1::RunState state);
  void CountWait(Seconds waited);
  void CountLease(const std::string& device, Seconds held);
  // Under a lease, whatever is not measuring.
  void CountStall(Seconds stalled);

  // Prometheus's text format: those counts, and these readings of the moment.
  std::string Text(const v1::GetStatusResponse& status, std::uint64_t database_bytes,
                   std::uint64_t free_bytes) const;

 private:
  struct Families;

  std::unique_ptr<Families> families_;
};

}  // namespace gpubench::telemetry
