#include "server/worker/cuda/reach.h"

#include <re2/re2.h>

#include <map>

#include "proto/common/digest.h"
#include "server/worker/base/elf.h"
#include "server/worker/cuda/cubin.h"

namespace gpubench::worker::cuda {
namespace {

// An object's index, and that of one of its sections.
using Place = std::pair<std::size_t, std::size_t>;

class Walk {
 public:
  explicit Walk(const std::vector<std::string>& objects) : files_(objects.begin(), objects.end()) {
    for (std::size_t object = 0; object < files_.size(); ++object) {
      for (const Elf::Symbol& symbol : symbols_.emplace_back(files_[object].Symbols())) {
        if (symbol.entry.st_shndx == SHN_UNDEF || symbol.entry.st_shndx >= SHN_LORESERVE) continue;
        names_.emplace(Place(object, symbol.entry.st_shndx), symbol.name);
        const int binding = ELF64_ST_BIND(symbol.entry.st_info);
        // As for the linker, a strong definition wins, and otherwise the first.
        if (binding == STB_GLOBAL) globals_.erase(symbol.name);
        if (binding != STB_LOCAL) globals_.try_emplace(symbol.name, object, symbol.entry);
      }
    }
  }

  void AddFunction(std::string_view name) {
    if (const auto found = globals_.find(name); found != globals_.end())
      NumberOf({found->second.first, found->second.second.st_shndx});
  }

  void AddConstructors() {
    for (std::size_t object = 0; object < files_.size(); ++object) {
      for (std::size_t i = 0; i < files_[object].sections().size(); ++i) {
        const Elf64_Word type = files_[object].sections()[i].sh_type;
        if (type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY) NumberOf({object, i});
      }
    }
  }

  Reach Finish() {
    std::string text;
    // A visit adds to the list.
    for (std::size_t next = 0; next < order_.size();) text += Visit(order_[next++]);
    Reach reach{.digest = Digest(text)};
    for (const auto& [place, name] : names_)
      (numbers_.contains(place) ? reach.reached : reach.unreached).insert(Signature(name));
    for (const std::string& name : reach.reached) reach.unreached.erase(name);
    return reach;
  }

 private:
  // Sections are known by the order in which they are met, which the others have no part in.
  std::size_t NumberOf(Place place) {
    if (numbers_.try_emplace(place, order_.size()).second) order_.push_back(place);
    return numbers_[place];
  }

  std::string TargetOf(std::size_t object, const Elf::Symbol& symbol) {
    Elf64_Sym entry = symbol.entry;
    if (ELF64_ST_BIND(entry.st_info) != STB_LOCAL && globals_.contains(symbol.name))
      std::tie(object, entry) = globals_[symbol.name];
    if (entry.st_shndx == SHN_UNDEF || entry.st_shndx >= SHN_LORESERVE)
      return fmt::format("{} {} {}", symbol.name, entry.st_value, entry.st_size);
    return fmt::format("#{} {}", NumberOf({object, entry.st_shndx}), entry.st_value);
  }

  // Describes a section, and queues those that it refers to.
  std::string Visit(Place place) {
    const Elf& elf = files_[place.first];
    const Elf64_Shdr& section = elf.sections().at(place.second);
    const std::string_view name = elf.NameOf(section);
    // nvcc's own constructor refers to every kernel.
    if (name.find("__sti____cudaRegisterAll") != std::string_view::npos) return "";
    std::string text = elf.Describe(section);
    // Only their names tell the host's stand-ins for kernels and device variables apart. Labels and
    // nvcc's stubs have names that change with the rest of the file.
    for (auto [it, end] = names_.equal_range(place); it != end; ++it) {
      if (!it->second.starts_with('.') && it->second.find("__device_stub_") == std::string::npos)
        text += Signature(it->second);
    }
    for (const Elf64_Rela& use : elf.RelocationsOf(place.second)) {
      text += fmt::format("[{} {} {} {}]", use.r_offset, ELF64_R_TYPE(use.r_info), use.r_addend,
                          TargetOf(place.first, symbols_[place.first].at(ELF64_R_SYM(use.r_info))));
    }
    // The function does not refer to the table of what it catches.
    if (name.starts_with(".text.")) {
      const std::string table = fmt::format(".gcc_except_table{}", name.substr(5));
      for (std::size_t i = 0; i < elf.sections().size(); ++i) {
        if (elf.NameOf(elf.sections()[i]) == table) NumberOf({place.first, i});
      }
    }
    return text;
  }

  const std::vector<Elf> files_;
  std::vector<std::vector<Elf::Symbol>> symbols_;
  std::multimap<Place, std::string_view> names_;
  // Each with its object's index.
  std::map<std::string_view, std::pair<std::size_t, Elf64_Sym>> globals_;
  std::map<Place, std::size_t> numbers_;
  std::vector<Place> order_;
};

// Up to the brace that closes its body. Inline assembly has braces of its own, on any column.
std::string_view FunctionAt(std::string_view ptx) {
  int depth = 0;
  for (std::size_t at = 0; at < ptx.size(); ++at) {
    if (ptx.substr(at).starts_with("//")) at = std::min(ptx.find('\n', at), ptx.size() - 1);
    if (ptx[at] == '{') ++depth;
    if (ptx[at] == '}' && --depth == 0) return ptx.substr(0, at);
  }
  return ptx;
}

}  // namespace

Reach ReachOf(const std::vector<std::string>& objects, const std::vector<std::string>& functions,
              Constructors constructors) {
  Walk walk(objects);
  for (const std::string& function : functions) walk.AddFunction(function);
  if (constructors == Constructors::kIncluded) walk.AddConstructors();
  return walk.Finish();
}

bool IsSelfContained(std::string_view ptx, const std::string& kernel) {
  static const RE2 kVariable(
      R"(\n(?:\s*(?:\.visible |\.weak |\.extern )?\.(?:global|const)|(?:\.visible |\.weak |\.extern )?\.shared) )"
      R"([^\n=;\[]* ([\w$]+) ?[\[=;])",
      RE2::Latin1);
  static const RE2 kCall(R"(\scall[. ])", RE2::Latin1);
  const std::size_t start = ptx.rfind(".entry " + kernel + "(");
  if (start == std::string_view::npos) return false;
  const std::string body(FunctionAt(ptx.substr(start)));
  re2::StringPiece rest(ptx.data(), ptx.size());
  for (std::string variable; RE2::FindAndConsume(&rest, kVariable, &variable);) {
    if (body.find(variable) != std::string::npos) return false;
  }
  return !RE2::PartialMatch(body, kCall);
}

}  // namespace gpubench::worker::cuda
