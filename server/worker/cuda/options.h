// A spec's options, which are written for nvcc, as each compiler takes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpubench/worker/build.pb.h"

namespace gpubench::worker::cuda {

struct Options {
  // The spec's, or a target with more instructions that the options name, as in -arch=sm_90a.
  std::string arch;
  // Without those that choose the target or the kind of output, which are the worker's to choose.
  std::vector<std::string> nvcc;
  // Unset if one of them may change the device code and NVRTC does not have it.
  std::optional<std::vector<std::string>> nvrtc;
};

// The dialect is C++20 unless the spec names another.
Options ReadOptions(const wire::BuildSpec& spec);

}  // namespace gpubench::worker::cuda
