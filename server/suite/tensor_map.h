// A tensor map of a suite, made concrete at one point.
#pragma once

#include <string>

#include "server/suite/scope.h"
#include "server/suite/suite.h"

namespace gpubench::suite {

// Fills all of `map` but its buffer, which has `count` elements of `type`. Returns why no GPU could
// make it, or else an empty string. Throws Error if it reaches beyond the buffer.
std::string MakeTensorMap(const TensorMapSpec& spec, wire::Type type, std::uint64_t count,
                          const Scope& scope, wire::Argument::TensorMap& map);

}  // namespace gpubench::suite
