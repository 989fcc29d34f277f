// Turns the CUDA syntax that no macro can express into C++.
#pragma once

#include <string>
#include <string_view>

namespace gpubench::worker {

// Rewrites `<<<>>>` launches, qualifiers such as `__shared__`, and inline PTX in a preprocessor's
// output, in terms of runtime/cuda/. Every token stays on its line. What is malformed is left for
// the compiler to report.
std::string RewriteCuda(std::string_view preprocessed);

}  // namespace gpubench::worker
