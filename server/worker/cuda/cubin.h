// Reading a cubin, which is an ELF file, and the C++ names in it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpubench::worker::cuda {

// Views of a cubin's parts.
struct Cubin {
  struct Section {
    std::string_view name;
    std::uint64_t size = 0;
    // Empty for one that only reserves room.
    std::string_view content;
  };
  struct Variable {
    std::string_view name;
    std::uint64_t size = 0;
  };

  std::vector<Section> sections;
  std::vector<std::string_view> kernels;
  std::vector<Variable> variables;
};

// Empty unless `image` is a whole cubin. The driver is given no length, and trusts what it reads.
std::optional<Cubin> ReadCubin(std::string_view image);

// The bytes of each of a kernel's parameters.
std::vector<std::uint32_t> ParameterSizes(const Cubin& cubin, std::string_view kernel);

// What a symbol's name tells of its declaration.
struct Declaration {
  // "ns::softmax<float, 4>".
  std::string name;
  // Such as "float const*". Unset for a variable or an `extern "C"` function.
  std::optional<std::vector<std::string>> parameters;
};

Declaration Demangle(std::string_view symbol);

}  // namespace gpubench::worker::cuda
