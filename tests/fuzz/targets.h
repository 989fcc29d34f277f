// What must hold for any input whatever. Each reader either takes it, and gives something sound, or
// throws an Error with kInvalidArgument. A target throws anything else that it finds.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace gpubench::fuzz {

// True if the reader took the input.
using Target = bool (*)(std::string_view input);

// By the name of the folder of seeds/ that suits each.
const std::map<std::string, Target>& Targets();

}  // namespace gpubench::fuzz
