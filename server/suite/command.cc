#include "server/suite/command.h"

#include <algorithm>
#include <filesystem>

#include "server/suite/parse.h"

namespace gpubench::suite {
namespace {

CommandSpec::Argv ParseArgv(const Field& list) {
  CommandSpec::Argv argv;
  for (const Field& word : list.Items()) argv.push_back(word.Text());
  if (argv.empty() ||
      (argv.size() == 1 && list.Items()[0].String().find(' ') != std::string::npos)) {
    throw list.Wrong(
        R"(no shell reads this. List the program and each argument, as in ["make", "-j8"].)");
  }
  return argv;
}

// These would be ignored, and whoever wrote them would think that something is checked.
void RefuseOtherKeys(const std::vector<Field>& tables) {
  static const std::vector<std::string> kAllowed = {
      "kind",      "variant",  "tags",  "axes",      "shapes",
      "small",     "applies",  "let",   "where",     "timeout",
      "requires",  "disabled", "until", "threshold", "compile_timeout",
      "on_request"};
  for (const Field& table : tables) {
    for (const auto& [key, field] : table.Entries()) {
      if (std::ranges::count(kAllowed, key) + std::ranges::count(CommandKeys(), key) > 0) continue;
      throw field.Wrong(
          "a command builds, checks and times itself, so this has no effect. Give "
          "commands a kernel of their own.");
    }
  }
}

}  // namespace

std::vector<CommandSpec::Argv> ParseCommands(const Field& field) {
  const std::vector<Field> items = field.Items();
  const bool several = items.empty() || items[0].node().is_array();
  std::vector<CommandSpec::Argv> commands;
  for (const Field& argv : several ? items : std::vector{field})
    commands.push_back(ParseArgv(argv));
  return commands;
}

wire::Argv MakeArgv(const CommandSpec::Argv& argv, const Scope& scope) {
  wire::Argv made;
  for (const Template& word : argv) made.add_words(scope.Text(word));
  return made;
}

const std::vector<std::string>& CommandKeys() {
  static const std::vector<std::string> keys = {"build", "run", "env", "result", "unit", "better"};
  return keys;
}

CommandSpec ParseCommand(const Layers& layers) {
  RefuseOtherKeys(layers.tables);
  CommandSpec spec;
  spec.run = ParseArgv(layers.Require("run"));
  spec.env = ParseEnv(layers);
  if (const auto build = layers.Find("build")) spec.build = ParseCommands(*build);
  if (const auto result = layers.Find("result")) spec.result = result->Text();
  if (const auto unit = layers.Find("unit")) (*spec.options.mutable_units())[""] = unit->String();
  if (const auto better = layers.Find("better")) {
    for (const auto& [metric, field] : better->Entries()) {
      (*spec.options.mutable_better())[metric] = field.Choice<v1::Better>(
          {{"lower", v1::BETTER_LOWER}, {"higher", v1::BETTER_HIGHER}, {"none", v1::BETTER_NONE}});
    }
  }
  return spec;
}

OwnProgram MakeOwnProgram(const CommandSpec& spec, const Scope& scope, const v1::Sources& sources,
                          const std::vector<std::string>& passed_variables) {
  OwnProgram program{.options = spec.options};
  program.build.mutable_environment()->Add(passed_variables.begin(), passed_variables.end());
  for (const auto& [name, value] : spec.env)
    program.build.add_environment(name + "=" + scope.Text(value));
  *program.run.mutable_environment() = program.build.environment();
  *program.build.mutable_files() = sources.files();
  for (const CommandSpec::Argv& argv : spec.build)
    *program.build.add_commands() = MakeArgv(argv, scope);
  *program.run.add_commands() = MakeArgv(spec.run, scope);
  program.run.set_result("-");
  if (!spec.result) return program;
  const std::filesystem::path path =
      std::filesystem::path(scope.Text(*spec.result)).lexically_normal();
  if (path.is_absolute() || !path.has_filename() || path == "." || *path.begin() == "..")
    throw PlacedError(spec.result->place, "this must be a file under the suite's root.");
  program.run.set_result(path);
  return program;
}

}  // namespace gpubench::suite
