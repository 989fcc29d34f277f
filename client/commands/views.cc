#include "client/commands/views.h"

#include "client/commands/output.h"
#include "client/rpc/runs.h"
#include "proto/common/error.h"

namespace gpubench::client {

v1::View ResultsView(const v1::Run& run) {
  v1::View view;
  *view.mutable_run() = RefTo(run);
  return view;
}

v1::View DiffView(const v1::Run& current, const v1::DiffRunsRequest& request, bool gate) {
  v1::View view = ResultsView(current);
  v1::View::Diff& diff = *view.mutable_diff();
  diff.set_baseline(request.baseline());
  if (request.has_threshold()) diff.set_threshold(request.threshold());
  diff.set_strict(request.strict());
  diff.set_force(request.force());
  diff.set_allow_missing_baseline(request.allow_missing_baseline());
  *diff.mutable_fail_on() = request.fail_on();
  diff.set_gate(gate);
  return view;
}

std::string ReadReport(Connection& daemon, const v1::View& view) {
  v1::ReadReportRequest request;
  *request.mutable_view() = view;
  return daemon.Download(&Stub::ReadReport, request);
}

void SayLink(Connection& daemon, const v1::View& view) {
  v1::GetLinkRequest request;
  *request.mutable_view() = view;
  try {
    const std::string url = daemon.Call(&Stub::GetLink, request).url();
    if (!url.empty()) Say("See it at " + url);
  } catch (const Error&) {
    // The results are out, and a missing link must not change their exit code.
    return;
  }
}

}  // namespace gpubench::client
