#include "server/admin/tokens.h"

#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cctype>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/login.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/records/request_checks.h"
#include "storage/tokens.h"

namespace gpubench::admin {
namespace {

using google::protobuf::util::TimeUtil;

constexpr int kMostListed = 5000;

void CheckName(const std::string& name) {
  // A name is logged and listed.
  if (name.starts_with(kSecretPrefix))
    throw Invalid(
        "That is a token's secret. Give its name, as `gpubench admin token list` has it.");
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-.@").find(c) != std::string_view::npos;
  };
  if (std::isalnum(static_cast<unsigned char>(name[0])) == 0 || name.size() > 100 ||
      !std::ranges::all_of(name, fits)) {
    throw Invalid(
        R"(The name of a token or a user has up to 100 ASCII letters, digits and "_-.@", )"
        "and starts with a letter or a digit.");
  }
}

}  // namespace

v1::CreateTokenResponse CreateToken(storage::Database& db, const access::Caller& caller,
                                    const v1::CreateTokenRequest& request) {
  v1::CreateTokenResponse response;
  v1::Token& token = *response.mutable_token();
  token.set_name(request.name());
  token.set_user(request.user().empty() ? request.name() : request.user());
  token.set_role(request.role());
  token.set_project(request.project());
  token.set_created_by(caller.name());
  *token.mutable_created() = TimeUtil::GetCurrentTime();
  CheckName(token.name());
  CheckName(token.user());
  records::CheckLength("project's name", token.project());
  if (token.role() == v1::ROLE_UNSPECIFIED || !v1::Role_IsValid(token.role()))
    throw Invalid("A token needs a role: read, post, run or admin.");
  if (token.role() == v1::ROLE_ADMIN && !token.project().empty())
    throw Invalid("An admin can make any token, and so cannot be limited to a project.");
  if (request.has_lifetime()) {
    records::CheckedAge(request.lifetime());
    *token.mutable_expires() = token.created() + request.lifetime();
  }
  response.set_secret(fmt::format("{}{}", kSecretPrefix, access::RandomSecret()));
  if (!storage::InsertToken(db, Digest(response.secret()), token, access::Works)) {
    throw Error(
        Code::kFailedPrecondition,
        "There is a token {0} already. Revoke it first or, for a second one, choose another "
        "name and add --user {0}.",
        token.name());
  }
  spdlog::info("user={:?} made the token {:?}, with the role {}", caller.name(), token.name(),
               Word(token.role()));
  return response;
}

v1::ListTokensResponse ListTokens(storage::Database& db) {
  const std::vector<v1::Token> tokens = storage::FindTokens(db, kMostListed);
  v1::ListTokensResponse response;
  response.mutable_tokens()->Add(tokens.begin(), tokens.end());
  return response;
}

v1::RevokeTokenResponse RevokeToken(storage::Database& db, const access::Caller& caller,
                                    const v1::RevokeTokenRequest& request) {
  CheckName(request.name());
  const auto token = storage::RevokeToken(db, request.name(), TimeUtil::GetCurrentTime());
  if (!token) {
    std::vector<std::string> names;
    for (const v1::Token& other : storage::FindTokens(db, kMostListed)) {
      if (access::Works(other)) names.push_back(other.name());
    }
    throw Error(Code::kNotFound, "{}", UnknownName("token", request.name(), "tokens", names));
  }
  spdlog::info("user={:?} revoked the token {:?}", caller.name(), token->name());
  v1::RevokeTokenResponse response;
  *response.mutable_token() = *token;
  return response;
}

}  // namespace gpubench::admin
