#include "server/worker/base/thunk.h"

#include <fmt/format.h>

#include <algorithm>

namespace gpubench::worker {
namespace {

std::string EntryName(int index) { return fmt::format("gpubench_entry_{}", index); }
std::string SymbolName(int index) { return fmt::format("gpubench_symbol_{}", index); }

constexpr std::string_view kExport = R"(extern "C" __attribute__((visibility("default"))))";

}  // namespace

std::string TypeIncludes(const wire::BuildSpec& spec) {
  std::string lines;
  for (const auto& [type, header] : {std::pair{"__half", "cuda_fp16.h"},
                                     {"__nv_bfloat16", "cuda_bf16.h"},
                                     {"__nv_fp8", "cuda_fp8.h"}}) {
    const auto names_it = [name = type](const std::string& entry) {
      return entry.find(name) != std::string::npos;
    };
    if (std::ranges::any_of(spec.entries(), names_it)) {
      lines += fmt::format("#include <{}>\n", header);
    }
  }
  return lines;
}

std::vector<std::string> AppendThunk(const wire::BuildSpec& spec, const Workspace& workspace) {
  std::string text = "#line 1 \"<gpubench>\"\n" + TypeIncludes(spec);
  // A macro such as TILE or T, from the suite's `defines`, is not meant for these headers.
  std::string restore;
  for (const wire::Define& define : spec.defines()) {
    text += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", define.name());
    restore += fmt::format("#pragma pop_macro(\"{}\")\n", define.name());
  }
  text +=
      fmt::format("#pragma push_macro(\"T\")\n#undef T\n#include \"{}\"\n{}{}",
                  (RuntimeFolder() / "thunk.h").string(), "#pragma pop_macro(\"T\")\n", restore);
  for (int i = 0; i < spec.entries_size(); ++i) {
    text += fmt::format(
        "#line 1 \"<entry>\"\n{} const ::gpubench::thunk::Function* {}() {{ "
        "return ::gpubench::thunk::DescribeEntry<{}>(&{}); }}\n",
        kExport, EntryName(i), i, spec.entries(i));
  }
  for (int i = 0; i < spec.symbols_size(); ++i) {
    text += fmt::format(
        "#line 1 \"<symbol>\"\n{0} const ::gpubench::thunk::Symbol* {1}() {{ "
        "static const ::gpubench::thunk::Symbol {1}_ = {{sizeof({2}), "
        "[](const void* {1}_value, unsigned long {1}_size) {{ "
        "return ::gpubench::thunk::FillSymbol({2}, {1}_value, {1}_size); }}}}; return &{1}_; }}\n",
        kExport, SymbolName(i), spec.symbols(i));
  }
  workspace.Append(text);
  std::vector<std::string> flags = workspace.preprocessor_flags();
  flags.emplace_back("-Dmain=gpubench_unused_main");
  return flags;
}

wire::Artifact ThunkArtifact(const wire::BuildSpec& spec, const std::filesystem::path& library) {
  wire::Artifact artifact;
  artifact.set_kind(spec.kind());
  artifact.set_image(ReadFile(library));
  for (int i = 0; i < spec.entries_size(); ++i) artifact.add_entries(EntryName(i));
  for (int i = 0; i < spec.symbols_size(); ++i) artifact.add_symbols(SymbolName(i));
  return artifact;
}

}  // namespace gpubench::worker
