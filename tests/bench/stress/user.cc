#include "tests/bench/stress/user.h"

#include <fmt/format.h>

#include "client/rpc/post.h"
#include "client/rpc/runs.h"
#include "client/rpc/upload.h"

namespace gpubench::stress {

using client::Stub;

User::User(client::Connection& admin, const std::string& name, bool patient) : name_(name) {
  v1::CreateTokenRequest request;
  request.set_name(name);
  request.set_role(v1::ROLE_RUN);
  const v1::CreateTokenResponse created = admin.Call(&Stub::CreateToken, request);
  const std::chrono::minutes patience(patient ? 5 : 0);
  daemon_ = std::make_unique<client::Connection>(
      client::Login{created.server(), created.secret(), created.ca()},
      client::Patience{patience, patience});
}

v1::Run User::Submit() {
  static const client::Suite suite =
      client::FindSuite(GPUBENCH_SOURCE_DIR "/tests/e2e/suites/gpu").value();
  v1::RunSpec spec;
  *spec.mutable_sources() = client::Upload(*daemon_, suite);
  spec.mutable_selection()->add_variants("tuned");
  spec.mutable_config()->set_max_seconds(0.01);
  (*spec.mutable_labels())["mark"] = fmt::format("{} {}", name_, ++marks_);
  return client::Submit(*daemon_, spec).run();
}

v1::Run User::Post(int milliseconds) {
  const std::string file = folder_.path() / "r.csv";
  WriteFile(file, fmt::format("name,value,unit\nparse,{},ms\n", milliseconds));
  v1::PostSpec spec;
  spec.set_project(name_);
  (*spec.mutable_labels())["mark"] = fmt::format("{} {}", name_, ++marks_);
  return client::Post(*daemon_, spec, {file}).runs().at(0);
}

std::set<std::string> User::Follow(const v1::Run& run) {
  const v1::GetRunResponse ended =
      client::Follow(*daemon_, client::RefTo(run), [](const v1::Run&) {});
  // Kills that come in quick succession look like the run's own doing.
  if (ended.run().error().starts_with("The daemon died twice")) return {};
  std::set<std::string> cases;
  std::set<std::string> gpus;
  for (const v1::CaseResult& result : ended.results()) {
    if (result.status() == v1::CASE_STATUS_OK) cases.insert(result.name());
    gpus.insert(result.conditions().device().id());
  }
  if (ended.run().state() != v1::RUN_STATE_FINISHED || ended.results_size() != kGroups ||
      cases.size() != kGroups)
    throw std::runtime_error("A run went wrong: " + ended.ShortDebugString());
  return gpus;
}

std::set<std::string> User::TakeRound() {
  const v1::Run run = Submit();
  Post(10);
  v1::DiffRunsRequest request;
  request.set_baseline("previous");
  *request.mutable_current() = client::RefTo(Post(20));
  const v1::DiffRunsResponse diff = daemon_->Collect(&Stub::DiffRuns, request);
  if (diff.cases_size() != 1 || diff.cases(0).verdict() != v1::VERDICT_REGRESSED)
    throw std::runtime_error("A diff went wrong: " + diff.ShortDebugString());
  return Follow(run);
}

}  // namespace gpubench::stress
