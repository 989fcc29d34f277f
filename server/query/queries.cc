#include "server/query/queries.h"

#include <algorithm>
#include <sstream>

#include "proto/common/error.h"
#include "server/ingest/upload.h"
#include "server/records/paging.h"
#include "server/records/refs.h"
#include "server/records/request_checks.h"
#include "server/suite/selection.h"
#include "storage/profiles.h"
#include "storage/results.h"

namespace gpubench::runs {
namespace {

constexpr std::uint32_t kMaxPage = 1000;
constexpr std::uint32_t kDefaultRunsPage = 100;

std::uint32_t PageSize(std::uint32_t asked, std::uint32_t by_default) {
  return asked == 0 ? by_default : std::min(asked, kMaxPage);
}

// A page token is whole numbers with spaces between them.
template <typename... Numbers>
void ReadToken(const std::string& token, Numbers&... numbers) {
  std::istringstream stream(token);
  if (!(stream >> ... >> numbers) || !stream.eof())
    throw Invalid("That page token is not one that this call gave.");
}

// What anyone who shares the queue with it may know of a run.
v1::Run Outline(const v1::Run& run) {
  v1::Run outline;
  outline.set_id(run.id());
  outline.set_state(run.state());
  outline.set_owner(run.owner());
  *outline.mutable_progress() = run.progress();
  outline.mutable_progress()->clear_activity();
  return outline;
}

}  // namespace

v1::ListDevicesResponse ListDevices(Context& context) {
  v1::ListDevicesResponse response;
  *response.mutable_devices() = context.pool.description().devices();
  *response.mutable_notices() = context.pool.description().notices();
  return response;
}

v1::ListKernelsResponse ListKernels(Context& context, const Caller& caller,
                                    const v1::ListKernelsRequest& request) {
  // Files are named by their digests, and belong to no project.
  if (!request.sources().files().empty())
    caller.Require(v1::ROLE_RUN, "Listing a suite of your own");
  const suite::Suite parsed =
      suite::ParseSuite(CheckedSources(context, request.sources()), context.read_file);
  v1::ListKernelsResponse response;
  for (v1::Kernel& kernel :
       suite::ListKernels(parsed, {request.kernels().begin(), request.kernels().end()})) {
    *response.add_kernels() = std::move(kernel);
  }
  return response;
}

v1::PlanRunResponse PlanRun(Context& context, const Caller& caller,
                            const v1::PlanRunRequest& request) {
  const Prepared prepared = Prepare(context, caller, request.spec());
  v1::PlanRunResponse response;
  *response.mutable_run() = prepared.run;
  for (const Group& group : prepared.plan.groups) {
    for (const Case& item : group.cases) {
      if (!item.reported || item.side != v1::SIDE_CURRENT) continue;
      v1::PlannedCase& planned = *response.add_cases();
      planned.set_name(item.result.name());
      planned.set_skip_reason(item.result.message());
    }
  }
  return response;
}

v1::GetRunResponse GetRun(Context& context, RunRegistry& registry, const Caller& caller,
                          const v1::GetRunRequest& request) {
  storage::ResultQuery query{.side = request.side(),
                             .name = IfSet(request.case_name()),
                             .most = PageSize(request.page_size(), kMaxPage),
                             .most_bytes = kPageBytes,
                             .logs = request.include_logs(),
                             .samples = request.include_samples()};
  v1::RunRef ref = request.run();
  if (!request.page_token().empty()) {
    ReadToken(request.page_token(), query.run_id, query.from);
    ref.set_ref(std::to_string(query.run_id));
  }
  v1::GetRunResponse response;
  *response.mutable_run() = registry.Refreshed(ResolveRun(context.db, caller, ref));
  query.run_id = response.run().id();
  if (request.side() != v1::SIDE_CURRENT && !response.run().baseline().paired()) {
    throw Invalid("Run {} measured no baseline beside its own cases.", query.run_id);
  }
  storage::ResultPage page = storage::FindResults(context.db, query);
  if (page.more)
    response.set_next_page_token(
        fmt::format("{} {}", query.run_id, page.results.back().position() + 1));
  for (v1::CaseResult& result : page.results) *response.add_results() = std::move(result);
  return response;
}

void ReadProfile(Context& context, const Caller& caller, const v1::ReadProfileRequest& request,
                 const std::function<void(const v1::ReadProfileResponse&)>& send) {
  const std::int64_t id = ResolveRun(context.db, caller, request.run()).id();
  const std::optional<std::string> report = storage::FindProfile(context.db, id, request.side());
  if (!report) {
    throw Error(Code::kNotFound, "Run {} has no profile{}. Make one with `gpubench profile`.", id,
                request.side() == v1::SIDE_BASELINE ? " of a baseline" : "");
  }
  SendBytes<v1::ReadProfileResponse>(*report, send);
}

v1::ListRunsResponse ListRuns(Context& context, RunRegistry& registry, const Caller& caller,
                              const v1::ListRunsRequest& request) {
  storage::RunFilter filter{.owner = IfSet(request.owner()),
                            .project = caller.Within(request.project()),
                            .branch = IfSet(request.branch()),
                            .any_checkout = true,
                            .labels = {request.labels().begin(), request.labels().end()}};
  if (request.has_since()) filter.since = CheckedMicroseconds(request.since());
  if (request.has_until()) filter.until = CheckedMicroseconds(request.until());
  if (!request.page_token().empty()) ReadToken(request.page_token(), filter.before_id.emplace());
  const std::uint32_t most = PageSize(request.page_size(), kDefaultRunsPage);
  v1::ListRunsResponse response;
  std::size_t bytes = 0;
  for (const v1::Run& run : storage::FindRuns(context.db, filter, most + 1)) {
    if (std::cmp_equal(response.runs_size(), most) || bytes > kPageBytes) {
      response.set_next_page_token(std::to_string(response.runs().rbegin()->id()));
      break;
    }
    bytes += (*response.add_runs() = registry.Refreshed(run)).ByteSizeLong();
  }
  return response;
}

v1::GetStatusResponse GetStatus(Context& context, RunRegistry& registry, const Caller& caller) {
  v1::GetStatusResponse response;
  response.set_version(GPUBENCH_VERSION);
  for (v1::DeviceStatus& device : context.pool.Status())
    *response.add_devices() = std::move(device);
  for (v1::Run& run : registry.Unended())
    *response.add_runs() = caller.Sees(run.project()) ? std::move(run) : Outline(run);
  *response.mutable_notices() = context.pool.description().notices();
  return response;
}

v1::RunSpec GetSpec(Context& context, const Caller& caller, const v1::Run& run) {
  caller.RequireCall("ExportRuns");
  caller.RequireRun(run);
  return storage::SpecOf(context.db, run.id());
}

std::optional<std::string> ReadSmallFile(Context& context, const std::string& digest,
                                         std::size_t most) {
  if (storage::FileSizes(context.db, {digest})[digest] > most) return std::nullopt;
  return context.read_file(digest);
}

std::string GetMetrics(Context& context, RunRegistry& registry, const Caller& caller) {
  return context.meters.Text(GetStatus(context, registry, caller), context.db.Bytes(),
                             std::filesystem::space(context.data).available);
}

}  // namespace gpubench::runs
