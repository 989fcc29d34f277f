#include "server/suite/build_spec.h"

#include <algorithm>
#include <filesystem>

#include "server/common/device_traits.h"
#include "server/common/entry_names.h"

namespace gpubench::suite {
namespace {

bool HasExtension(const std::string& path, std::initializer_list<const char*> extensions) {
  return std::ranges::count(extensions, std::filesystem::path(path).extension()) > 0;
}

bool IsHostCxx(const std::string& path) { return HasExtension(path, {".cc", ".cpp", ".cxx"}); }

// The first is the one that defines the entry, if any is known to.
std::vector<std::string> SourcesOf(const KernelSpec& kernel, const VariantSpec& variant,
                                   const Scope& scope, FileSet& files) {
  std::vector<std::string> paths;
  for (const Template& source : variant.sources) {
    const std::string& path = files.Find(scope.Text(source)).path();
    if (std::ranges::count(paths, path) == 0) paths.push_back(path);
    if (!HasExtension(path, {".ptx", ".cubin"})) continue;
    if (variant.kind == wire::BuildSpec::KIND_HOST)
      throw Invalid("{} has no host functions.", path);
    if (variant.sources.size() > 1)
      throw Invalid("{} is compiled already, and cannot be linked with other sources.", path);
  }
  const bool is_kernel = variant.kind == wire::BuildSpec::KIND_KERNEL;
  if (is_kernel) std::ranges::stable_partition(paths, std::not_fn(IsHostCxx));
  if (is_kernel && IsHostCxx(paths[0]))
    throw Invalid(R"({} is host C++. Add kind = "host", or name it .cu.)", paths[0]);
  // The symbols have to be declared in the first, and only the suite knows where they are.
  const auto has_symbol = [](const ArgSpec& arg) { return !arg.symbol.empty(); };
  if (paths.size() == 1 || !variant.symbols.empty() ||
      std::ranges::any_of(kernel.args, has_symbol) || std::ranges::any_of(variant.args, has_symbol))
    return paths;
  const std::string name = BareName(scope.CppText(variant.launches[0].entry));
  const auto main = std::ranges::find_if(paths, [&](const std::string& path) {
    return !(is_kernel && IsHostCxx(path)) && files.Defines(files.Find(path), name);
  });
  if (main != paths.end()) std::rotate(paths.begin(), main, main + 1);
  return paths;
}

// nvcc's own command line names its sources among its options.
bool NamesSource(const std::string& option, const std::string& before, const FileSet& files) {
  return (IsHostCxx(option) || HasExtension(option, {".cu", ".c"})) && before != "-include" &&
         before != "--pre-include" && files.Has(option);
}

}  // namespace

wire::BuildSpec MakeBuildSpec(const KernelSpec& kernel, const VariantSpec& variant,
                              const Scope& scope, FileSet& files, const Target& target) {
  wire::BuildSpec spec;
  spec.set_kind(variant.kind);
  std::vector<std::string> sources =
      scope.At(variant.sources[0].place, [&] { return SourcesOf(kernel, variant, scope, files); });
  spec.mutable_include()->Add(kernel.include.begin(), kernel.include.end());
  for (const auto& [name, value] : variant.defines) {
    wire::Define& define = *spec.add_defines();
    define.set_name(name);
    define.set_value(scope.CppText(value));
  }
  for (const Template& written : variant.options) {
    const std::string option = scope.Text(written);
    if (!NamesSource(option, spec.options().empty() ? "" : *spec.options().rbegin(), files)) {
      spec.add_options(option);
    } else if (std::ranges::count(sources, files.Find(option).path()) == 0) {
      sources.push_back(files.Find(option).path());
    }
  }
  spec.set_source(sources[0]);
  spec.mutable_more_sources()->Add(sources.begin() + 1, sources.end());
  spec.mutable_link()->Add(variant.link.begin(), variant.link.end());
  spec.set_keeps_ptx(target.goal == v1::GOAL_DISASSEMBLE);
  // So that the tool can name lines of the source. The machine code stays the same.
  if ((target.goal == v1::GOAL_PROFILE || target.goal == v1::GOAL_DISASSEMBLE ||
       target.sanitizer != v1::SANITIZER_UNSPECIFIED) &&
      spec.source().ends_with(".cu")) {
    spec.add_options("-lineinfo");
  }
  if (!target.attachment.socket().empty() && TraitsOf(target.device).runs_on_host) {
    spec.add_options("-Xcompiler=-g,-Og");
  }
  return spec;
}

}  // namespace gpubench::suite
