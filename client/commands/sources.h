// Where `list` and `run` get their kernels from.
#pragma once

#include <functional>
#include <string>

#include "client/checkout/suite.h"
#include "client/rpc/connection.h"

namespace gpubench::client {

// Uploads the suite that -s names as `where`, and gives `spec` its sources, project and git
// context. The catalog needs none of them.
// Returns the suite; none for the catalog.
std::optional<Suite> AddSources(Connection& daemon, const std::string& where, v1::RunSpec& spec);

// Gives `spec` the suite's project, and the caller's Python and CUDA Toolkit.
void AddProjectAndTools(const Connection& daemon, const Suite& suite, v1::RunSpec& spec);

// Does `action`. If it fails because the suite lacks a kernel that `spec` names, the error also
// points at the catalog.
void WithCatalogHint(Connection& daemon, const v1::RunSpec& spec,
                     const std::function<void()>& action);

// For all the kernels of the suite that AddSources() has given `spec`.
v1::ListKernelsRequest ListRequestFor(const v1::RunSpec& spec);

}  // namespace gpubench::client
