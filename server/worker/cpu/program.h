// A program on the cpu device.
#pragma once

#include <memory>

#include "server/worker/device.h"

namespace gpubench::worker {

// As Device::Load(). A launch beyond CUDA's limits is KIND_UNLAUNCHABLE, and one with clusters
// KIND_UNSUPPORTED.
std::unique_ptr<Program> LoadCpuProgram(const wire::Program& program,
                                        const wire::Artifact& artifact, const Bindings& bindings);

// As Device::Adopt().
std::unique_ptr<Program> AdoptCpuProgram(Callbacks callbacks);

}  // namespace gpubench::worker
