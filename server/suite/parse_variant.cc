#include <algorithm>

#include "proto/common/text.h"
#include "server/suite/arch.h"
#include "server/suite/command.h"
#include "server/suite/element_types.h"
#include "server/suite/parse.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

constexpr std::size_t kMaxLaunches = 32;

std::vector<Expression> ParseExtents(const Field& field) {
  std::vector<Expression> extents;
  for (const Field& item : field.Items()) extents.push_back(item.Expr());
  if (extents.empty() || extents.size() > 3) throw field.Wrong("expected one to three extents.");
  return extents;
}

LaunchSpec ParseLaunch(const Layers& layers, const KernelSpec& kernel, const VariantSpec& variant,
                       const std::vector<ArgSpec>& args) {
  LaunchSpec launch{.entry = layers.Require("entry").Text()};
  if (const auto pass = layers.Find("pass")) {
    for (const Field& item : pass->Items())
      launch.pass.push_back(ParseCompiledPassed(item, kernel, variant.tunings, args));
  } else {
    for (const ArgSpec& arg : args) {
      if (arg.symbol.empty()) launch.pass.push_back({.text = arg.name});
    }
  }
  if (variant.kind == wire::BuildSpec::KIND_HOST) {
    // The kernel's defaults may be meant for its other variants; the variant's own are a mistake.
    for (const char* key : {"grid", "block", "shared", "cluster", "overlap", "cooperative"}) {
      if (const auto field = layers.tables[0].Find(key)) {
        throw field->Wrong("a host function makes its own launches, so this has no effect.");
      }
    }
    return launch;
  }
  launch.grid = ParseExtents(layers.Require("grid"));
  launch.block = ParseExtents(layers.Require("block"));
  if (const auto cluster = layers.Find("cluster")) launch.cluster = ParseExtents(*cluster);
  if (const auto shared = layers.Find("shared")) launch.shared = shared->Expr();
  if (const auto cooperative = layers.Find("cooperative")) launch.cooperative = cooperative->Bool();
  return launch;
}

void ParseLaunches(const Layers& layers, const KernelSpec& kernel, const std::vector<ArgSpec>& args,
                   VariantSpec& variant) {
  // A variant's own `entry` overrides the `launches` that its kernel has as a default.
  const bool own_entry = layers.tables[0].Find("entry") && !layers.tables[0].Find("launches");
  const auto launches = layers.Find("launches");
  if (!launches || own_entry) {
    variant.launches = {ParseLaunch(layers, kernel, variant, args)};
    return;
  }
  for (const Field& item : launches->Items()) {
    if (variant.launches.size() == kMaxLaunches) {
      throw item.Wrong(R"(a variant may have {} launches at most. For more, use kind = "host".)",
                       kMaxLaunches);
    }
    item.Allow({"entry", "pass", "grid", "block", "shared", "cluster", "overlap", "cooperative"});
    Layers inner = layers;
    inner.tables.insert(inner.tables.begin(), item);
    variant.launches.push_back(ParseLaunch(inner, kernel, variant, args));
    const auto overlap = item.Find("overlap");
    if (!overlap || !overlap->Bool()) continue;
    if (variant.launches.size() == 1)
      throw overlap->Wrong(
          "the first launch has none before it to overlap. Set this on a later one.");
    variant.launches.back().overlap = true;
  }
  if (variant.launches.empty()) throw launches->Wrong("the list of launches is empty.");
}

void ParseSymbols(const Layers& layers, const KernelSpec& kernel, const std::vector<ArgSpec>& args,
                  VariantSpec& variant) {
  const auto symbols = layers.Find("symbols");
  if (!symbols) return;
  for (const auto& [name, field] : symbols->Entries()) {
    const PassSpec& value = variant.symbols[name] =
        ParseCompiledPassed(field, kernel, variant.tunings, args);
    if (value.members.empty())
      throw field.Wrong(
          "expected a table or a list. For a number or a buffer, give its arg a `symbol`.");
  }
}

void ParseBuild(const Layers& layers, VariantSpec& variant) {
  if (const auto kind = layers.Find("kind")) {
    variant.kind = kind->Choice<wire::BuildSpec::Kind>({{"kernel", wire::BuildSpec::KIND_KERNEL},
                                                        {"host", wire::BuildSpec::KIND_HOST},
                                                        {"python", {}},
                                                        {"command", {}}});
  }
  RefusePythonKeys(layers.tables[0]);
  for (const Field& item : layers.Require("source").Items()) variant.sources.push_back(item.Text());
  if (variant.sources.empty())
    throw layers.Require("source").Wrong("the list of sources is empty.");
  for (const Field& table : layers.tables) {
    const auto defines = table.Find("defines");
    if (!defines) continue;
    for (const auto& [name, field] : defines->Entries()) {
      CheckIdentifier(name, field);
      const bool is_text =
          field.node().is_string() && field.String().find('{') != std::string::npos;
      variant.defines.emplace(
          name, is_text ? field.Text() : Template{{"", ""}, {field.Expr().node}, field.place()});
    }
  }
  if (const auto options = layers.Find("options")) {
    for (const Field& item : options->Items()) variant.options.push_back(item.Text());
  }
  if (const auto link = layers.Find("link")) variant.link = ParseLabels(*link);
}

void ParseLimits(const Layers& layers, VariantSpec& variant) {
  if (const auto required = layers.Find("requires")) {
    for (const Field& item : required->Items()) {
      const std::string& arch = variant.required_archs.emplace_back(item.String());
      if (arch != "cpu") At(item.place(), [&] { ParseArch(arch); });
    }
  }
  if (const auto limit = layers.Find("compile_timeout"))
    variant.compile_timeout = limit->Duration();
}

void ParseTiming(const Layers& layers, VariantSpec& variant) {
  if (const auto memory = layers.Find("memory")) {
    variant.host_memory = memory->Choice<bool>({{"device", false}, {"host", true}});
    if (variant.host_memory && variant.kind != wire::BuildSpec::KIND_HOST && !variant.python) {
      throw memory->Wrong(R"(a kernel cannot read host memory. Add kind = "host".)");
    }
  }
  if (const auto timer = layers.Find("timer")) {
    variant.timer = timer->Choice<v1::Timer>(
        {{"device", v1::TIMER_DEVICE}, {"kernel", v1::TIMER_KERNEL}, {"wall", v1::TIMER_WALL}});
  }
  if (const auto timed = layers.Find("timed")) variant.timed = timed->Bool();
  if (const auto threshold = layers.Find("threshold")) variant.threshold = threshold->Percent();
  if (const auto timeout = layers.Find("timeout")) variant.timeout = timeout->Duration();
}

// The keys that mean something else, or add to the variant's, when they stand in the kernel.
void ParseOwnKeys(const Field& own, const KernelSpec& kernel, VariantSpec& variant) {
  own.Allow(VariantKeys());
  if (const auto tags = own.Find("tags")) variant.tags = ParseLabels(*tags);
  variant.tunings = ParseSpace(own);
  for (const std::string& axis : AxisNames(variant.tunings)) {
    if (HasAxis(kernel.full, axis) || kernel.lets.contains(axis)) {
      throw own.Wrong(R"(the kernel already has the name "{}". To run this variant at only some )"
                      "shapes, use `where`.",
                      axis);
    }
  }
  variant.tolerance = ParseTolerance(own);
  variant.disabled = ParseDisabled(own);
}

}  // namespace

std::map<std::string, Template> ParseEnv(const Layers& layers) {
  std::map<std::string, Template> variables;
  for (const Field& table : layers.tables) {
    const auto env = table.Find("env");
    if (!env) continue;
    for (const auto& [name, field] : env->Entries()) {
      CheckIdentifier(name, field);
      if (name == "CUDA_VISIBLE_DEVICES")
        throw field.Wrong("the daemon sets this, to the GPU that it has leased.");
      variables.emplace(name, field.Text());
    }
  }
  return variables;
}

const std::vector<std::string>& VariantKeys() {
  static const std::vector<std::string> keys = [] {
    std::vector<std::string> all = {
        "kind",    "source",    "entry",    "tags",     "axes",      "shapes",  "where",
        "args",    "pass",      "grid",     "block",    "shared",    "cluster", "launches",
        "defines", "options",   "link",     "requires", "setup",     "memory",  "timed",
        "timer",   "tolerance", "disabled", "until",    "threshold", "timeout", "compile_timeout"};
    all.insert(all.end(), {"on_request", "cooperative", "symbols"});
    all.insert(all.end(), PythonKeys().begin(), PythonKeys().end());
    all.insert(all.end(), CommandKeys().begin(), CommandKeys().end());
    return all;
  }();
  return keys;
}

VariantSpec ParseVariant(const std::string& name, const std::optional<Field>& own,
                         const Field& kernel_table, const KernelSpec& kernel) {
  VariantSpec variant{.name = name};
  Layers layers{{kernel_table}};
  std::vector<ArgSpec> args = kernel.args;
  if (own) {
    layers.tables.insert(layers.tables.begin(), *own);
    ParseOwnKeys(*own, kernel, variant);
    if (const auto list = own->Find("args")) ParseArgs(*list, /*of_variant=*/true, args);
  }
  variant.args.assign(args.begin() + std::ssize(kernel.args), args.end());
  for (const Field& table : layers.tables) {
    if (const auto where = table.Find("where")) variant.where.push_back(where->Expr());
  }
  if (const auto on_request = layers.Find("on_request")) variant.on_request = on_request->Bool();
  const std::string kind = layers.Find("kind") ? layers.Find("kind")->String()
                           : kernel.problem    ? "python"
                                               : "";
  if (kernel.problem && kind != "python")
    throw layers.Find("kind")->Wrong("a `problem` takes only Python variants.");
  for (const std::string& key : CommandKeys()) {
    if (const auto field = layers.Find(key);
        field && kind != "command" && key != "env" && key != "build")
      throw field->Wrong(R"(this goes with kind = "command".)");
  }
  if (kind == "command") {
    variant.command = ParseCommand(layers);
    // A program of many benchmarks takes far longer than one launch, and so does its build.
    variant.timeout = variant.compile_timeout = std::chrono::minutes(30);
  } else if (kind == "python") {
    ParsePython(layers, kernel, args, variant);
  } else {
    ParseBuild(layers, variant);
    ParseLaunches(layers, kernel, args, variant);
    ParseSymbols(layers, kernel, args, variant);
    if (const auto setup = layers.Find("setup")) variant.setup = setup->Text();
  }
  ParseLimits(layers, variant);
  ParseTiming(layers, variant);
  return variant;
}

std::optional<v1::Disabled> ParseDisabled(const Field& table) {
  const auto reason = table.Find("disabled");
  const auto until = table.Find("until");
  if (!reason) {
    if (until) throw until->Wrong(R"(this goes with disabled = "the reason".)");
    return std::nullopt;
  }
  if (!reason->node().is_string() || reason->String().empty()) {
    throw reason->Wrong(R"(give the reason, as in disabled = "too slow to compile".)");
  }
  v1::Disabled disabled;
  disabled.set_reason(Abridge(reason->String(), 1000));
  if (until) {
    const std::optional<toml::date> date = until->node().value<toml::date>();
    if (!date) throw until->Wrong("expected a date without quotes, as in until = 2027-01-31.");
    disabled.set_until(fmt::format("{:04}-{:02}-{:02}", date->year, date->month, date->day));
  }
  return disabled;
}

}  // namespace gpubench::suite
