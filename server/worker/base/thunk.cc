#include "server/worker/base/thunk.h"

#include <fmt/format.h>

#include "server/worker/base/layouts.h"

namespace gpubench::worker {
namespace {

std::string SymbolName(int index) { return fmt::format("gpubench_symbol_{}", index); }

constexpr std::string_view kExport = R"(extern "C" __attribute__((visibility("default"))))";

}  // namespace

std::string ExportName(const Named& entry) {
  return fmt::format("gpubench_entry_{:016x}", entry.key);
}

void AppendThunk(const wire::BuildSpec& spec, const BlobReader& blobs, const Workspace& workspace) {
  std::string text = DescribingCode(spec, blobs, fmt::format("{} constexpr", kExport)) +
                     IncludeOwn("thunk.h", spec);
  for (const Named& entry : AllEntriesOf(spec)) {
    text += fmt::format(
        "{} const ::gpubench::thunk::ExportedFunction* {}() {{ "
        "return ::gpubench::thunk::ExportFunction<{:#x}>({}); }}\n",
        kExport, ExportName(entry), entry.key, AddressOf(entry));
  }
  for (int i = 0; i < spec.symbols_size(); ++i) {
    text += fmt::format(
        "{0} const ::gpubench::thunk::ExportedSymbol* {1}() {{ "
        "static const ::gpubench::thunk::ExportedSymbol {1}_ = {{"
        "[](const void* {1}_value, unsigned long {1}_size) {{ "
        "return ::gpubench::thunk::FillSymbol({2}, {1}_value, {1}_size); }}}}; return &{1}_; }}\n",
        kExport, SymbolName(i), spec.symbols(i));
  }
  workspace.Append(text);
}

std::string ExportsOf(const wire::BuildSpec& spec) {
  std::string names = "gpubench_attach*; gpubench_symbol_*;";
  for (const Named& entry : EntriesOf(spec))
    names += fmt::format(" {}; {}*;", ExportName(entry), RecordsName(entry));
  for (const Named& symbol : SymbolsOf(spec)) names += fmt::format(" {}*;", RecordsName(symbol));
  return fmt::format("{{ global: {} local: *; }};\n", names);
}

wire::Artifact ThunkArtifact(const wire::BuildSpec& spec, const std::filesystem::path& library) {
  wire::Artifact artifact;
  artifact.set_kind(spec.kind());
  artifact.set_image(ReadFile(library));
  for (const Named& entry : EntriesOf(spec)) artifact.add_entries(ExportName(entry));
  for (int i = 0; i < spec.symbols_size(); ++i) artifact.add_symbols(SymbolName(i));
  ReadLayouts(spec, artifact);
  return artifact;
}

}  // namespace gpubench::worker
