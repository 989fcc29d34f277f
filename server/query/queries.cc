#include "server/query/queries.h"

#include <algorithm>
#include <sstream>

#include "proto/common/error.h"
#include "server/records/paging.h"
#include "server/records/refs.h"
#include "server/records/request_checks.h"
#include "storage/files.h"
#include "storage/profiles.h"
#include "storage/results.h"

namespace gpubench::query {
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

}  // namespace

v1::GetRunResponse Queries::GetRun(const access::Caller& caller, const v1::GetRunRequest& request) {
  storage::ResultQuery query{.side = request.side(),
                             .name = records::IfSet(request.case_name()),
                             .most = PageSize(request.page_size(), kMaxPage),
                             .most_bytes = records::kPageBytes,
                             .logs = request.include_logs(),
                             .samples = request.include_samples()};
  v1::RunRef ref = request.run();
  if (!request.page_token().empty()) {
    ReadToken(request.page_token(), query.run_id, query.from);
    ref.set_ref(std::to_string(query.run_id));
    storage::RequireUnpruned(db_, query.run_id);
  }
  v1::GetRunResponse response;
  *response.mutable_run() = live_.Refreshed(records::ResolveRun(db_, caller, ref));
  query.run_id = response.run().id();
  if (request.side() != v1::SIDE_CURRENT && !response.run().baseline().paired()) {
    throw Invalid("Run {} measured no baseline beside its own cases.", query.run_id);
  }
  storage::ResultPage page = storage::FindResults(db_, query);
  if (page.more)
    response.set_next_page_token(
        fmt::format("{} {}", query.run_id, page.results.back().position() + 1));
  for (v1::CaseResult& result : page.results) *response.add_results() = std::move(result);
  return response;
}

void Queries::ReadProfile(const access::Caller& caller, const v1::ReadProfileRequest& request,
                          const std::function<void(const v1::ReadProfileResponse&)>& send) {
  const v1::Run run = records::ResolveRun(db_, caller, request.run());
  const std::int64_t id = run.id();
  const std::optional<std::string> report = storage::FindProfile(db_, id, request.side());
  if (!report || run.config().goal() == v1::GOAL_DISASSEMBLE) {
    throw Error(Code::kNotFound, "Run {} has no profile{}. Make one with `gpubench profile`.", id,
                request.side() == v1::SIDE_BASELINE ? " of a baseline" : "");
  }
  records::SendBytes<v1::ReadProfileResponse>(*report, send);
}

v1::ListRunsResponse Queries::ListRuns(const access::Caller& caller,
                                       const v1::ListRunsRequest& request) {
  storage::RunFilter filter{.owner = records::IfSet(request.owner()),
                            .project = caller.Within(request.project()),
                            .branch = records::IfSet(request.branch()),
                            .any_checkout = true,
                            .labels = {request.labels().begin(), request.labels().end()}};
  if (request.has_since()) filter.since = records::CheckedMicroseconds(request.since());
  if (request.has_until()) filter.until = records::CheckedMicroseconds(request.until());
  if (!request.page_token().empty()) ReadToken(request.page_token(), filter.before_id.emplace());
  const std::uint32_t most = PageSize(request.page_size(), kDefaultRunsPage);
  v1::ListRunsResponse response;
  std::size_t bytes = 0;
  for (const v1::Run& run : storage::FindRuns(db_, filter, most + 1)) {
    if (std::cmp_equal(response.runs_size(), most) || bytes > records::kPageBytes) {
      response.set_next_page_token(std::to_string(response.runs().rbegin()->id()));
      break;
    }
    v1::Run& listed = *response.add_runs() = live_.Refreshed(run);
    listed.clear_searches();
    bytes += listed.ByteSizeLong();
  }
  return response;
}

v1::RunSpec Queries::GetSpec(const access::Caller& caller, const v1::Run& run) {
  caller.RequireCall("ExportRuns");
  caller.RequireRun(run);
  return storage::SpecOf(db_, run.id());
}

std::optional<std::string> Queries::ReadSmallFile(const std::string& digest, std::size_t most) {
  if (storage::FileSizes(db_, {digest})[digest] > most) return std::nullopt;
  return read_file_(digest);
}

v1::Run Queries::Find(const access::Caller& caller, const v1::RunRef& ref) {
  return records::ResolveRun(db_, caller, ref);
}

v1::Run Queries::Previous(const v1::Run& run) {
  return records::ResolveBaseline(db_, access::Caller::Operator(run.owner()), "previous", run,
                                  run.git())
      .run;
}

}  // namespace gpubench::query
