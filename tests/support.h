// What tests of every folder share.
#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <stdexcept>
#include <string>

#include "proto/common/error.h"

namespace gpubench {

// The folder of the fake CUDA driver. A build without the CUDA Toolkit has none.
constexpr const char* kFakeDriver = GPUBENCH_BIN_DIR "/../fake-cuda";

// Its folder `cupti` is built only if the toolkit has CUPTI's headers.
inline bool HasFakeCupti() { return std::filesystem::exists(std::string(kFakeDriver) + "/cupti"); }

// pip's `nvidia` folder with CUDA 12.4, as PyTorch installs it. tests/run.sh fetches it.
constexpr const char* kCuda124 = GPUBENCH_BIN_DIR "/../cuda-12.4/nvidia";

// A message from its text format.
template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::invalid_argument(fmt::format("Not a {}: {}", message.GetTypeName(), text));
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

// The text format of a message, on one line. Newer versions of DebugString() are made not to parse.
inline std::string TextOf(const google::protobuf::Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  std::string text;
  printer.PrintToString(message, &text);
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace gpubench
