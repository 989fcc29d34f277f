#include "client/commands/launch.h"

#include "client/checkout/revision.h"
#include "client/commands/interrupt.h"
#include "client/commands/progress.h"
#include "client/commands/sources.h"
#include "client/rpc/runs.h"
#include "proto/common/describe.h"
#include "proto/common/error.h"

namespace gpubench::client {
namespace {

bool NamesCommit(const std::string& where, const std::string& name) {
  try {
    const std::optional<Suite> suite = FindSuite(where);
    return suite && !ResolveRevision(suite->root, "git:" + name).empty();
  } catch (const Error&) {
    return false;
  }
}

void CancelOrSayWhyNot(Connection& daemon, const v1::Run& run) {
  Say(fmt::format("\nCancelling run {}. Another Ctrl-C leaves at once.", run.id()));
  try {
    Cancel(daemon, RefTo(run));
  } catch (const Error& error) {
    Say(fmt::format("Run {} was not cancelled. {}", run.id(), error.what()));
  }
}

}  // namespace

void TakeBaseline(Connection& daemon, const SuiteChoice& suite, Presenter& presenter,
                  v1::RunSpec& spec) {
  v1::DiffRunsRequest& request = presenter.request();
  if (request.baseline().empty()) return;
  if (request.has_threshold()) spec.mutable_config()->set_threshold(request.threshold());
  v1::Against& against = *spec.mutable_against();
  against.set_ref(request.baseline());
  against.set_allow_missing(request.allow_missing_baseline());
  *against.mutable_fail_on() = request.fail_on();
  // Once the new run exists, "latest" and "previous" mean other runs.
  request.clear_baseline();
  if (IsRevision(against.ref()))
    AddBaselineSources(daemon, suite, suite.revision.empty() ? "" : spec.git().commit(), against);
}

void AddBothSides(Connection& daemon, const SuiteChoice& suite, Presenter& presenter,
                  v1::RunSpec& spec) {
  if (suite.revision.empty()) {
    AddSources(daemon, suite.where, spec);
  } else {
    AddSourcesAt(daemon, suite, suite.revision, spec);
  }
  TakeBaseline(daemon, suite, presenter, spec);
}

void WithRevisionHint(const std::string& where, const v1::RunSpec& spec,
                      const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    const std::string& ref = spec.against().ref();
    const bool is_about_ref =
        std::string_view(error.what()).find('"' + ref + '"') != std::string_view::npos;
    if (!is_about_ref || !NamesCommit(where, ref)) throw;
    throw Error(error.code(), "{}\nFor the suite at that git revision, write git:{}.", error.what(),
                ref);
  }
}

v1::GetRunResponse SubmitAndFollow(Connection& daemon, const v1::RunSpec& spec, Quiet quiet) {
  // From before the run exists, so that no Ctrl-C leaves one behind.
  Interrupt interrupt;
  const v1::Run run = Submit(daemon, spec).run();
  interrupt.Then([&daemon, run] { CancelOrSayWhyNot(daemon, run); });
  if (spec.has_attachment() || (quiet == Quiet::kYes && StyleOf(STDERR_FILENO).width == 0))
    return Follow(daemon, RefTo(run), [](const v1::Run&) {});
  return FollowWithProgress(daemon, RefTo(run));
}

ExitCode RunToEnd(Connection& daemon, const v1::RunSpec& spec, const Presenter& presenter) {
  const ExitCode code = presenter.Conclude(daemon, SubmitAndFollow(daemon, spec));
  return Interrupt::Happened() ? ExitCode::kInterrupted : code;
}

std::variant<v1::GetRunResponse, ExitCode> RunForTool(Connection& daemon, const std::string& where,
                                                      const v1::RunSpec& spec) {
  v1::GetRunResponse ended;
  WithRevisionHint(where, spec, [&] {
    WithCatalogHint(daemon, spec, [&] { ended = SubmitAndFollow(daemon, spec); });
  });
  if (Interrupt::Happened()) return ExitCode::kInterrupted;
  if (ended.run().state() == v1::RUN_STATE_FINISHED) return ended;
  Say(DescribeOutcome(ended.run()));
  return ended.run().state() == v1::RUN_STATE_CANCELLED ? ExitCode::kFailed : ExitCode::kFault;
}

}  // namespace gpubench::client
