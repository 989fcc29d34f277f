// Shorter names for cases that are shown together.
#pragma once

#include <string>
#include <vector>

namespace gpubench::client {

// Takes the kernel and the axis values that all of `names` have out of each, so that different
// names stay different. Gives what it took, as "softmax: dtype=f32, rows=8"; empty if nothing.
std::string RemoveSharedParts(const std::vector<std::string*>& names);

}  // namespace gpubench::client
