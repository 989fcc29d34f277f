// One launch of a user's kernel.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "server/worker/base/arguments.h"
#include "server/worker/cuda/gpu.h"

namespace gpubench::worker::cuda {

class Launch {
 public:
  // Throws KIND_MISMATCH if the call does not fit the
  // kernel, and KIND_UNLAUNCHABLE if it is beyond what the GPU can do.
  Launch(const Gpu& gpu, CUfunction kernel, const wire::Call& call, const wire::Artifact& artifact,
         const Bindings& bindings);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  // Puts it on the GPU's stream. KIND_UNLAUNCHABLE if the driver refuses.
  void Queue();

 private:
  int Attribute(CUfunction_attribute attribute) const;
  void Limit(std::uint64_t asked, std::uint64_t most, std::string_view what) const;
  void CheckExtents(const Gpu& gpu, const wire::Call& call) const;
  void ReserveSharedMemory(const Gpu& gpu, std::uint32_t bytes);
  CUlaunchAttributeValue& Add(CUlaunchAttributeID attribute);
  void FormClusters(const Gpu& gpu, const wire::Call& call);
  void Cooperate(const Gpu& gpu, const wire::Call& call);

  std::string name_;
  CUfunction kernel_;
  CUlaunchConfig config_;
  // The first `config_.numAttrs` are in use.
  std::array<CUlaunchAttribute, 3> attributes_{};
  PackedArguments arguments_;
};

}  // namespace gpubench::worker::cuda
