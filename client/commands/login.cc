#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/format/text.h"
#include "client/rpc/connection.h"
#include "proto/common/describe.h"
#include "proto/common/error.h"
#include "proto/common/file.h"

namespace gpubench::client {
namespace {

ExitCode LogIn(const Login& typed) {
  if (typed.server == "local" || typed.server.starts_with("unix:"))
    throw Invalid("A daemon on a Unix socket needs no login. Name it with --server.");
  std::vector<Login> logins = ReadLogins();
  const auto earlier = std::ranges::find(logins, typed.server, &Login::server);
  Login login = WithEnvironment(earlier == logins.end() ? Login{typed.server} : *earlier);
  if (!typed.token.empty()) login.token = typed.token;
  if (!typed.ca.empty()) login.ca = typed.ca;
  if (login.token.empty())
    throw Invalid("Give --token, or --token - to type it. An admin has a line that you can paste.");
  const v1::Token token = Connection(login).Call(&Stub::GetCaller, v1::GetCallerRequest()).token();
  if (earlier != logins.end()) logins.erase(earlier);
  logins.push_back(login);
  WriteLogins(logins);
  Print(Paragraph(fmt::format("Logged in to {} as {}.", login.server, DescribeToken(token)), {}));
  return ExitCode::kDone;
}

ExitCode LogOut(const std::string& server) {
  std::vector<Login> logins = ReadLogins();
  const std::string named = server.empty() && !logins.empty() ? logins.back().server : server;
  if (std::erase_if(logins, [&](const Login& login) { return login.server == named; }) == 0) {
    Print(Paragraph(fmt::format("You are not logged in{}.", named.empty() ? "" : " to " + named),
                    {}));
    return ExitCode::kDone;
  }
  WriteLogins(logins);
  Print(Paragraph(fmt::format("Logged out of {}. Commands now go to {}.", named,
                              logins.empty() ? "the private daemon" : logins.back().server),
                  {}));
  return ExitCode::kDone;
}

std::string TypedToken() {
  if (::isatty(STDIN_FILENO) == 0) return ReadAll(STDIN_FILENO);
  const char* typed = ::getpass("Token: ");
  return typed == nullptr ? "" : typed;
}

}  // namespace

Subcommand LoginCommand() {
  const auto login = std::make_shared<Login>();
  const Flag token = {"--token", "TOKEN",
                      "Or - to read it (default: $GPUBENCH_TOKEN, or the last one)",
                      [login](const std::string& value) {
                        login->token = ParseToken(value == "-" ? TypedToken() : value);
                      }};
  const Flag ca = {"--ca", "CA",
                   "How to know the server: sha256:PIN, a PEM file, system, or none for no TLS",
                   [login](const std::string& value) { login->ca = ParseCa(value); }};
  return {
      .name = "login",
      .summary = "Keep a token for a shared daemon, and use that daemon from now on",
      .examples = {"gpubench login gpu1:7420 --token gpb_... --ca sha256:...",
                   "gpubench login gpu1:7420 --token - --ca lab.pem"},
      .groups = {{"Options", {RequiredArgument("SERVER", "HOST:PORT", login->server), token, ca}}},
      .execute = [login](const std::string&) { return LogIn(*login); },
      .calls_daemon = false};
}

Subcommand LogoutCommand() {
  const auto server = std::make_shared<std::string>();
  return {
      .name = "logout",
      .summary = "Forget a login; its token works until an admin revokes it",
      .examples = {"gpubench logout", "gpubench logout gpu1:7420"},
      .groups = {{"Options", {TextFlag("SERVER", "", "Default: the last login", *server)}}},
      .execute =
          [server](const std::string& flag) { return LogOut(server->empty() ? flag : *server); },
      .calls_daemon = false};
}

}  // namespace gpubench::client
