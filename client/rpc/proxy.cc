#include "client/rpc/proxy.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <cstdlib>

#include "client/format/text.h"
#include "proto/common/environment.h"
#include "proto/common/findings.h"
#include "proto/common/login.h"

namespace gpubench::client {
namespace {

std::string HostOf(const std::string& address) {
  std::string host = address.substr(0, address.rfind(':'));
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  return host;
}

// gRPC reads the first that is set, even to nothing.
const char* FirstSet(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::getenv(name) != nullptr) return name;
  }
  return *std::rbegin(names);
}

const char* ExemptionsVariable() { return FirstSet({"no_grpc_proxy", "no_proxy"}); }

}  // namespace

bool IsOnThisMachine(const std::string& address) {
  return address.starts_with("unix:") || IsLoopback(address);
}

std::string ProxyVariableFor(const std::string& address) {
  const char* name = FirstSet({"grpc_proxy", "https_proxy", "http_proxy"});
  if (IsOnThisMachine(address) || Variable(name).empty()) return "";
  for (const std::string& exempt : Split(Variable(ExemptionsVariable()), ',')) {
    if (absl::EndsWithIgnoreCase(HostOf(address), absl::StripAsciiWhitespace(exempt))) return "";
  }
  return name;
}

std::string CommandToBypassProxy(const std::string& address) {
  return fmt::format("export {0}={1}${{{0}:+,${0}}}", ExemptionsVariable(),
                     ShellWord(HostOf(address)));
}

}  // namespace gpubench::client
