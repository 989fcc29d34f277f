#include "proto/common/words.h"

#include <algorithm>
#include <cctype>

namespace gpubench {

std::string Word(const google::protobuf::EnumDescriptor& type, int value) {
  const google::protobuf::EnumValueDescriptor* known = type.FindValueByNumber(value);
  if (known == nullptr) return std::to_string(value);
  // "CaseStatus" has the prefix "CASE_STATUS_": one underscore for each capital.
  const auto capitals = std::ranges::count_if(type.name(), [](char c) { return std::isupper(c); });
  std::string word(known->name().substr(type.name().size() + capitals));
  std::ranges::transform(word, word.begin(), [](char c) { return std::tolower(c); });
  return word == "unspecified" ? "" : word;
}

}  // namespace gpubench
