// Where a daemon may listen.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace gpubench::api {

struct Address {
  // An IPv6 address has its brackets.
  std::string host;
  std::uint16_t port = 0;

  std::string text() const { return host + ":" + std::to_string(port); }

  // As others would name it: with this machine's name in place of "every interface".
  Address FromOutside() const;
};

// Takes "HOST:PORT". Throws an Error with kInvalidArgument.
Address ParseAddress(const std::string& text);

// Whether a Unix socket can have this path.
bool FitsSocket(const std::filesystem::path& path);

// Takes "unix:PATH". Throws an Error with kInvalidArgument.
std::filesystem::path ParseSocket(const std::string& text);

}  // namespace gpubench::api
