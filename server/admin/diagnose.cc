#include "server/admin/diagnose.h"

#include "proto/common/findings.h"
#include "proto/common/mutex.h"
#include "server/execution/toolkits.h"

namespace gpubench::admin {
namespace {

// The interpreters that a suite could get.
void AddInterpreters(const config::Environments& environments, const v1::CallersPython& callers,
                     wire::DescribeRequest& request) {
  const bool has_callers = environments.takes_callers_tools && !callers.interpreter().empty();
  if (has_callers) {
    wire::PythonRequest& python = *request.add_pythons();
    python.set_interpreter(callers.interpreter());
    python.add_environment("PYTHONPATH=" + callers.search_path());
  } else if (!environments.interpreters.contains("default")) {
    request.add_pythons()->set_interpreter("python3");
  }
  for (const auto& [name, interpreter] : environments.interpreters)
    request.add_pythons()->set_interpreter(interpreter);
}

v1::Finding DiagnoseData(storage::Database& db, const records::DataFolder& data) {
  constexpr double kGibibyte = 1 << 30;
  const std::uint64_t free = data.FreeBytes();
  const std::string found = fmt::format(
      "{} has a database of {:.1f} MiB, and {:.1f} GiB free.", data.path().string(),
      static_cast<double>(db.Bytes()) / (1 << 20), static_cast<double>(free) / kGibibyte);
  if (free >= data.reserve()) return Fine("data", found);
  return Problem("data", found + " That is under limits.disk_reserve, so nothing new is taken in.",
                 "gpubench admin prune --builds 1d");
}

}  // namespace

v1::DiagnoseResponse Diagnose(pool::Pool& pool, const config::Environments& environments,
                              storage::Database& db, const records::DataFolder& data,
                              const v1::DiagnoseRequest& request) {
  // Each imports every framework, which takes gigabytes.
  static Mutex one_at_a_time;
  const MutexLock lock(one_at_a_time);
  wire::DescribeRequest asked;
  *asked.mutable_search() = execution::SearchForGpus(
      pool, environments, request.has_toolkit() ? &request.toolkit() : nullptr);
  AddInterpreters(environments, request.python(), asked);
  v1::DiagnoseResponse response;
  for (v1::Finding& finding : pool.host().Diagnose(std::move(asked)))
    *response.add_findings() = std::move(finding);
  for (const v1::DeviceStatus& status : pool.Status()) {
    if (status.state() != v1::DEVICE_STATE_FAILED) continue;
    const std::string& id = status.device().id();
    *response.add_findings() =
        Problem("driver", fmt::format("{} is taken out: {}", id, status.reason()),
                "gpubench admin resume " + ShellWord(id));
  }
  *response.add_findings() = DiagnoseData(db, data);
  return response;
}

}  // namespace gpubench::admin
