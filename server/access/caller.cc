#include "server/access/caller.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>
#include <unistd.h>

#include <array>
#include <map>
#include <set>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "storage/tokens.h"

namespace gpubench::access {
namespace {

using google::protobuf::util::TimeUtil;

// The calls for which each role is the least.
const std::map<v1::Role, std::set<std::string_view>> kRules = {
    {v1::ROLE_READ,
     {"ListDevices", "ListKernels", "ExportRuns", "WatchRun", "GetRun", "ReadProfile",
      "ReadAssembly", "ListRuns", "DiffRuns", "ListPins", "ListAliases", "GetHistory", "GetStatus",
      "GetCaller", "GetLink", "ReadReport"}},
    {v1::ROLE_POST, {"PostRun", "SetPin", "RemovePin", "SetAlias"}},
    {v1::ROLE_RUN,
     {"FindMissingFiles", "UploadFiles", "PlanRun", "SubmitRun", "CancelRun", "Diagnose"}},
    {v1::ROLE_ADMIN,
     {"StopDaemon", "CreateToken", "ListTokens", "RevokeToken", "DrainDevice", "ResumeDevice",
      "ReadBackup", "Prune"}},
};

Error Refusal(std::string_view cause) {
  return {Code::kUnauthenticated,
          "{} Ask an admin for a `gpubench login` line, or for a GPUBENCH_TOKEN.", cause};
}

v1::Token WorkingToken(storage::Database& db, const std::string& digest) {
  const auto token = storage::FindToken(db, digest);
  if (!token) throw Refusal("This daemon does not know that token.");
  if (Works(*token)) return *token;
  const bool revoked = token->has_revoked();
  throw Refusal(fmt::format("The token {} {} on {:.10}.", token->name(),
                            revoked ? "was revoked" : "expired",
                            TimeUtil::ToString(revoked ? token->revoked() : token->expires())));
}

}  // namespace

Caller Caller::Operator(const std::string& name) {
  v1::Token token;
  token.set_user(name);
  token.set_role(v1::ROLE_ADMIN);
  return Caller(std::move(token));
}

bool Caller::Sees(const std::string& project) const {
  return token_.project().empty() || token_.project() == project;
}

void Caller::Require(v1::Role role, std::string_view what) const {
  if (Has(role)) return;
  throw Error(Code::kPermissionDenied,
              "{} needs the role {}, and the token {} has the role {}. Ask an admin for another.",
              what, Word(role), token_.name(), Word(token_.role()));
}

void Caller::RequireCall(std::string_view call) const {
  for (const auto& [role, calls] : kRules) {
    if (calls.contains(call)) return Require(role, "This");
  }
  throw Error(Code::kPermissionDenied, "No rule says who may call {}.", call);
}

void Caller::RequireProject(const std::string& project) const {
  if (Sees(project)) return;
  throw Error(
      Code::kPermissionDenied,
      "The token {} is limited to the project {}, and this is for {}. Name that project, or "
      "ask an admin for another token.",
      token_.name(), token_.project(), Abridge(project, 300));
}

void Caller::RequireRun(const v1::Run& run) const {
  if (Sees(run.project())) return;
  throw Error(Code::kPermissionDenied,
              "The token {} is limited to the project {}, and run {} is of another.", token_.name(),
              token_.project(), run.id());
}

std::optional<std::string> Caller::Within(const std::string& project) const {
  const std::string& chosen = project.empty() ? token_.project() : project;
  RequireProject(chosen);
  return chosen.empty() ? std::nullopt : std::optional(chosen);
}

bool Works(const v1::Token& token) {
  return !token.has_revoked() &&
         (!token.has_expires() || TimeUtil::GetCurrentTime() < token.expires());
}

void Caller::Recheck(storage::Database& db) const {
  if (!digest_.empty()) WorkingToken(db, digest_);
}

Caller Authenticate(storage::Database& db, std::string_view header) {
  constexpr std::string_view kScheme = "bearer ";
  if (Lower(header.substr(0, kScheme.size())) != kScheme)
    throw Refusal("This daemon needs a token.");
  // A secret is random and long, so a fast digest hides it as well as a slow one would.
  const std::string digest = Digest(header.substr(kScheme.size()));
  return Caller(WorkingToken(db, digest), digest);
}

std::string RandomSecret() {
  std::array<unsigned char, 24> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) throw SystemError("Cannot draw a secret");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace gpubench::access
