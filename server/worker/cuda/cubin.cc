#include "server/worker/cuda/cubin.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "server/worker/base/elf.h"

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

std::vector<Attribute> AttributesOf(std::string_view section) {
  // A record is a format, an attribute and 16 bits, which in this format are the size of what
  // follows.
  constexpr char kSizedFormat = 4;
  std::vector<Attribute> attributes;
  while (section.size() >= 4) {
    const bool is_sized = section[0] == kSizedFormat;
    const std::size_t size = is_sized ? Elf::Records<std::uint16_t>(section.substr(2, 2))[0] : 0;
    attributes.push_back({section[1], is_sized ? section.substr(4, size) : section.substr(2, 2)});
    section.remove_prefix(std::min(4 + size, section.size()));
  }
  return attributes;
}

std::map<char, std::uint32_t> NeedsOf(std::string_view image, std::string_view kernel) {
  const Elf elf(image);
  const std::vector<Elf::Symbol> symbols = elf.Symbols();
  std::map<char, std::uint32_t> needs;
  for (const Elf64_Shdr& section : elf.sections()) {
    if (elf.NameOf(section) != ".nv.info") continue;
    for (const Attribute& attribute : AttributesOf(elf.Content(section))) {
      // A function's symbol, and a number.
      const auto words = Elf::Records<std::uint32_t>(attribute.value);
      if (words.size() == 2 && words[0] < symbols.size() && symbols[words[0]].name == kernel)
        needs[attribute.kind] = words[1];
    }
  }
  return needs;
}

std::vector<std::uint32_t> ParameterSizes(const Cubin& cubin, std::string_view kernel) {
  std::vector<std::uint32_t> sizes;
  const auto section =
      std::ranges::find(cubin.sections, ".nv.info." + std::string(kernel), &Cubin::Section::name);
  for (const auto& [kind, value] :
       AttributesOf(section != cubin.sections.end() ? section->content : "")) {
    // An index of 32 bits, the ordinal, the offset, and the size with flags.
    const auto words = Elf::Records<std::uint16_t>(value);
    if ((kind == Attribute::kParameter || kind == Attribute::kLargeParameter) &&
        words.size() >= 6) {
      sizes.resize(std::max<std::size_t>(sizes.size(), words[2] + 1));
      sizes[words[2]] = kind == Attribute::kParameter ? words[5] >> 2 : words[4];
    }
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

std::string Signature(std::string_view symbol) {
  const Declaration declaration = Demangle(symbol);
  std::string text = declaration.name;
  for (const std::string& type : declaration.parameters.value_or(std::vector<std::string>()))
    text += "," + type;
  return text;
}

}  // namespace gpubench::worker::cuda
