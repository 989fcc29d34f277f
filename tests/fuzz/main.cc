// libFuzzer's entry point. FUZZ_TARGET names the target.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("FUZZ_TARGET");
  static const auto target = gpubench::fuzz::Targets().at(name != nullptr ? name : "results");
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
