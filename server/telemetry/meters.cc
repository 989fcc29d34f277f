#include "server/telemetry/meters.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>

#include "proto/common/words.h"

namespace gpubench::telemetry {

struct Meters::Families {
  prometheus::Family<prometheus::Counter>& Counters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }
  prometheus::Family<prometheus::Histogram>& Histograms(const char* name, const char* help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
  }

  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& calls =
      Counters("gpubench_calls_total", "Calls that have ended, by their gRPC status code.");
  prometheus::Family<prometheus::Histogram>& call_times =
      Histograms("gpubench_call_seconds", "How long calls took.");
  prometheus::Family<prometheus::Counter>& ends =
      Counters("gpubench_runs_ended_total", "Submitted runs that have ended.");
  prometheus::Family<prometheus::Counter>& held =
      Counters("gpubench_device_busy_seconds_total", "The length of the leases that have ended.");
  prometheus::Counter& stalled =
      Counters(
          "gpubench_device_stalled_seconds_total",
          "Of leases, the time that went to fetching builds and files, and to all but measuring.")
          .Add({});
  prometheus::Family<prometheus::Histogram>& waits =
      Histograms("gpubench_lease_wait_seconds", "How long groups waited for a device.");
};

Meters::Meters() : families_(std::make_unique<Families>()) {
  // So that the first failure shows as a rise.
  for (const auto state : {v1::RUN_STATE_FINISHED, v1::RUN_STATE_CANCELLED, v1::RUN_STATE_FAILED})
    families_->ends.Add({{"state", Word(state)}});
}

Meters::~Meters() = default;

void Meters::CountCall(std::string_view call, int code, Seconds time) {
  families_->calls.Add({{"call", std::string(call)}, {"code", std::to_string(code)}}).Increment();
  families_->call_times
      .Add({{"call", std::string(call)}}, std::vector{0.001, 0.01, 0.1, 1.0, 10.0, 100.0})
      .Observe(time.count());
}

void Meters::CountEnd(v1::RunState state) {
  families_->ends.Add({{"state", Word(state)}}).Increment();
}

void Meters::CountLease(const std::string& device, Seconds held) {
  families_->held.Add({{"device", device}}).Increment(held.count());
}

void Meters::CountStall(Seconds stalled) { families_->stalled.Increment(stalled.count()); }

void Meters::CountWait(Seconds waited) {
  families_->waits.Add({}, std::vector{0.1, 1.0, 10.0, 60.0, 600.0, 3600.0})
      .Observe(waited.count());
}

std::string Meters::Text(const v1::GetStatusResponse& status, std::uint64_t database_bytes,
                         std::uint64_t free_bytes) const {
  prometheus::Registry now;
  const auto gauges = [&](const char* name, const char* help) -> auto& {
    return prometheus::BuildGauge().Name(name).Help(help).Register(now);
  };
  auto& runs = gauges("gpubench_runs", "Runs that have not ended.");
  for (const auto state : {v1::RUN_STATE_QUEUED, v1::RUN_STATE_RUNNING})
    runs.Add({{"state", Word(state)}}, std::ranges::count(status.runs(), state, &v1::Run::state));
  auto& states = gauges("gpubench_device_state", "1 for the state that a device is in.");
  for (const v1::DeviceStatus& device : status.devices()) {
    for (int state = v1::DEVICE_STATE_IN_SERVICE; state <= v1::DeviceState_MAX; ++state) {
      states.Add({{"device", device.device().id()},
                  {"model", device.device().model()},
                  {"state", Word(static_cast<v1::DeviceState>(state))}},
                 device.state() == state ? 1 : 0);
    }
  }
  gauges("gpubench_database_bytes", "The size of the database.").Add({}, database_bytes);
  gauges("gpubench_disk_free_bytes", "The room on the data folder's disk.").Add({}, free_bytes);
  const prometheus::TextSerializer text;
  return text.Serialize(now.Collect()) + text.Serialize(families_->registry.Collect());
}

}  // namespace gpubench::telemetry
