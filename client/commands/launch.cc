#include "client/commands/launch.h"

#include "client/checkout/git.h"
#include "client/checkout/past_suite.h"
#include "client/checkout/revision.h"
#include "client/commands/callers_tools.h"
#include "client/commands/interrupt.h"
#include "client/commands/progress.h"
#include "client/rpc/runs.h"
#include "client/rpc/upload.h"
#include "proto/common/error.h"

namespace gpubench::client {
namespace {

Suite RequireSuite(const std::string& where, const std::string& ref) {
  std::optional<Suite> suite = FindSuite(where);
  if (suite) return *std::move(suite);
  throw Invalid(
      "{} needs a suite in a git repository. Run this in the suite's folder, or name that with -s.",
      ref);
}

void NoteBorrowed(const PastSuite& past, std::string_view taker) {
  const std::vector<std::string>& borrowed = past.borrowed();
  if (borrowed.empty()) return;
  const std::string others =
      borrowed.size() > 1 ? fmt::format(" and {}", Count(borrowed.size() - 1, "more file")) : "";
  Say(fmt::format("Note: git ignores {}{}, so {} gets today's copy too.", borrowed.front(), others,
                  taker));
}

// `now` is the commit of the other side; empty for the working tree.
void UploadRevision(Connection& daemon, const std::string& where, const std::string& now,
                    v1::Against& against) {
  const Suite suite = RequireSuite(where, against.ref());
  // Set but empty, they say that the revision lacks the suite.
  v1::Sources& sources = *against.mutable_sources();
  std::optional<PastSuite> past;
  try {
    past.emplace(suite, against.ref());
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound || !against.allow_missing()) throw;
    return Say(fmt::format("There is no baseline. {}", error.what()));
  }
  against.mutable_git()->set_commit(past->commit());
  if (past->suite()) sources = Upload(daemon, *past->suite());
  if (suite.has_python) against.set_changed_native_source(past->ChangedNativeSource(now));
  NoteBorrowed(*past, "the baseline");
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

void AddSourcesAt(Connection& daemon, const std::string& where, const std::string& revision,
                  v1::RunSpec& spec) {
  const std::string ref = IsRevision(revision) ? revision : "git:" + revision;
  const Suite now = RequireSuite(where, ref);
  const PastSuite past(now, ref);
  const std::optional<Suite>& then = past.suite();
  if (!then)
    throw Error(Code::kNotFound, "{} does not have {}. Choose a later revision.", ref,
                now.file.string());
  if (then->has_python) AddPython(daemon, now.root, spec);
  AddToolkit(daemon, spec);
  spec.set_project(now.project);
  *spec.mutable_sources() = Upload(daemon, *then);
  NoteBorrowed(past, "the revision");
  // Python may import an extension that was built from the working tree.
  const std::string native = then->has_python ? past.ChangedNativeSource() : "";
  if (!native.empty())
    Say(fmt::format("Note: {} has changed since, and what is installed from it may be today's.",
                    native));
  GitFolder::At(now.root).value().Locate(past.commit(), *spec.mutable_git());
  spec.mutable_git()->set_dirty(!past.borrowed().empty() || !native.empty());
}

void TakeBaseline(Connection& daemon, const std::string& where, Presenter& presenter,
                  v1::RunSpec& spec, const std::string& commit) {
  v1::DiffRunsRequest& request = presenter.request();
  if (request.baseline().empty()) return;
  if (request.has_threshold()) spec.mutable_config()->set_threshold(request.threshold());
  v1::Against& against = *spec.mutable_against();
  against.set_ref(request.baseline());
  against.set_allow_missing(request.allow_missing_baseline());
  *against.mutable_fail_on() = request.fail_on();
  // Once the new run exists, "latest" and "previous" mean other runs.
  request.clear_baseline();
  if (IsRevision(against.ref())) UploadRevision(daemon, where, commit, against);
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
