#include "server/worker/cuda/cubin.h"

#include <cxxabi.h>
#include <elf.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace gpubench::worker::cuda {
namespace {

// In a symbol's st_other: a `__global__` function.
constexpr unsigned char kEntryFlag = 0x10;

// These three throw std::out_of_range rather than read past the end.
std::string_view Slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  const std::string_view slice = bytes.substr(offset, size);
  if (slice.size() != size) throw std::out_of_range("cubin");
  return slice;
}

template <typename Record>
std::vector<Record> Records(std::string_view bytes, std::uint64_t offset, std::uint64_t count) {
  const std::string_view slice = Slice(bytes, offset, count * sizeof(Record));
  std::vector<Record> records(count);
  slice.copy(reinterpret_cast<char*>(records.data()), slice.size());
  return records;
}

std::string_view NameAt(std::string_view strings, std::uint64_t offset) {
  return strings.substr(offset, strings.find('\0', offset) - offset);
}

void ReadSymbols(std::string_view table, std::string_view strings, Cubin& cubin) {
  for (const Elf64_Sym& symbol : Records<Elf64_Sym>(table, 0, table.size() / sizeof(Elf64_Sym))) {
    if (symbol.st_shndx == SHN_UNDEF) continue;
    const std::string_view name = NameAt(strings, symbol.st_name);
    const int type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC && (symbol.st_other & kEntryFlag) != 0) cubin.kernels.push_back(name);
    if (type == STT_OBJECT) cubin.variables.push_back({.name = name, .size = symbol.st_size});
  }
}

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
  const Elf64_Ehdr header = Records<Elf64_Ehdr>(image, 0, 1)[0];
  if (!image.starts_with(ELFMAG) || header.e_machine != EM_CUDA) return std::nullopt;
  Records<Elf64_Phdr>(image, header.e_phoff, header.e_phnum);
  const auto sections = Records<Elf64_Shdr>(image, header.e_shoff, header.e_shnum);
  const auto content = [&](std::size_t index) {
    const Elf64_Shdr& section = sections.at(index);
    return section.sh_type == SHT_NOBITS ? "" : Slice(image, section.sh_offset, section.sh_size);
  };
  Cubin cubin;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    cubin.sections.push_back({.name = NameAt(content(header.e_shstrndx), sections[i].sh_name),
                              .size = sections[i].sh_size,
                              .content = content(i)});
    if (sections[i].sh_type == SHT_SYMTAB) {
      ReadSymbols(content(i), content(sections[i].sh_link), cubin);
    }
  }
  return cubin;
} catch (const std::out_of_range&) {
  return std::nullopt;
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
