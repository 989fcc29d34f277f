#include "server/worker/cuda/reach.h"

#include <re2/re2.h>

#include <map>

#include "server/worker/cuda/elf.h"

namespace gpubench::worker::cuda {
namespace {

// An object's index, and that of one of its sections.
using Place = std::pair<std::size_t, std::size_t>;

}  // namespace

std::set<std::string> SymbolsReached(const std::vector<std::string>& objects,
                                     const std::string& function) {
  std::map<std::string_view, Place> globals;
  std::multimap<Place, std::string_view> names;
  std::multimap<Place, Elf::Symbol> references;
  for (std::size_t object = 0; object < objects.size(); ++object) {
    const Elf elf(objects[object]);
    const std::vector<Elf::Symbol> symbols = elf.Symbols();
    for (const auto& [name, entry] : symbols) {
      if (entry.st_shndx == SHN_UNDEF) continue;
      names.emplace(Place(object, entry.st_shndx), name);
      if (ELF64_ST_BIND(entry.st_info) != STB_LOCAL)
        globals.emplace(name, Place(object, entry.st_shndx));
    }
    for (const Elf64_Shdr& section : elf.sections()) {
      if (section.sh_type != SHT_RELA) continue;
      for (const Elf64_Rela& relocation : Elf::Records<Elf64_Rela>(elf.Content(section)))
        references.emplace(Place(object, section.sh_info),
                           symbols.at(ELF64_R_SYM(relocation.r_info)));
    }
  }
  std::set<std::string> reached;
  std::set<Place> seen;
  std::vector<Place> open;
  if (globals.contains(function)) open.push_back(globals[function]);
  while (!open.empty()) {
    const Place place = open.back();
    open.pop_back();
    if (!seen.insert(place).second) continue;
    for (auto [it, end] = names.equal_range(place); it != end; ++it) reached.emplace(it->second);
    for (auto [it, end] = references.equal_range(place); it != end; ++it) {
      const auto& [name, entry] = it->second;
      if (entry.st_shndx != SHN_UNDEF) {
        open.emplace_back(place.first, entry.st_shndx);
      } else if (globals.contains(name)) {
        open.push_back(globals[name]);
      }
    }
  }
  return reached;
}

bool IsSelfContained(std::string_view ptx, const std::string& kernel) {
  static const RE2 kVariable(
      R"(\n(?:\.visible |\.weak |\.extern )?\.(?:global|const|shared) [^\n=;\[]* ([\w$]+) ?[\[=;])",
      RE2::Latin1);
  static const RE2 kCall(R"(\scall[. ])", RE2::Latin1);
  const std::size_t start = ptx.rfind(".entry " + kernel + "(");
  if (start == std::string_view::npos) return false;
  const std::string body(ptx.substr(start, ptx.find("\n}\n", start) - start));
  re2::StringPiece rest(ptx.data(), ptx.size());
  for (std::string variable; RE2::FindAndConsume(&rest, kVariable, &variable);) {
    if (body.find(variable) != std::string::npos) return false;
  }
  return !RE2::PartialMatch(body, kCall);
}

}  // namespace gpubench::worker::cuda
