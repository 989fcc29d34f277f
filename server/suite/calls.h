// A variant's launches, setup and symbols, made concrete at one point.
#pragma once

#include <map>
#include <string>

#include "server/suite/scope.h"
#include "server/suite/suite.h"

namespace gpubench::suite {

// A case's args, by name.
using Arguments = std::map<std::string, wire::Argument>;

// For an item that is a name or a typed expression.
wire::Argument MakeArgument(const PassSpec& passed, const Arguments& arguments, const Scope& scope);

// What keeps a case from running. Each is empty if nothing does.
struct Obstacles {
  // Why no device could make one of its launches.
  std::string unlaunchable;
  // Why only a GPU could.
  std::string needs_gpu;
};

// Adds the calls, symbols and conversions to `program`, and what they name to `spec`. `buffers` are
// the group's.
Obstacles AddCalls(const KernelSpec& kernel, const VariantSpec& variant, const Arguments& arguments,
                   const std::vector<wire::Buffer>& buffers, const Scope& scope,
                   wire::BuildSpec& spec, wire::Program& program);

// Why no GPU, or not this device, could make one of the variant's launches; empty if it could.
std::string WhyUnlaunchable(const VariantSpec& variant, const Scope& scope);

}  // namespace gpubench::suite
