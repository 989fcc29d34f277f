#include "proto/common/error.h"

#include <cerrno>
#include <system_error>

namespace gpubench {

Error SystemError(std::string_view what, Code code) {
  return {code, "{}: {}", what, std::generic_category().message(errno)};
}

}  // namespace gpubench
