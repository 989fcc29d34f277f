// The one way in which gpubench fails.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace gpubench {

// The values are gRPC's status codes.
enum class Code : std::uint8_t {
  kCancelled = 1,
  kInvalidArgument = 3,
  kNotFound = 5,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kAborted = 10,
  kInternal = 13,
  kUnavailable = 14,
  kUnauthenticated = 16,
};

// A code, and a message for a person that names the cause and ends with the next step.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  Error(Code code, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), code_(code) {}

  Code code() const { return code_; }

 private:
  Code code_;
};

// The error for wrong input.
template <typename... Args>
Error Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return Error(Code::kInvalidArgument, format, std::forward<Args>(args)...);
}

// The error for the system call that has just failed: `what`, then errno in words.
Error SystemError(std::string_view what, Code code = Code::kInternal);

}  // namespace gpubench
