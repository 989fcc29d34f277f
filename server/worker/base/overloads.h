// Choosing among the functions of one name, by a variant's `kind` and `pass`.
#pragma once

#include <string>
#include <vector>

#include "server/worker/base/entries.h"

namespace gpubench::worker {

// The most signatures. Each is one level of a template's recursion, which compilers limit.
constexpr std::size_t kHighestRank = 64;

// The type of a function, as the parameter of a template.
struct Signature {
  // Such as "typename gpubench_0". May be empty.
  std::vector<std::string> deduced;
  std::string result;
  std::vector<std::string> parameters;
};

// The first of these that fits exactly one function of the entry's name chooses it.
std::vector<Signature> SignaturesFor(const Named& entry, const wire::BuildSpec& spec,
                                     const BlobReader& blobs);

}  // namespace gpubench::worker
