// Reading a cubin, which is an ELF file, and the C++ names in it.
#pragma once

#include <cstdint>
#include <map>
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

// A record of a section whose name starts with .nv.info. nvdisasm prints their kinds by name.
struct Attribute {
  static constexpr char kParameterBank = 0x0a;
  static constexpr char kFrameSize = 0x11;
  static constexpr char kParameter = 0x17;
  static constexpr char kRegisters = 0x2f;
  // Serves where the parameters take over 4 KiB.
  static constexpr char kLargeParameter = 0x45;

  char kind;
  std::string_view value;
};

std::vector<Attribute> AttributesOf(std::string_view section);

// What a whole cubin says of a kernel's registers and stack, by the kinds of Attribute.
std::map<char, std::uint32_t> NeedsOf(std::string_view image, std::string_view kernel);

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

// The name with its parameters. It is the same on the host and the device, where a static kernel's
// symbols differ.
std::string Signature(std::string_view symbol);

}  // namespace gpubench::worker::cuda
