#include "client/checkout/ci.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include "client/format/text.h"
#include "proto/common/environment.h"
#include "proto/common/error.h"
#include "proto/common/file.h"

namespace gpubench::client {
namespace {

std::string JobVariable(const char* name) { return Printable(Variable(name)); }

std::uint32_t LeadingNumber(const std::string& text) {
  return static_cast<std::uint32_t>(std::strtoul(text.c_str(), nullptr, 10));
}

// Under pull_request_target, GITHUB_REF is the base branch, and only the event has the number.
std::uint32_t NumberInEvent() {
  google::protobuf::Struct event;
  const std::string path = JobVariable("GITHUB_EVENT_PATH");
  if (!path.empty() && google::protobuf::util::JsonStringToMessage(ReadFile(path), &event).ok() &&
      event.fields().contains("number")) {
    return static_cast<std::uint32_t>(event.fields().at("number").number_value());
  }
  throw Invalid(
      "This job is of a pull request, but GITHUB_EVENT_PATH names no event with a number.");
}

CiJob GitHubJob() {
  constexpr std::string_view kHeads = "refs/heads/";
  constexpr std::string_view kPulls = "refs/pull/";
  const std::string repository = JobVariable("GITHUB_REPOSITORY");
  const std::string ref = JobVariable("GITHUB_REF");
  CiJob job{repository.substr(repository.rfind('/') + 1), JobVariable("GITHUB_SHA"),
            JobVariable("GITHUB_HEAD_REF")};
  if (ref.starts_with(kPulls)) {
    job.pull_request = LeadingNumber(ref.substr(kPulls.size()));
  } else if (!job.branch.empty()) {
    job.pull_request = NumberInEvent();
  } else if (ref.starts_with(kHeads)) {
    job.branch = ref.substr(kHeads.size());
  }
  return job;
}

CiJob GitLabJob() {
  CiJob job{JobVariable("CI_PROJECT_NAME"), JobVariable("CI_COMMIT_SHA"),
            JobVariable("CI_COMMIT_BRANCH")};
  for (const std::string kind : {"CI_MERGE_REQUEST_", "CI_EXTERNAL_PULL_REQUEST_"}) {
    const std::uint32_t number = LeadingNumber(JobVariable((kind + "IID").c_str()));
    if (number == 0) continue;
    job.pull_request = number;
    job.branch = JobVariable((kind + "SOURCE_BRANCH_NAME").c_str());
  }
  return job;
}

}  // namespace

std::optional<CiJob> FindCiJob() {
  if (JobVariable("GITHUB_ACTIONS") == "true") return GitHubJob();
  if (JobVariable("GITLAB_CI") == "true") return GitLabJob();
  return std::nullopt;
}

void AddCiJob(const CiJob& job, v1::GitContext& git) {
  if (git.commit().empty()) {
    git.set_commit(job.commit);
    git.set_shallow(true);
  }
  git.set_pull_request(job.pull_request);
  // A job of main may have checked out any other commit, which must not pass for one of main's.
  if (job.pull_request != 0 || (git.branch().empty() && git.commit() == job.commit))
    git.set_branch(job.branch);
}

}  // namespace gpubench::client
