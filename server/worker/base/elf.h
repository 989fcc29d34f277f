// The sections and symbols of an ELF file: a cubin, or an object file of the host's.
#pragma once

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gpubench::worker {

// Views of `image`. Everything throws std::out_of_range rather than read past its end.
class Elf {
 public:
  explicit Elf(std::string_view image)
      : image_(image),
        header_(Records<Elf64_Ehdr>(Slice(0, sizeof(Elf64_Ehdr))).at(0)),
        sections_(
            Records<Elf64_Shdr>(Slice(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr)))) {
    Slice(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr));
  }

  template <typename Record>
  static std::vector<Record> Records(std::string_view bytes) {
    std::vector<Record> records(bytes.size() / sizeof(Record));
    bytes.copy(reinterpret_cast<char*>(records.data()), records.size() * sizeof(Record));
    return records;
  }

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Elf64_Shdr>& sections() const { return sections_; }

  // Empty for a section that only reserves room.
  std::string_view Content(const Elf64_Shdr& section) const {
    return section.sh_type == SHT_NOBITS ? "" : Slice(section.sh_offset, section.sh_size);
  }
  std::string_view NameOf(const Elf64_Shdr& section) const {
    return StringAt(header_.e_shstrndx, section.sh_name);
  }

  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;
  };
  std::vector<Symbol> Symbols() const {
    std::vector<Symbol> symbols;
    for (const Elf64_Shdr& table : sections_) {
      if (table.sh_type != SHT_SYMTAB) continue;
      for (const Elf64_Sym& entry : Records<Elf64_Sym>(Content(table)))
        symbols.push_back({StringAt(table.sh_link, entry.st_name), entry});
    }
    return symbols;
  }

  // Those that patch the section of this index. A record of SHT_REL gets the addend 0.
  std::vector<Elf64_Rela> RelocationsOf(std::size_t index) const {
    std::vector<Elf64_Rela> all;
    for (const Elf64_Shdr& table : sections_) {
      if (table.sh_info != index) continue;
      if (table.sh_type == SHT_RELA)
        std::ranges::copy(Records<Elf64_Rela>(Content(table)), std::back_inserter(all));
      if (table.sh_type != SHT_REL) continue;
      for (const Elf64_Rel& record : Records<Elf64_Rel>(Content(table)))
        all.push_back({record.r_offset, record.r_info, 0});
    }
    return all;
  }

  // All that a loader takes from the section, without its name and relocations.
  std::string Describe(const Elf64_Shdr& section) const {
    return fmt::format("{} {} {} {}:{}", section.sh_type, section.sh_flags, section.sh_addralign,
                       section.sh_size, Content(section));
  }

 private:
  std::string_view Slice(std::uint64_t offset, std::uint64_t size) const {
    const std::string_view slice = image_.substr(offset, size);
    if (slice.size() != size) throw std::out_of_range("ELF");
    return slice;
  }
  std::string_view StringAt(std::size_t section, std::uint64_t offset) const {
    const std::string_view rest = Content(sections_.at(section)).substr(offset);
    return rest.substr(0, rest.find('\0'));
  }

  std::string_view image_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace gpubench::worker
