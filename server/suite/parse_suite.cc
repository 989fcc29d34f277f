#include <algorithm>
#include <cctype>
#include <filesystem>

#include "proto/common/suite_header.h"
#include "proto/common/text.h"
#include "server/suite/description.h"
#include "server/suite/parse.h"
#include "server/suite/problem.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

constexpr std::size_t kMaxNameLength = 100;

bool MadeOf(const std::string& name, std::string_view punctuation) {
  return !name.empty() && name.size() <= kMaxNameLength &&
         std::ranges::all_of(name, [&](unsigned char c) {
           return std::isalnum(c) != 0 || punctuation.find(c) != std::string_view::npos;
         });
}

SignalSpec ParseSignal(const std::string& name, const Field& field) {
  static const std::vector<std::string> kBuiltIn = {
      "time",    "compile_time",  "memory",    "registers",       "spills",
      "speedup", "shared_memory", "bandwidth", "bandwidth_share", "flops"};
  CheckLabel(name, field);
  if (std::ranges::count(kBuiltIn, name) > 0) {
    throw field.Wrong(R"("{}" is a built-in metric. Give the signal another name.)", name);
  }
  SignalSpec signal;
  signal.metric.set_name(name);
  if (!field.node().is_table()) {
    signal.value = field.Expr();
    return signal;
  }
  field.Allow({"value", "unit", "better", "threshold"});
  signal.value = field.Require("value").Expr();
  if (const auto unit = field.Find("unit")) {
    if (unit->String().size() > kMaxNameLength) throw unit->Wrong("this unit is too long.");
    signal.metric.set_unit(unit->String());
  }
  if (const auto threshold = field.Find("threshold"))
    signal.metric.set_threshold(threshold->Percent());
  if (const auto better = field.Find("better")) {
    signal.metric.set_better(better->Choice<v1::Better>(
        {{"lower", v1::BETTER_LOWER}, {"higher", v1::BETTER_HIGHER}, {"none", v1::BETTER_NONE}}));
  }
  return signal;
}

void ParseLets(const Field& table, KernelSpec& kernel) {
  if (const auto lets = table.Find("let")) {
    for (const auto& [name, field] : lets->Entries()) {
      CheckIdentifier(name, field);
      if (HasAxis(kernel.full, name)) throw field.Wrong(R"("{}" is already an axis.)", name);
      kernel.lets.emplace(name, field.Expr());
    }
  }
  for (const ArgSpec& arg : kernel.args) {
    const bool passes_on = arg.value && std::ranges::count(NamesIn(arg.value->node), arg.name) > 0;
    if (arg.value && !passes_on) kernel.lets.emplace(arg.name, *arg.value);
  }
}

void ParseVariants(const Field& table, KernelSpec& kernel) {
  std::vector<std::string> names;
  if (kernel.problem) {
    kernel.variants.push_back(
        ParseVariant(names.emplace_back(kProblemsReference), {}, table, kernel));
    if (!table.Find("reference")) kernel.references = names;
  }
  if (const auto variants = table.Find("variant")) {
    for (const auto& [name, field] : variants->Entries()) {
      CheckLabel(name, field);
      if (std::ranges::count(names, name) > 0)
        throw field.Wrong("the `problem` supplies this variant.");
      kernel.variants.push_back(ParseVariant(name, field, table, kernel));
      names.push_back(name);
      if (kernel.variants[0].command.has_value() != kernel.variants.back().command.has_value())
        throw field.Wrong(
            "commands share no inputs with other kinds. Give them a kernel of their own.");
    }
  }
  if (kernel.variants.empty() || (kernel.problem && names.size() == 1 && table.Find("source"))) {
    kernel.variants.push_back(ParseVariant(names.emplace_back("default"), {}, table, kernel));
  }
  if (std::ranges::all_of(kernel.variants, [](auto& v) { return !v.python && !v.command; }))
    RefusePythonKeys(table);
  if (const auto reference = table.Find("reference")) {
    for (const Field& item : reference->Items()) {
      if (std::ranges::count(names, kernel.references.emplace_back(item.String())) == 0) {
        throw item.Wrong("{}", UnknownName("variant", item.String(), "variants", names));
      }
    }
  }
}

KernelSpec ParseKernel(const std::string& name, const Field& table, const FileSet& files,
                       const ContentReader& read) {
  CheckLabel(name, table);
  std::vector<std::string> keys = {"small",     "applies", "let",     "bytes",   "flops",
                                   "reference", "signals", "variant", "problem", "copies"};
  std::ranges::copy(VariantKeys(), std::back_inserter(keys));
  table.Allow(keys);

  KernelSpec kernel{.name = name, .place = table.place()};
  if (const auto tags = table.Find("tags")) kernel.tags = ParseLabels(*tags);
  if (table.Find("problem")) {
    ParseProblem(table, files, read, kernel);
  } else {
    kernel.full = ParseSpace(table);
    const auto small = table.Find("small");
    kernel.small = small ? ParseSmall(*small, kernel.full) : kernel.full;
  }
  kernel.applies = ParseApplies(table, kernel.full);
  if (const auto args = table.Find("args")) ParseArgs(*args, /*of_variant=*/false, kernel.args);
  ParseLets(table, kernel);
  if (const auto bytes = table.Find("bytes")) kernel.bytes = bytes->Expr();
  if (const auto flops = table.Find("flops")) kernel.flops = flops->Expr();
  if (const auto copies = table.Find("copies")) kernel.copies = copies->Bool();
  if (const auto signals = table.Find("signals")) {
    for (const auto& [key, field] : signals->Entries()) {
      kernel.signals.push_back(ParseSignal(key, field));
    }
  }
  kernel.tolerance = ParseTolerance(table);
  kernel.disabled = ParseDisabled(table);
  ParseVariants(table, kernel);
  CheckNames(kernel);
  return kernel;
}

void AddKernel(KernelSpec kernel, Suite& suite) {
  const auto twin = std::ranges::find(suite.kernels, kernel.name, &KernelSpec::name);
  if (twin != suite.kernels.end()) {
    throw PlacedError(kernel.place,
                      fmt::format("{} is also defined at {}.",
                                  kernel.is_backward ? kernel.name : "it", twin->place));
  }
  suite.kernels.push_back(std::move(kernel));
}

void ParseFile(const std::string& path, const FileSet& files, const ContentReader& read,
               Suite& suite) {
  const bool is_python = IsPythonSuite(path);
  const std::string text = read(files.Find(is_python ? DescriptionPath(path) : path).digest());
  const toml::table document = ParseToml(text, path);
  const Origin origin = is_python ? OriginOfDescription(text, path) : Origin{path};
  const Field table(document, origin);
  // `root` and `files` have done their work in the client, and `environment` in describing.
  std::vector<std::string> keys = {"project", "root", "files", "include", "kernel"};
  if (is_python) keys.emplace_back("environment");
  table.Allow(keys);
  if (const auto project = table.Find("project")) suite.project = project->String();
  const auto kernels = table.Find("kernel");
  if (!kernels || kernels->Entries().empty()) {
    throw table.Wrong("the suite has no kernel. Add {}.",
                      is_python ? "a function with @gb.kernel" : "a [kernel.NAME] table");
  }
  for (const auto& [name, field] : kernels->Entries()) {
    KernelSpec kernel = ParseKernel(name, field, files, read);
    kernel.include = ParseInclude(table);
    std::optional<KernelSpec> backward = BackwardOf(kernel);
    if (const auto key = field.Find("backward"); key && key->Bool() && !backward)
      throw key->Wrong("this needs a variant in PyTorch.");
    AddKernel(std::move(kernel), suite);
    if (backward) AddKernel(std::move(*backward), suite);
  }
}

}  // namespace

std::vector<std::string> ParseInclude(const Field& table) {
  std::vector<std::string> folders = {"."};
  const auto include = table.Find("include");
  if (!include) return folders;
  for (const Field& item : include->Items()) {
    const std::filesystem::path path = std::filesystem::path(item.String()).lexically_normal();
    if (path.empty() || path.is_absolute() || *path.begin() == "..") {
      throw item.Wrong(R"("{}" is outside the suite's root. Move `root` up, as in root = "..".)",
                       item.String());
    }
    folders.push_back(path);
  }
  return folders;
}

void CheckLabel(const std::string& name, const Field& field) {
  if (!MadeOf(name, "_-.+")) {
    throw field.Wrong(R"("{}" must be 1 to {} letters, digits and "_-.+".)", name, kMaxNameLength);
  }
}

std::vector<std::string> ParseLabels(const Field& list) {
  std::vector<std::string> labels;
  for (const Field& item : list.Items()) CheckLabel(labels.emplace_back(item.String()), item);
  return labels;
}

void CheckIdentifier(const std::string& name, const Field& field) {
  if (!MadeOf(name, "_") || std::isdigit(name[0]) != 0) {
    throw field.Wrong(R"("{}" must be letters, digits and "_", and not start with a digit.)", name);
  }
}

Suite ParseSuite(const v1::Sources& sources, const ContentReader& read) {
  Suite suite;
  const FileSet files(sources, read);
  for (const std::string& path : sources.suites()) {
    const auto file = std::ranges::find(sources.files(), path, &v1::File::path);
    if (file == sources.files().end()) throw Invalid("The suite {} is not among the files.", path);
    ParseFile(path, files, read, suite);
  }
  return suite;
}

}  // namespace gpubench::suite
