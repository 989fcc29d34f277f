#include "server/worker/cuda/code_digest.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "proto/common/digest.h"
#include "server/worker/base/elf.h"
#include "server/worker/cuda/cubin.h"
#include "server/worker/cuda/reach.h"

namespace gpubench::worker::cuda {
namespace {

// What the driver loads of a cubin, as texts that hold no index of a section or a symbol.
class CubinParts {
 public:
  CubinParts(std::string_view image, const Cubin& cubin)
      : elf_(image), symbols_(elf_.Symbols()), kernels_(cubin.kernels) {
    for (const std::string_view kernel : kernels_) {
      parts_[kernel] =
          fmt::format("{} {} {}", Signature(kernel), elf_.header().e_flags, NeedsOf(image, kernel));
    }
    for (std::size_t i = 0; i < elf_.sections().size(); ++i) Add(i);
  }

  // The kernel's code, attributes, parameters and shared memory.
  const std::string& Of(std::string_view kernel) { return parts_[kernel]; }

  // The variables and the functions, which any kernel may use. If anything refers to a kernel, as
  // a launch from the device does, all kernels count too.
  std::string Common() {
    std::string text = parts_[""];
    // The host fills a variable by its name.
    for (const auto& [name, entry] : symbols_) {
      if (ELF64_ST_TYPE(entry.st_info) == STT_OBJECT && OwnerOf(entry.st_shndx).empty())
        text += fmt::format("[{} {} {}]", Signature(name), entry.st_value, entry.st_size);
    }
    for (const std::string_view kernel : kernels_) text += refers_to_kernels_ ? Of(kernel) : "";
    return text;
  }

 private:
  std::string_view NameOf(std::size_t index) const {
    return index < elf_.sections().size() ? elf_.NameOf(elf_.sections()[index]) : "";
  }

  // The kernel whose name the section's ends with; empty if there is none.
  std::string_view OwnerOf(std::size_t index) const {
    const std::string_view name = NameOf(index);
    const auto owner = std::ranges::find(kernels_, name.substr(name.rfind('.') + 1));
    const bool is_own =
        owner != kernels_.end() && name != ".nv.global" && name != ".nv.global.init";
    return is_own ? *owner : "";
  }

  std::string_view KindOf(std::size_t index) const {
    return NameOf(index).substr(0, NameOf(index).size() - OwnerOf(index).size());
  }

  void Add(std::size_t index) {
    const Elf64_Shdr& section = elf_.sections()[index];
    const std::string_view owner = OwnerOf(index);
    std::string& text = parts_[owner];
    if (KindOf(index).starts_with(".nv.info.")) {
      for (auto [kind, value] : AttributesOf(elf_.Content(section))) {
        // It starts with the index of its section's symbol.
        if (kind == Attribute::kParameterBank) value = value.substr(4);
        text += fmt::format("[{} {}]", kind, value);
      }
    }
    if ((section.sh_flags & SHF_ALLOC) == 0) return;
    text += fmt::format("{} {}", KindOf(index), elf_.Describe(section));
    for (const Elf64_Rela& use : elf_.RelocationsOf(index)) {
      const auto& [name, target] = symbols_.at(ELF64_R_SYM(use.r_info));
      const std::string_view targets_owner = OwnerOf(target.st_shndx);
      refers_to_kernels_ |= !targets_owner.empty() && targets_owner != owner;
      text += fmt::format("[{} {} {} {} {} {}]", use.r_offset, ELF64_R_TYPE(use.r_info),
                          use.r_addend, target.st_value, Signature(targets_owner),
                          target.st_shndx == SHN_UNDEF ? name : KindOf(target.st_shndx));
    }
  }

  const Elf elf_;
  const std::vector<Elf::Symbol> symbols_;
  const std::vector<std::string_view> kernels_;
  // By a kernel's symbol, or by "" for what belongs to none.
  std::map<std::string_view, std::string> parts_;
  bool refers_to_kernels_ = false;
};

}  // namespace

std::string DigestOfKernels(const wire::Artifact& artifact, const std::string& ptx) {
  CubinParts parts(artifact.image(), ReadCubin(artifact.image()).value());
  std::string text;
  bool needs_common = false;
  for (const std::string& kernel : artifact.entries()) {
    text += parts.Of(kernel);
    needs_common |= !IsSelfContained(ptx, kernel);
  }
  for (const std::string& symbol : artifact.symbols()) text += Signature(symbol);
  return Digest(needs_common ? text + parts.Common() : text);
}

std::string DigestOfLaunchers(const wire::Artifact& artifact, const BuiltLibrary& library) {
  std::vector<std::string> exports(artifact.entries().begin(), artifact.entries().end());
  exports.insert(exports.end(), artifact.symbols().begin(), artifact.symbols().end());
  const Reach host = ReachOf(library.objects, exports, Constructors::kIncluded);
  // Where nvcc has kept no cubin, nothing is known of the kernels.
  if (library.cubins.empty()) return "";
  std::string text = host.digest;
  for (const std::string& image : library.cubins) {
    const std::optional<Cubin> cubin = ReadCubin(image);
    if (!cubin) return "";
    CubinParts parts(image, *cubin);
    std::multiset<std::string> kernels;
    for (const std::string_view kernel : cubin->kernels) {
      if (!host.unreached.contains(Signature(kernel))) kernels.insert(parts.Of(kernel));
    }
    text += fmt::format("{}{}", fmt::join(kernels, ""), parts.Common());
  }
  return Digest(text);
}

}  // namespace gpubench::worker::cuda
