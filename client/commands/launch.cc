#include "client/commands/launch.h"

#include "client/checkout/past_suite.h"
#include "client/checkout/revision.h"
#include "client/commands/interrupt.h"
#include "client/commands/progress.h"
#include "client/rpc/runs.h"
#include "client/rpc/upload.h"
#include "proto/common/error.h"

namespace gpubench::client {
namespace {

void UploadRevision(Connection& daemon, const std::string& where, v1::Against& against) {
  const std::optional<Suite> suite = FindSuite(where);
  if (!suite) {
    throw Invalid(
        "{} needs a suite in a git repository. Run this in the suite's folder, or name "
        "that with -s.",
        against.ref());
  }
  // Set but empty, they say that the revision lacks the suite.
  v1::Sources& sources = *against.mutable_sources();
  std::optional<PastSuite> past;
  try {
    past.emplace(*suite, against.ref());
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound || !against.allow_missing()) throw;
    return Say(fmt::format("There is no baseline. {}", error.what()));
  }
  against.mutable_git()->set_commit(past->commit());
  if (past->suite()) sources = Upload(daemon, *past->suite());
  if (suite->has_python) against.set_changed_native_source(past->ChangedNativeSource());
  const std::vector<std::string>& borrowed = past->borrowed();
  if (borrowed.empty()) return;
  const std::string others =
      borrowed.size() > 1 ? fmt::format(" and {}", Count(borrowed.size() - 1, "more file")) : "";
  Say(fmt::format("Note: git ignores {}{}, so the baseline gets today's copy too.",
                  borrowed.front(), others));
}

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

void TakeBaseline(Connection& daemon, const std::string& where, Presenter& presenter,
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
  if (IsRevision(against.ref())) UploadRevision(daemon, where, against);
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

v1::GetRunResponse SubmitAndFollow(Connection& daemon, const v1::RunSpec& spec) {
  // From before the run exists, so that no Ctrl-C leaves one behind.
  Interrupt interrupt;
  const v1::Run run = Submit(daemon, spec).run();
  interrupt.Then([&daemon, run] { CancelOrSayWhyNot(daemon, run); });
  if (spec.has_attachment()) return Follow(daemon, RefTo(run), [](const v1::Run&) {});
  return FollowWithProgress(daemon, RefTo(run));
}

ExitCode RunToEnd(Connection& daemon, const v1::RunSpec& spec, const Presenter& presenter) {
  const ExitCode code = presenter.Conclude(daemon, SubmitAndFollow(daemon, spec));
  return Interrupt::Happened() ? ExitCode::kInterrupted : code;
}

}  // namespace gpubench::client
