// What tests of every folder share.
#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <stdexcept>
#include <string>

#include "proto/error.h"

namespace gpubench {

// The folder of the fake CUDA driver. A build without the CUDA Toolkit has none.
constexpr const char* kFakeDriver = GPUBENCH_BIN_DIR "/../fake-cuda";

// A message from its text format.
template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::invalid_argument("Not a " + message.GetTypeName() + ": " + text);
  }
  return message;
}

// The message of the Error that `action` throws.
template <typename Action>
std::string ErrorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace gpubench
