#include "client/commands/origin.h"

#include <google/protobuf/util/time_util.h>

#include "client/checkout/ci.h"
#include "client/checkout/git.h"
#include "client/commands/flags.h"
#include "proto/common/error.h"
#include "proto/common/text.h"

namespace gpubench::client {
namespace {

void SetCommit(const std::filesystem::path& folder, const std::string& revision,
               v1::GitContext& git) {
  const std::string head = git.commit();
  const std::optional<GitFolder> checkout = GitFolder::At(folder);
  if (!checkout || !checkout->Locate(revision, git)) {
    const std::string digits = Lower(revision);
    if (digits.size() < 4 || digits.find_first_not_of("0123456789abcdef") != std::string::npos)
      throw Invalid(R"(--commit: git does not know "{}". Give the commit's hex digits.)", revision);
    git.set_commit(digits);
    git.clear_ancestors();
    // Its ancestors are as unknown as in a shallow clone.
    git.set_shallow(true);
  }
  // The branch that is checked out says nothing of another commit.
  if (git.commit() != head) git.clear_branch();
}

}  // namespace

Flag LabelFlag(std::string help, Labels& labels) {
  const auto add = [&labels](const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw Invalid(R"("{}" is not KEY=VALUE. Write it as in compiler=gcc13.)", text);
    if (!labels.insert({text.substr(0, equals), text.substr(equals + 1)}).second)
      throw Invalid("{} is given twice. A key has one value.", text.substr(0, equals));
  };
  return {.names = "--label",
          .value = "KEY=VALUE",
          .help = std::move(help),
          .set = add,
          .repeatable = true};
}

google::protobuf::Timestamp ParseDate(const std::string& text) {
  constexpr std::size_t kDay = std::string_view("2026-03-01").size();
  google::protobuf::Timestamp date;
  if (!google::protobuf::util::TimeUtil::FromString(
          text.size() == kDay ? text + "T00:00:00Z" : text, &date)) {
    throw Invalid(R"("{}" is no date. Write it as in 2026-03-01, or 2026-03-01T14:30:00+01:00.)",
                  text);
  }
  return date;
}

FlagGroup Origin::Flags(Labels& labels) {
  return {"Origin",
          {TextFlag("--commit", "SHA", "Default: HEAD, or the CI job's", commit_),
           TextFlag("--branch", "NAME", "Default: git's, or the CI job's", branch_),
           {"--pull-request", "N", "Its number, or 0 for none (default: the CI job's)",
            [this](const std::string& text) { pull_request_ = ParseWhole(text, 0); }},
           LabelFlag("Something to find the run by; repeatable", labels)}};
}

void Origin::Complete(const std::filesystem::path& folder, v1::GitContext& git) const {
  if (!commit_.empty()) SetCommit(folder, commit_, git);
  if (const std::optional<CiJob> job = FindCiJob()) AddCiJob(*job, git);
  ApplyBranch(git);
}

void Origin::ApplyBranch(v1::GitContext& git) const {
  if (!branch_.empty()) git.set_branch(branch_);
  if (pull_request_) git.set_pull_request(*pull_request_);
}

}  // namespace gpubench::client
