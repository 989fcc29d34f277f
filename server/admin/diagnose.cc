#include "server/admin/diagnose.h"

#include "proto/common/findings.h"
#include "server/execution/toolkits.h"

namespace gpubench::runs {
namespace {

// The interpreters that a suite could get.
void AddInterpreters(const Context& context, const v1::CallersPython& callers,
                     wire::DescribeRequest& request) {
  const bool has_callers = context.is_private && !callers.interpreter().empty();
  if (has_callers) {
    wire::PythonRequest& python = *request.add_pythons();
    python.set_interpreter(callers.interpreter());
    python.add_environment("PYTHONPATH=" + callers.search_path());
  } else if (!context.environments.contains("default")) {
    request.add_pythons()->set_interpreter("python3");
  }
  for (const auto& [name, interpreter] : context.environments)
    request.add_pythons()->set_interpreter(interpreter);
}

v1::Finding DiagnoseData(Context& context) {
  constexpr double kGibibyte = 1 << 30;
  const std::uint64_t free = std::filesystem::space(context.data).available;
  const std::string found = fmt::format(
      "{} has a database of {:.1f} MiB, and {:.1f} GiB free.", context.data.string(),
      static_cast<double>(context.db.Bytes()) / (1 << 20), static_cast<double>(free) / kGibibyte);
  if (free >= context.limits.disk_reserve) return Fine("data", found);
  return Problem("data", found + " That is under limits.disk_reserve, so nothing new is taken in.",
                 "gpubench admin prune --builds 1d");
}

}  // namespace

v1::DiagnoseResponse Diagnose(Context& context, const v1::DiagnoseRequest& request) {
  // Each imports every framework, which takes gigabytes.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  wire::DescribeRequest asked;
  *asked.mutable_search() =
      SearchForGpus(context, request.has_toolkit() ? &request.toolkit() : nullptr);
  AddInterpreters(context, request.python(), asked);
  v1::DiagnoseResponse response;
  for (v1::Finding& finding : context.pool.host().Diagnose(std::move(asked)))
    *response.add_findings() = std::move(finding);
  for (const v1::DeviceStatus& status : context.pool.Status()) {
    if (status.state() != v1::DEVICE_STATE_FAILED) continue;
    const std::string& id = status.device().id();
    *response.add_findings() =
        Problem("driver", fmt::format("{} is taken out: {}", id, status.reason()),
                "gpubench admin resume " + ShellWord(id));
  }
  *response.add_findings() = DiagnoseData(context);
  return response;
}

}  // namespace gpubench::runs
