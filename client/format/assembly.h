// What `gpubench asm` prints.
#pragma once

#include <cstdint>
#include <string>

#include "client/format/text.h"
#include "gpubench/v1/service.pb.h"

namespace gpubench::client {

enum class Language : std::uint8_t { kSass, kPtx };

// Each kernel under its name. Empty if there is none in that language.
std::string ListingText(const v1::Assembly& assembly, Language language);

// The listing, after the counts of the run's one case.
std::string AssemblyText(const v1::GetRunResponse& results, const v1::Assembly& assembly,
                         Language language, const Style& style);

// The difference, after the counts that have changed.
std::string DifferenceText(const v1::DiffRunsResponse& diff, const v1::Disassembly& both,
                           Language language, const Style& style);

}  // namespace gpubench::client
