#include "server/worker/cuda/cubin.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "server/worker/cuda/elf.h"

namespace gpubench::worker::cuda {
namespace {

// In a symbol's st_other: a `__global__` function.
constexpr unsigned char kEntryFlag = 0x10;

// Splits at the commas that are outside all brackets.
std::vector<std::string> SplitList(std::string_view list) {
  std::vector<std::string> items;
  int depth = 0;
  for (const char c : list) {
    if (items.empty()) items.emplace_back();
    depth += static_cast<int>(c == '<' || c == '(') - static_cast<int>(c == '>' || c == ')');
    if (c == ',' && depth == 0) {
      items.emplace_back();
    } else if (c != ' ' || !items.back().empty()) {
      items.back() += c;
    }
  }
  return items;
}

}  // namespace

std::optional<Cubin> ReadCubin(std::string_view image) try {
  const Elf elf(image);
  if (!image.starts_with(ELFMAG) || elf.header().e_machine != EM_CUDA) return std::nullopt;
  Cubin cubin;
  for (const Elf64_Shdr& section : elf.sections())
    cubin.sections.push_back(
        {.name = elf.NameOf(section), .size = section.sh_size, .content = elf.Content(section)});
  for (const auto& [name, symbol] : elf.Symbols()) {
    if (symbol.st_shndx == SHN_UNDEF) continue;
    const int type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC && (symbol.st_other & kEntryFlag) != 0) cubin.kernels.push_back(name);
    if (type == STT_OBJECT) cubin.variables.push_back({.name = name, .size = symbol.st_size});
  }
  return cubin;
} catch (const std::out_of_range&) {
  return std::nullopt;
}

std::vector<std::uint32_t> ParameterSizes(const Cubin& cubin, std::string_view kernel) {
  // A record of .nv.info is a format, an attribute and 16 bits, which in this format are the size
  // of what follows. The second attribute serves where the parameters take over 4 KiB.
  constexpr char kSizedFormat = 4;
  constexpr char kParameter = 0x17;
  constexpr char kLargeParameter = 0x45;
  std::vector<std::uint32_t> sizes;
  const auto section =
      std::ranges::find(cubin.sections, ".nv.info." + std::string(kernel), &Cubin::Section::name);
  std::string_view rest = section != cubin.sections.end() ? section->content : "";
  while (rest.size() >= 4) {
    const std::size_t length =
        4 + (rest[0] == kSizedFormat ? Elf::Records<std::uint16_t>(rest.substr(2, 2))[0] : 0);
    // After the record's own four bytes: an index, the ordinal, the offset, and the size with
    // flags.
    const auto words = Elf::Records<std::uint16_t>(rest.substr(0, length));
    if ((rest[1] == kParameter || rest[1] == kLargeParameter) && words.size() >= 8) {
      sizes.resize(std::max<std::size_t>(sizes.size(), words[4] + 1));
      sizes[words[4]] = rest[1] == kParameter ? words[7] >> 2 : words[6];
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
  return sizes;
}

Declaration Demangle(std::string_view symbol) {
  const std::string mangled(symbol);
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      &std::free);
  if (demangled == nullptr) return {.name = mangled};
  std::string_view text = demangled.get();
  if (!text.ends_with(')')) return {.name = std::string(text)};
  // Only templates have their result in their name.
  if (text.starts_with("void ")) text.remove_prefix(5);
  std::size_t open = text.size() - 1;
  for (int depth = 1; depth > 0 && open > 0;) {
    --open;
    depth += static_cast<int>(text[open] == ')') - static_cast<int>(text[open] == '(');
  }
  return {.name = std::string(text.substr(0, open)),
          .parameters = SplitList(text.substr(open + 1, text.size() - open - 2))};
}

}  // namespace gpubench::worker::cuda
