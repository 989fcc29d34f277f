#include "client/commands/revisions.h"

#include <set>

#include "client/checkout/git.h"
#include "client/checkout/revision.h"
#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/commands/sources.h"
#include "client/rpc/upload.h"
#include "proto/common/error.h"

namespace gpubench::client {
namespace {

// A bisection would repeat it at each step.
void NoteOnce(const std::string& text) {
  static std::set<std::string> said;
  if (said.insert(text).second) Say("Note: " + text);
}

std::string FirstAndCount(const std::vector<std::string>& paths) {
  return paths.front() +
         (paths.size() > 1 ? " and " + Count(paths.size() - 1, "more file") : std::string());
}

v1::Sources UploadPast(Connection& daemon, const PastSuite& past, std::string_view taker) {
  v1::Sources sources = Upload(daemon, past.suite());
  sources.mutable_borrowed()->Assign(past.borrowed().begin(), past.borrowed().end());
  if (!past.ignored().empty()) {
    NoteOnce(fmt::format("git ignores {}, so {} gets today's copy too.",
                         FirstAndCount(past.ignored()), taker));
  }
  if (!past.borrowed().empty())
    NoteOnce(fmt::format("{} gets today's {}{}.", taker, past.borrowed()[0],
                         past.borrowed().size() > 1 ? ", and the files that only today has" : ""));
  return sources;
}

}  // namespace

Flag AtFlag(SuiteChoice& choice) {
  return TextFlag("--at", "REV", "This git revision, in place of the working tree",
                  choice.revision);
}

Flag SameSuiteFlag(SuiteChoice& choice) {
  return {"--same-suite", "", "Use today's suite on a revision's sources, even if it has its own",
          [&choice](const std::string&) { choice.whose = WhoseSuite::kTodays; }};
}

Suite RequireSuite(const std::string& where, const std::string& user) {
  std::optional<Suite> suite = FindSuite(where);
  if (suite) return *std::move(suite);
  throw Invalid(
      "{} needs a suite in a git repository. Run this in the suite's folder, or name that with -s.",
      user);
}

void AddSourcesAt(Connection& daemon, const SuiteChoice& choice, const std::string& revision,
                  v1::RunSpec& spec) {
  const std::string ref = IsRevision(revision) ? revision : "git:" + revision;
  Suite now = RequireSuite(choice.where, ref);
  const PastSuite past(now, ref, choice.whose);
  now.has_python = past.suite().has_python;
  AddProjectAndTools(daemon, now, spec);
  *spec.mutable_sources() = UploadPast(daemon, past, "the revision");
  // Python may import an extension that was built from the working tree.
  const std::string native = now.has_python ? past.ChangedNativeSource() : "";
  if (!native.empty())
    NoteOnce(native + " has changed since, and what is installed from it may be today's.");
  GitFolder::At(now.root).value().Locate(past.commit(), *spec.mutable_git());
  spec.mutable_git()->set_dirty(!past.ignored().empty() || !native.empty());
}

void AddBaselineSources(Connection& daemon, const SuiteChoice& choice, const std::string& other,
                        v1::Against& against) {
  const Suite now = RequireSuite(choice.where, against.ref());
  // Set but empty, they make every case added.
  v1::Sources& sources = *against.mutable_sources();
  std::optional<PastSuite> past;
  try {
    past.emplace(now, against.ref(), choice.whose);
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound || !against.allow_missing()) throw;
    return Say(fmt::format("There is no baseline. {}", error.what()));
  }
  against.mutable_git()->set_commit(past->commit());
  sources = UploadPast(daemon, *past, "the baseline");
  if (now.has_python) against.set_changed_native_source(past->ChangedNativeSource(other));
}

}  // namespace gpubench::client
