// A case's terms, as v1::Term describes them.
#pragma once

#include <vector>

#include "server/plan/plan.h"
#include "server/suite/scope.h"

namespace gpubench::suite {

// Adds them to `made.result`. The rest of `made` is complete, and has its `buffers`.
void AddTerms(const KernelSpec& kernel, const VariantSpec& variant, const Scope& scope,
              const std::vector<wire::Buffer>& buffers, Case& made);

// Likewise for a command.
void AddTerms(const OwnProgram& program, v1::CaseResult& result);

}  // namespace gpubench::suite
