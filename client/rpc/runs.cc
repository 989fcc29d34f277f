#include "client/rpc/runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

namespace gpubench::client {

namespace {

// A result is streamed once, as the best so far. One that is marked later has overtaken it.
void ForgetOvertaken(google::protobuf::RepeatedPtrField<v1::CaseResult>& results) {
  std::set<std::tuple<std::string, std::string, v1::Timer, std::string>> led;
  for (int i = results.size(); i-- > 0;) {
    v1::CaseResult& result = results[i];
    const auto is_last = [&](const std::string& variant) {
      return led.emplace(result.kernel(), result.shape(), result.timer(), variant).second;
    };
    result.set_best(result.best() && is_last(""));
    result.set_best_of_variant(result.best_of_variant() && is_last(result.variant()));
  }
}

}  // namespace

std::string NewRequestId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

v1::SubmitRunResponse Submit(Connection& daemon, const v1::RunSpec& spec) {
  v1::SubmitRunRequest request;
  *request.mutable_spec() = spec;
  request.set_request_id(NewRequestId());
  return daemon.Call(&Stub::SubmitRun, request);
}

v1::GetRunResponse Follow(Connection& daemon, const v1::RunRef& ref,
                          const std::function<void(const v1::Run&)>& observe) {
  v1::GetRunResponse whole;
  const auto next_request = [&] {
    v1::WatchRunRequest request;
    // By now "latest" may mean another run.
    *request.mutable_run() = whole.has_run() ? RefTo(whole.run()) : ref;
    request.set_skip_results(whole.results_size());
    return request;
  };
  daemon.Stream(&Stub::WatchRun, next_request, [&](const v1::WatchRunResponse& message) {
    *whole.mutable_run() = message.run();
    whole.mutable_results()->MergeFrom(message.results());
    observe(message.run());
  });
  auto& results = *whole.mutable_results();
  ForgetOvertaken(results);
  std::sort(results.pointer_begin(), results.pointer_end(),
            [](const auto* a, const auto* b) { return a->position() < b->position(); });
  return whole;
}

v1::GetRunResponse GetWholeRun(Connection& daemon, v1::GetRunRequest request) {
  v1::GetRunResponse whole;
  do {
    v1::GetRunResponse page = daemon.Call(&Stub::GetRun, request);
    // The first page's state never claims results that were stored too late to be listed.
    if (!whole.has_run()) *whole.mutable_run() = page.run();
    for (v1::CaseResult& result : *page.mutable_results()) *whole.add_results() = std::move(result);
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return whole;
}

std::string ReadProfile(Connection& daemon, const v1::RunRef& ref, v1::Side side) {
  v1::ReadProfileRequest request;
  *request.mutable_run() = ref;
  request.set_side(side);
  return daemon.Download(&Stub::ReadProfile, request);
}

v1::ListRunsResponse ListRuns(Connection& daemon, v1::ListRunsRequest request,
                              std::uint32_t limit) {
  constexpr std::uint32_t kLargestPage = 1000;
  v1::ListRunsResponse whole;
  do {
    request.set_page_size(std::min(limit, kLargestPage));
    const v1::ListRunsResponse page = daemon.Call(&Stub::ListRuns, request);
    whole.mutable_runs()->MergeFrom(page.runs());
    limit -= std::min<std::uint32_t>(limit, page.runs_size());
    request.set_page_token(page.next_page_token());
  } while (limit > 0 && !request.page_token().empty());
  whole.set_next_page_token(request.page_token());
  return whole;
}

v1::Run Cancel(Connection& daemon, const v1::RunRef& ref) {
  v1::CancelRunRequest request;
  *request.mutable_run() = ref;
  return daemon.Call(&Stub::CancelRun, request).run();
}

v1::RunRef RefTo(const v1::Run& run) {
  v1::RunRef ref;
  ref.set_ref(std::to_string(run.id()));
  return ref;
}

}  // namespace gpubench::client
