#include <fmt/format.h>

#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/format/text.h"
#include "client/rpc/connection.h"
#include "proto/common/describe.h"
#include "proto/common/error.h"
#include "proto/common/login.h"
#include "proto/common/text.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

v1::Role ParseRole(const std::string& word) {
  std::vector<std::string> words;
  for (const v1::Role role : {v1::ROLE_READ, v1::ROLE_POST, v1::ROLE_RUN, v1::ROLE_ADMIN}) {
    if (words.emplace_back(Word(role)) == Lower(word)) return role;
  }
  throw Invalid("{}", UnknownName("role", word, "roles", words));
}

Subcommand CreateCommand() {
  const auto request = std::make_shared<v1::CreateTokenRequest>();
  const Flag role = {
      .names = "--role",
      .value = "ROLE",
      .help = "read, post, run or admin; each may do all that those before it may",
      .set = [request](const std::string& word) { request->set_role(ParseRole(word)); },
      .required = true};
  const Flag expires = {
      "--expires", "AGE", "Such as 12h or 90d (default: never)",
      [request](const std::string& age) { *request->mutable_lifetime() = ParseAgeFlag(age); }};
  const auto execute = [request](const std::string& server) {
    const v1::CreateTokenResponse created = Connection(server).Call(&Stub::CreateToken, *request);
    Say(fmt::format("This line logs in {}. It is not shown again:",
                    DescribeToken(created.token())));
    Print(Printable(LoginLine(created)) + '\n');
    return ExitCode::kDone;
  };
  return {.name = "create",
          .summary = "Make a token, and print the line that logs in with it",
          .examples = {"gpubench admin token create ada --role run",
                       "gpubench admin token create ci --role post --project ops --expires 365d"},
          .groups = {{"Options",
                      {RequiredArgument("NAME", "A person, or a CI job", *request->mutable_name()),
                       role,
                       TextFlag("--project", "NAME", "The only project that it can see and add to",
                                *request->mutable_project()),
                       expires,
                       TextFlag("--user", "NAME", "Who owns its runs (default: NAME)",
                                *request->mutable_user())}}},
          .execute = execute};
}

Subcommand ListTokensCommand() {
  const auto output = std::make_shared<Output>();
  const auto execute = [output](const std::string& server) {
    output->Emit(TokensReport(Connection(server).Call(&Stub::ListTokens, v1::ListTokensRequest())));
    return ExitCode::kDone;
  };
  return {.name = "list",
          .summary = "List the tokens, without their secrets",
          .examples = {"gpubench admin token list"},
          .groups = {output->Flags()},
          .execute = execute};
}

Subcommand RevokeCommand() {
  const auto request = std::make_shared<v1::RevokeTokenRequest>();
  const auto execute = [request](const std::string& server) {
    const v1::Token token = Connection(server).Call(&Stub::RevokeToken, *request).token();
    Print(Paragraph(fmt::format("The token {} is revoked.", token.name()), {}));
    return ExitCode::kDone;
  };
  return {.name = "revoke",
          .summary = "End a token at once; the runs that it has submitted go on",
          .examples = {"gpubench admin token revoke ci"},
          .groups = {{"Options",
                      {RequiredArgument("NAME", "As in the list", *request->mutable_name())}}},
          .execute = execute};
}

}  // namespace

Subcommand TokenCommand() {
  return {.name = "token",
          .summary = "Create, list and revoke tokens",
          .examples = {"gpubench admin token create ada --role run"},
          .children = {CreateCommand(), ListTokensCommand(), RevokeCommand()}};
}

}  // namespace gpubench::client
