// NVRTC, the compiler that runs inside the worker. It needs neither a driver nor a GPU.
// Every function throws an Error that says so if there is no toolkit.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpubench::worker::cuda {

// What a compiler made of one source.
struct Compiled {
  // Empty if it failed.
  std::string cubin;
  // The names in the cubin of what was asked for, in the same order.
  std::vector<std::string> names;
  std::string log;
};

// Such as "13.0".
std::string NvrtcVersion();

// Whether the toolkit has a target such as "sm_90" or "sm_90a", going by its number.
bool KnowsArch(std::string_view arch);

// Compiles `source` to a cubin for `arch`, with the toolkit's headers last on the include path.
// `names` are expressions such as "&softmax<float>", which are instantiated.
Compiled CompileWithNvrtc(const std::string& source, const std::string& arch,
                          std::vector<std::string> options, const std::vector<std::string>& names);

}  // namespace gpubench::worker::cuda
