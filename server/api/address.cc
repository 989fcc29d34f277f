#include "server/api/address.h"

#include <re2/re2.h>
#include <sys/un.h>

#include "proto/common/environment.h"
#include "proto/common/error.h"

namespace gpubench::api {

constexpr std::size_t kLongestSocket = sizeof(sockaddr_un::sun_path) - 1;

Address Address::FromOutside() const {
  return host == "0.0.0.0" || host == "[::]" ? Address{HostName(), port} : *this;
}

Address ParseAddress(const std::string& text) {
  Address address;
  if (!RE2::FullMatch(text, R"((\w[\w.-]*|\[[[:xdigit:]:.]+\]):(\d+))", &address.host,
                      &address.port))
    throw Invalid(R"("{}" is not an address. Write HOST:PORT, such as 0.0.0.0:7420.)", text);
  return address;
}

bool FitsSocket(const std::filesystem::path& path) {
  return !path.empty() && path.native().size() <= kLongestSocket;
}

std::filesystem::path ParseSocket(const std::string& text) {
  std::string path = text.substr(text.starts_with("unix://") ? 7 : 5);
  if (FitsSocket(path)) return path;
  throw Invalid(
      R"(A socket's path has 1 to {} bytes, and "{}" has {}. Give another with --listen.)",
      kLongestSocket, path, path.size());
}

}  // namespace gpubench::api
