#include "client/rpc/logins.h"

#include <absl/strings/ascii.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "client/checkout/home.h"
#include "proto/common/digest.h"
#include "proto/common/environment.h"
#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/login.h"
#include "proto/common/text.h"

namespace gpubench::client {
namespace {

constexpr const char* kFile = "logins.toml";

void Override(const char* name, std::string (*parse)(const std::string&), std::string& value) {
  try {
    if (!Variable(name).empty()) value = parse(Variable(name));
  } catch (const Error& error) {
    throw Invalid("{}: {}", name, error.what());
  }
}

}  // namespace

std::vector<Login> ReadLogins() {
  const std::optional<std::filesystem::path> home = HomeFolder();
  std::error_code unsearchable;
  if (!home || !std::filesystem::exists(*home / kFile, unsearchable)) return {};
  const auto damaged = [&] {
    return Invalid("{} is damaged. Remove it, and log in again.", (*home / kFile).string());
  };
  toml::table file;
  try {
    file = toml::parse(ReadFile(*home / kFile));
  } catch (const toml::parse_error&) {
    throw damaged();
  }
  std::vector<Login> logins;
  for (std::size_t i = 0; const auto entry = file["login"][i]; ++i) {
    logins.push_back(
        {entry["server"].value_or(""), entry["token"].value_or(""), entry["ca"].value_or("")});
    if (logins.back().server.empty() || logins.back().token.empty()) throw damaged();
  }
  return logins;
}

void WriteLogins(const std::vector<Login>& logins) {
  const std::optional<std::filesystem::path> home = HomeFolder();
  if (!home) throw Invalid("HOME is not set. Set GPUBENCH_HOME to a folder for your logins.");
  toml::array entries;
  for (const Login& login : logins)
    entries.push_back(
        toml::table{{"server", login.server}, {"token", login.token}, {"ca", login.ca}});
  std::ostringstream text;
  text << toml::table{{"login", entries}} << '\n';
  if (std::filesystem::create_directories(*home))
    std::filesystem::permissions(*home, std::filesystem::perms::owner_all);
  PrivateFile(*home / kFile).Append(text.str()).Commit();
}

std::string NamedServer(const std::string& flag) {
  return flag.empty() ? Variable("GPUBENCH_SERVER") : flag;
}

Login ChooseLogin(const std::string& flag) {
  const std::string named = NamedServer(flag);
  if (named == "local" || named.starts_with("unix:")) return {named};
  const std::vector<Login> logins = ReadLogins();
  if (named.empty() && logins.empty()) {
    // Or a job whose server is unset would quietly compare with an empty history.
    if (!Variable("GPUBENCH_TOKEN").empty())
      throw Invalid(
          "GPUBENCH_TOKEN is set, but no server. Set GPUBENCH_SERVER to HOST:PORT or local.");
    return {"local"};
  }
  const auto found =
      named.empty() ? logins.end() - 1 : std::ranges::find(logins, named, &Login::server);
  return WithEnvironment(found == logins.end() ? Login{named} : *found);
}

Login WithEnvironment(Login login) {
  Override("GPUBENCH_TOKEN", ParseToken, login.token);
  Override("GPUBENCH_CA", ParseCa, login.ca);
  return login;
}

std::string ParseToken(const std::string& text) {
  const std::string token(absl::StripAsciiWhitespace(text));
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (token.starts_with(kSecretPrefix) && std::ranges::all_of(token, fits)) return token;
  throw Invalid("That is no token. Give only the word that starts with {}, without quotes.",
                kSecretPrefix);
}

std::string ParseCa(const std::string& text) {
  std::string given(absl::StripAsciiWhitespace(text));
  if (given == kSystemCa || given == kNoTls) return given;
  if (Lower(given).starts_with(kPinPrefix)) {
    if (IsDigest(Lower(given).substr(kPinPrefix.size()))) return Lower(given);
    throw Invalid("A pin is {} and 64 hex digits. Copy all of it from the login line.", kPinPrefix);
  }
  if (given.starts_with(kSecretPrefix)) throw Invalid("That is a token, and not a CA.");
  const bool is_text = given.find("-----BEGIN") != std::string::npos;
  std::string pem = is_text ? given + '\n' : ReadFile(text);
  if (KeyPin(pem).empty())
    throw Invalid("{} has no certificate in PEM.", is_text ? "That text" : text);
  return ValidUtf8(pem);
}

}  // namespace gpubench::client
