#include "proto/common/environment.h"

#include <unistd.h>

#include <array>
#include <cstdlib>

namespace gpubench {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string HostName() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace gpubench
