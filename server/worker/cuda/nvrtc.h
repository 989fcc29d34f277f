// NVRTC, the compiler that runs inside the worker. It needs neither a driver nor a GPU.
// Both functions throw an Error if the toolkit's library does not load.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/worker/cuda/toolkit.h"

namespace gpubench::worker::cuda {

// What a compiler made of one source.
struct Compiled {
  // Empty if it failed.
  std::string cubin;
  // The names in the cubin of what was asked for, in the same order.
  std::vector<std::string> names;
  std::string log;
  // What the cubin was made of. Empty for a prebuilt one.
  std::string ptx = {};
};

// Whether the toolkit has a target such as "sm_90", "sm_90a" or "sm_100f".
bool KnowsArch(const Toolkit& toolkit, std::string_view arch);

// Compiles `source` to a cubin for `arch`, with the toolkit's headers last on the include path.
// `names` are expressions such as "&softmax<float>", which are instantiated.
Compiled CompileWithNvrtc(const Toolkit& toolkit, const std::string& source,
                          const std::string& arch, std::vector<std::string> options,
                          const std::vector<std::string>& names);

}  // namespace gpubench::worker::cuda
