#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "proto/common/text.h"
#include "server/suite/command.h"
#include "server/suite/parse.h"
#include "server/suite/problem.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

// With each {…} as a letter.
std::string Outline(const Template& text) { return fmt::to_string(fmt::join(text.texts, "x")); }

bool NamesFunction(const Template& text) {
  static const RE2 kFunction(R"([\pL\pN_-]+(\.[\pL\pN_-]+)*:[\pL\pN_]+(\.[\pL\pN_+-]+)*)");
  return RE2::FullMatch(Outline(text), kFunction);
}

// With a `source`, the function's name is enough.
Template ParseFunction(const Field& field, const std::optional<Template>& source) {
  Template text = field.Text();
  if (source && source->expressions.empty() && Outline(text).find(':') == std::string::npos)
    text.texts[0].insert(0, std::filesystem::path(source->texts[0]).stem().string() + ":");
  if (!NamesFunction(text) || Outline(text).find(".py:") != std::string::npos) {
    throw field.Wrong(R"(expected "module:function", such as "ops:softmax" for ops.py, or )"
                      R"("pkg.ops:softmax" for pkg/ops.py.)");
  }
  return text;
}

// Those of the kernel may be meant for its other variants; the variant's own are a mistake.
void RefuseNativeKeys(const Field& own) {
  for (const char* key :
       {"grid", "block", "shared", "cluster", "launches", "defines", "options", "link"}) {
    if (const auto field = own.Find(key))
      throw field->Wrong(
          "a Python function makes its own launches and builds, so this has no effect.");
  }
}

// Whether a kernel's defaults are those of a compiled kind.
bool IsCompiled(const Field& kernel) {
  const auto kind = kernel.Find("kind");
  return !kind || kind->String() != "python";
}

std::optional<Template> ParseSource(const Layers& layers) {
  const auto source = layers.Find("source");
  if (source && source->node().value_or(std::string()).ends_with(".py")) return source->Text();
  if (layers.tables[0].Find("source")) throw source->Wrong("expected a .py file.");
  return std::nullopt;
}

void ParseOutputs(const Field& table, const KernelSpec& kernel, PythonSpec& python) {
  std::vector<std::string> declared;
  for (const ArgSpec& arg : kernel.args) {
    if (arg.IsOutput()) declared.push_back(arg.name);
  }
  for (const auto& [name, field] : table.Entries()) {
    CheckIdentifier(name, field);
    if (!declared.empty() && std::ranges::count(declared, name) == 0)
      throw field.Wrong("{}", UnknownName("output", name, "outputs among the args", declared));
    python.outputs.emplace_back(
        name, field.node().is_integer() ? ToText(field.Number()) : field.String());
  }
}

// An item that is an axis and no arg goes by keyword.
void ParsePass(const Field& list, const KernelSpec& kernel, const std::vector<ArgSpec>& args,
               VariantSpec& variant) {
  for (const Field& item : list.Items()) {
    const std::string name = item.node().value_or("");
    const auto arg = std::ranges::find(args, name, &ArgSpec::name);
    if (arg == args.end() && (HasAxis(kernel.full, name) || HasAxis(variant.tunings, name))) {
      variant.python->passed_axes.push_back(name);
    } else if (arg != args.end() && variant.python->framework == "jax" && arg->IsOnlyWritten()) {
      throw item.Wrong("JAX cannot write into an array. Leave {} out of `pass`, and return it.",
                       name);
    } else {
      variant.launches[0].pass.push_back(ParsePassed(item, args));
    }
  }
}

// Gives the variant the functions that it does not name itself.
void TakeProblem(const Layers& layers, const ProblemSpec& problem, VariantSpec& variant) {
  PythonSpec& python = *variant.python;
  const auto named = [&](const std::string& name) { return Template{{name}, {}, python.place}; };
  if (const auto pass = layers.Find("pass")) throw pass->Wrong("the `problem` makes the inputs.");
  variant.setup = named("problem:inputs");
  if (problem.is_task && !python.check) python.check = named("problem:check");
  Template entry = named("problem:reference");
  if (variant.name == kProblemsReference) {
    python.source.reset();
    python.build.reset();
  } else if (const auto own = layers.Find("entry")) {
    entry = ParseFunction(*own, python.source);
  } else {
    const std::filesystem::path source = layers.Require("source").String();
    entry = named(source.stem().string() + (problem.is_task ? ":custom_kernel" : ":ModelNew"));
  }
  variant.launches = {{.entry = std::move(entry)}};
}

}  // namespace

const std::vector<std::string>& PythonKeys() {
  static const std::vector<std::string> keys = {"framework", "environment", "outputs", "check",
                                                "backward"};
  return keys;
}

void RefusePythonKeys(const Field& table) {
  for (const auto& [key, field] : table.Entries()) {
    if (key == "env" || key == "build")
      throw field.Wrong(R"(this goes with kind = "python" or "command".)");
    if (std::ranges::count(PythonKeys(), key) > 0)
      throw field.Wrong(R"(this goes with kind = "python".)");
  }
}

void ParsePython(const Layers& layers, const KernelSpec& kernel, const std::vector<ArgSpec>& args,
                 VariantSpec& variant) {
  const Field& own = layers.tables[0];
  RefuseNativeKeys(own);
  PythonSpec& python = variant.python.emplace();
  python.source = ParseSource(layers);
  python.env = ParseEnv(layers);
  python.place = own.place();
  if (const auto framework = layers.Find("framework")) {
    python.framework =
        framework->Choice<std::string>({{"torch", "torch"}, {"jax", "jax"}, {"numpy", "numpy"}});
  }
  if (const auto environment = layers.Find("environment")) python.environment = environment->Text();
  if (const auto check = layers.Find("check")) python.check = ParseFunction(*check, python.source);
  if (const auto outputs = layers.Find("outputs")) ParseOutputs(*outputs, kernel, python);
  if (const auto build = layers.Find("build")) python.build = ParseCommands(*build);
  // The kernel's key is for those of its variants that can have it.
  if (const auto backward = layers.Find("backward"); backward && backward->Bool()) {
    python.has_backward = python.framework == "torch";
    if (!python.has_backward && own.Find("backward"))
      throw backward->Wrong(R"(this goes with framework = "torch".)");
  }
  const auto setup = layers.Find("setup");
  if (setup &&
      (own.Find("setup") || NamesFunction(setup->Text()) || !IsCompiled(layers.tables.back())))
    variant.setup = ParseFunction(*setup, python.source);

  if (kernel.problem) return TakeProblem(layers, *kernel.problem, variant);
  variant.launches = {{.entry = ParseFunction(layers.Require("entry"), python.source)}};
  if (const auto pass = variant.setup ? own.Find("pass") : layers.Find("pass")) {
    ParsePass(*pass, kernel, args, variant);
  } else if (!variant.setup) {
    for (const ArgSpec& arg : args) {
      const bool is_picked =
          std::ranges::any_of(python.outputs, [&](auto& pick) { return pick.first == arg.name; });
      if (arg.symbol.empty() && !(arg.IsOnlyWritten() && (is_picked || python.framework == "jax")))
        variant.launches[0].pass.push_back({.text = arg.name});
    }
  }
  const auto timer = own.Find("timer");
  if (python.framework == "jax" && timer && timer->String() == "device")
    throw timer->Wrong(
        R"(JAX uses streams of its own, which only the "wall" and "kernel" timers can time.)");
}

std::optional<KernelSpec> BackwardOf(KernelSpec kernel) {
  std::erase_if(kernel.variants, [](const VariantSpec& variant) {
    return !variant.python || !variant.python->has_backward;
  });
  if (kernel.variants.empty()) return std::nullopt;
  kernel.name += "-bwd";
  kernel.is_backward = true;
  std::erase_if(kernel.references, [&](const std::string& name) {
    return std::ranges::count(kernel.variants, name, &VariantSpec::name) == 0;
  });
  // All of these describe the forward pass and its outputs.
  kernel.bytes.reset();
  kernel.flops.reset();
  kernel.signals.clear();
  for (VariantSpec& variant : kernel.variants) variant.python->check.reset();
  for (ArgSpec& arg : kernel.args) {
    if (arg.IsOutput()) arg.role = wire::Buffer::ROLE_SCRATCH;
  }
  return kernel;
}

}  // namespace gpubench::suite
