#include <algorithm>

#include "proto/common/describe.h"
#include "proto/common/quantity.h"
#include "proto/common/words.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/parts.h"

namespace gpubench::web {
namespace {

constexpr int kNewestRuns = 8;

Object DeviceCard(const Visit& visit, const v1::DeviceStatus& status,
                  const v1::GetStatusResponse& pool) {
  const v1::Device& device = status.device();
  const auto run = std::ranges::find(pool.runs(), status.run_id(), &v1::Run::id);
  std::string state = status.run_id() != 0 ? "busy" : "free";
  if (status.state() != v1::DEVICE_STATE_IN_SERVICE) state = Word(status.state());
  const std::string memory = Quantity(static_cast<double>(device.memory_bytes()), "B");
  return {{"name", device.id()},
          {"model", device.model()},
          {"facts", Join({DescribePlace(device), device.arch() == "cpu" ? "" : device.arch(),
                          device.memory_bytes() > 0 ? memory : "",
                          device.driver().empty() ? "" : "driver " + device.driver()},
                         " · ")},
          {"condition", Badge(state)},
          {"reason", IfAny(status.reason())},
          {"holder", run == pool.runs().end() ? Data(false) : Data(RunRow(visit, *run))}};
}

}  // namespace

Page PoolPage(const Visit& visit) {
  visit.caller.RequireCall("GetStatus");
  visit.caller.RequireCall("ListRuns");
  const v1::GetStatusResponse pool = visit.status.GetStatus(visit.caller);
  List devices;
  for (const v1::DeviceStatus& device : pool.devices())
    devices.emplace_back(DeviceCard(visit, device, pool));
  List queue;
  for (const v1::Run& run : pool.runs()) queue.emplace_back(RunRow(visit, run));

  v1::ListRunsRequest request;
  request.set_page_size(kNewestRuns + pool.runs_size());
  const auto listed = visit.queries.ListRuns(visit.caller, request);
  List ended;
  for (const v1::Run& run : listed.runs()) {
    if (HasEnded(run.state()) && ended.size() < kNewestRuns) ended.emplace_back(RunRow(visit, run));
  }
  return {"pool",
          "Pool",
          {{"devices", devices},
           {"notices", TextsOf(pool.notices())},
           {"queue", queue.empty() ? Data(false) : Data(Object{{"runs", queue}})},
           {"ended", ended.empty() ? Data(false) : Data(Object{{"runs", ended}})}},
          /*refreshes=*/true};
}

}  // namespace gpubench::web
