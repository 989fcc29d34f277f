// What a compiled variant asks of the compiler at one point.
#pragma once

#include "server/suite/file_set.h"
#include "server/suite/planner.h"
#include "server/suite/scope.h"

namespace gpubench::suite {

// Without its entries, symbols, architecture and files.
wire::BuildSpec MakeBuildSpec(const KernelSpec& kernel, const VariantSpec& variant,
                              const Scope& scope, FileSet& files, const Target& target);

}  // namespace gpubench::suite
