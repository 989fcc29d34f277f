#include "client/commands/run_flags.h"

#include <algorithm>
#include <cstdlib>

#include "client/commands/flags.h"
#include "client/format/text.h"
#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/text.h"
#include "proto/common/units.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

template <typename Enum>
Enum Either(const std::string& word, Enum first, Enum second) {
  if (word == Word(first)) return first;
  if (word == Word(second)) return second;
  throw Invalid(R"("{}" will not do. Choose {} or {}.)", word, Word(first), Word(second));
}

void AddAxis(const std::string& text, v1::Selection& selection) {
  const std::size_t equals = text.find('=');
  const std::string name = text.substr(0, equals);
  const std::vector<std::string> values = Split(text.substr(equals + 1), ',');
  if (equals == std::string::npos || name.empty() || values.empty()) {
    throw Invalid(R"("{}" is not NAME=VALUE,…. Write it as in cols=256,1024.)", text);
  }
  if (text.find('=', equals + 1) != std::string::npos) {
    throw Invalid(R"("{}" names several axes. Give each one an --axis of its own.)", text);
  }
  auto& axes = *selection.mutable_axes();
  const auto known = std::ranges::find(axes, name, &v1::Axis::name);
  v1::Axis& axis = known != axes.end() ? *known : *axes.Add();
  axis.set_name(name);
  axis.mutable_values()->Add(values.begin(), values.end());
}

void SetKernelList(const std::string& path, v1::KernelList& list) {
  list.set_name(Printable(path));
  list.set_content(ReadFile(path));
}

Flag DeviceFlag(v1::RunConfig& config, const std::string& by_default) {
  return {"--device", "DEVICE",
          "cpu, cuda:N or part of a model's name (default: " + by_default + ")",
          [&](const std::string& device) { config.set_device(device); }};
}

Flag MaxTimeFlag(v1::RunConfig& config, const std::string& by_default) {
  return {"--max-time", "TIME", "The sampling budget of one case (default: " + by_default + ")",
          [&](const std::string& text) { config.set_max_seconds(ParseDuration(text).count()); }};
}

Flag PrecisionFlag(v1::RunConfig& config) {
  return {"--precision", "PERCENT", "Stop once the 95% interval is this tight, as in 0.5%",
          [&](const std::string& text) { config.set_precision(ParsePercent(text)); }};
}

Flag SizeFlag(v1::RunConfig& config) {
  return {"--size", "small|full", "Which shapes (default: small on cpu, full on a GPU)",
          [&](const std::string& word) {
            config.set_size(Either(word, v1::SIZE_SMALL, v1::SIZE_FULL));
          }};
}

Flag ModeFlag(v1::RunConfig& config) {
  return {"--mode", "cold|warm", "Flush L2 before each launch (default), or launch back to back",
          [&](const std::string& word) { config.set_mode(ParseMode(word)); }};
}

Flag TimerFlag(v1::RunConfig& config) {
  return {"--timer", "device|kernel|wall", "kernel leaves the launch out (default: the suite's)",
          [&](const std::string& word) { config.set_timer(ParseTimer(word)); }};
}

Flag SeedFlag(v1::RunConfig& config) {
  return {"--seed", "N", "Seeds the inputs and the order of turns (default: 0)",
          [&](const std::string& text) { config.set_seed(ParseWhole(text, 0, UINT64_MAX)); }};
}

void SetSanitizer(const std::string& word, v1::RunConfig& config) {
  config.set_goal(v1::GOAL_CHECK);
  for (int number = v1::SANITIZER_MEMCHECK; number <= v1::Sanitizer_MAX; ++number) {
    const auto sanitizer = static_cast<v1::Sanitizer>(number);
    if (word == Word(sanitizer)) return config.set_sanitizer(sanitizer);
  }
  throw Invalid(R"("{}" will not do. Choose memcheck, racecheck, initcheck or synccheck.)", word);
}

// A case's name spells out its selection. So it also serves where --axis once gave it a shape that
// the suite does not list.
void SelectCase(const std::string& name, v1::Selection& selection) {
  const std::vector<std::string> parts = Split(name, '/');
  const auto refuse = [&] {
    return Invalid(R"("{}" is not KERNEL/VARIANT/AXIS=VALUE,…. `gpubench run --dry-run` lists the )"
                   "cases' names.",
                   name);
  };
  if (parts.empty() || parts.size() > 3) throw refuse();
  selection.add_kernels(parts[0]);
  if (parts.size() > 1) selection.add_variants(parts[1]);
  if (parts.size() < 3) return;
  for (const std::string& setting : Split(parts[2], ',')) {
    const std::vector<std::string> sides = Split(setting, '=');
    if (sides.size() != 2) throw refuse();
    v1::Axis& axis = *selection.add_axes();
    axis.set_name(sides[0]);
    axis.add_values(sides[1]);
  }
}

}  // namespace

Flag CaseFlag(v1::Selection& selection) {
  return {.names = "CASE",
          .help = "A case's name, or as much of one as fits no other",
          .set = [&selection](const std::string& name) { SelectCase(name, selection); },
          .required = true};
}

FlagGroup WhichFlags(v1::Selection& selection) {
  using Value = const std::string&;
  return {
      "Which cases",
      {NamesFlag("KERNELS", "", "Names or globs, between commas or spaces (default: all)",
                 *selection.mutable_kernels()),
       {"--kernels-file", "PATH", "A file with more names or globs",
        [&](Value path) { SetKernelList(path, *selection.mutable_kernel_list()); }},
       NamesFlag("--variant", "GLOB,...", "Only these variants", *selection.mutable_variants()),
       NamesFlag("--tag", "TAG,...", "Only what has one of these tags", *selection.mutable_tags()),
       {.names = "--axis",
        .value = "NAME=V,...",
        .help = "Replace an axis's values; repeatable",
        .set = [&](Value text) { AddAxis(text, selection); },
        .repeatable = true},
       {"--max-shapes", "N", "At most N evenly spaced shapes of each kernel",
        [&](Value text) { selection.set_max_shapes(ParseWhole(text)); }},
       {"--max-tunings", "N", "At most N evenly spaced tunings of each variant",
        [&](Value text) { selection.set_max_tunings(ParseWhole(text)); }},
       {"--shard", "I/N", "Only part I of N, counted from 1",
        [&](Value text) { SetShard(text, *selection.mutable_shard()); }}}};
}

void SetShard(const std::string& text, v1::Shard& shard) {
  const std::vector<std::string> parts = Split(text, '/');
  if (parts.size() != 2) throw Invalid(R"("{}" is not I/N. Write it as in 1/4.)", text);
  shard.set_count(ParseWhole(parts[1]));
  shard.set_index(ParseWhole(parts[0], 1, shard.count()));
}

v1::Mode ParseMode(const std::string& word) { return Either(word, v1::MODE_COLD, v1::MODE_WARM); }

v1::Timer ParseTimer(const std::string& word) {
  for (const v1::Timer timer : {v1::TIMER_DEVICE, v1::TIMER_KERNEL, v1::TIMER_WALL}) {
    if (word == Word(timer)) return timer;
  }
  throw Invalid(R"("{}" will not do. Choose device, kernel or wall.)", word);
}

FlagGroup WhereAndHowFlags(v1::RunConfig& config) {
  return {"Where and how",
          {DeviceFlag(config, "a GPU, or cpu"), SizeFlag(config), ModeFlag(config),
           TimerFlag(config), MaxTimeFlag(config, "1s"), PrecisionFlag(config), SeedFlag(config)}};
}

FlagGroup OneCaseFlags(v1::RunConfig& config, const std::string& default_device) {
  return {
      "Where and how",
      {DeviceFlag(config, default_device), SizeFlag(config), ModeFlag(config), SeedFlag(config)}};
}

std::vector<Flag> RemeasureFlags(v1::RunConfig& config) {
  return {DeviceFlag(config, "CURRENT's"), MaxTimeFlag(config, "CURRENT's"), PrecisionFlag(config)};
}

Flag EnvFlag(v1::RunSpec& spec) {
  const auto add = [&spec](const std::string& text) {
    const std::size_t equals = text.find('=');
    const std::string name = text.substr(0, equals);
    const char* value = equals == std::string::npos ? std::getenv(name.c_str()) : &text[equals + 1];
    if (value == nullptr) throw Invalid("{0} is not set here. Set it, or write {0}=VALUE.", name);
    if (ValidUtf8(name + value) != name + value) throw Invalid("{} is not UTF-8.", name);
    (*spec.mutable_environment())[name] = value;
  };
  return {.names = "--env",
          .value = "NAME[=VALUE]",
          .help = "Pass a variable on to Python and commands; repeatable",
          .set = add,
          .repeatable = true};
}

Flag ArchFlag(v1::RunConfig& config, std::string help) {
  return TextFlag("--arch", "ARCH", std::move(help), *config.mutable_arch());
}

FlagGroup GoalFlags(v1::RunConfig& config) {
  using Value = const std::string&;
  return {"Without timing",
          {{"--check-only", "", "Build and check, but take no samples",
            [&](Value) { config.set_goal(v1::GOAL_CHECK); }},
           {.names = "--build-only",
            .help = "Only build",
            .set = [&](Value) { config.set_goal(v1::GOAL_BUILD); },
            .excludes = {"--check-only"}},
           {.names = "--sanitize",
            .help = "Check the small shapes, and then run each under compute-sanitizer",
            .set = [&](Value) { SetSanitizer("memcheck", config); },
            .excludes = {"--build-only"}},
           {.names = "--sanitizer",
            .value = "TOOL",
            .help = "The same with memcheck, racecheck, initcheck or synccheck",
            .set = [&](Value word) { SetSanitizer(word, config); },
            .excludes = {"--build-only"}},
           ArchFlag(config, "With --build-only: build for this, as in sm_90a")}};
}

}  // namespace gpubench::client
