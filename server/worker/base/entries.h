// The C++ that names a build's entries and symbols and describes their types. The same text serves
// g++, nvcc and NVRTC.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/worker/device.h"

namespace gpubench::worker {

// An entry or a symbol of a spec.
struct Named {
  std::string name;
  wire::Usage usage;
  // The same in each build that has it, whatever else that has.
  std::uint64_t key = 0;
};

std::vector<Named> EntriesOf(const wire::BuildSpec& spec);
std::vector<Named> SymbolsOf(const wire::BuildSpec& spec);
// Those of its siblings too, each once.
std::vector<Named> AllEntriesOf(const wire::BuildSpec& spec);

// The names in the headers that IncludeOwn() takes.
const std::set<std::string>& OwnWords();

// An #include of a header of runtime/, for which the user's macros are put aside.
std::string IncludeOwn(const char* header, const wire::BuildSpec& spec);

// Follows runtime/describe.h and then the user's source. `storage` begins the definition of each
// variable that holds records.
std::string DescribingCode(const wire::BuildSpec& spec, const BlobReader& blobs,
                           std::string_view storage);

// After that code, a constant expression for the address of the overload that suits the entry.
std::string AddressOf(const Named& entry);

// The prefix of the names of the variables that hold its records.
std::string RecordsName(const Named& named);

}  // namespace gpubench::worker
