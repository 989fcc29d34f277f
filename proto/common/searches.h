// What the client and the daemon both say of a search.
#pragma once

#include <string>

#include "gpubench/v1/tune.pb.h"

namespace gpubench {

// Whether a result, a chosen tuning or another search is of the search's variant and shape.
template <typename Message>
bool IsOf(const v1::Search& search, const Message& other) {
  return search.kernel() == other.kernel() && search.variant() == other.variant() &&
         search.shape() == other.shape();
}

// "gemm/tiled at m=4096".
std::string SearchName(const v1::Search& search);

// The winner, its gain and its ties. For a search without a winner, how it stands.
std::string DescribeSearch(const v1::Search& search);

}  // namespace gpubench
