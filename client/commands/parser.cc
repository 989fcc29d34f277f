#include <CLI/CLI.hpp>
#include <filesystem>
#include <sstream>

#include "client/commands/output.h"
#include "client/commands/subcommand.h"
#include "proto/common/error.h"
#include "proto/common/help.h"

namespace gpubench::client {
namespace {

std::string Examples(const std::vector<std::string>& examples) {
  return "Examples:\n  " + Join(examples, "\n  ");
}

void Set(const Flag& flag, const std::string& name, const std::string& value) {
  try {
    // Paths may hold any bytes. All else travels as protobuf strings, which must be UTF-8.
    const bool is_path = flag.value == "DIR" || flag.value.ends_with("PATH");
    if (!is_path && !IsUtf8(value)) throw Invalid("\"{}\" is not UTF-8. Type it again.", value);
    // Most likely an unset shell variable, and the default would quietly do something else.
    if (value.empty()) throw Invalid("The value is empty. Give one, or leave it out.");
    flag.set(value);
  } catch (const Error& error) {
    throw Error(error.code(), "{}: {}", name, error.what());
  }
}

CLI::Option* Declare(CLI::App& app, const Flag& flag) {
  const bool positional = !flag.names.starts_with('-');
  const std::string name = Split(flag.names, ',').back();
  if (!positional && flag.value.empty()) {
    return app.add_flag_callback(flag.names, [flag] { flag.set(""); }, flag.help);
  }
  const CLI::callback_t take = [flag, name](const CLI::results_t& values) {
    for (const std::string& value : values) Set(flag, name, value);
    return true;
  };
  CLI::Option* option = app.add_option(flag.names, take, flag.help);
  if (flag.repeatable) option->take_all();
  if (flag.repeatable && positional) option->expected(1, -1)->allow_extra_args();
  return option->required(flag.required)->type_name(flag.value);
}

void Declare(CLI::App& app, const Subcommand& command, const Flag& server_flag) {
  CLI::App& parser = *app.add_subcommand(command.name, command.summary);
  parser.footer(Examples(command.examples));
  if (command.calls_daemon) Declare(parser, server_flag);
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      CLI::Option* option = Declare(parser, flag)->group(group.title);
      for (const std::string& other : flag.excludes) option->excludes(parser.get_option(other));
    }
  }
  for (const Subcommand& child : command.children) Declare(parser, child, server_flag);
}

// "gpubench baseline set", as far as the command line got.
std::string NamedCommand(const CLI::App& app) {
  const std::vector<CLI::App*> named = app.get_subcommands();
  return Join({app.get_name(), named.empty() ? "" : NamedCommand(*named.front())}, " ");
}

// Null if the command line stops short of a command that does something.
const Subcommand* Chosen(const CLI::App& app, const std::vector<Subcommand>& commands) {
  for (const Subcommand& command : commands) {
    if (app.get_subcommands().empty() || app.get_subcommands()[0]->get_name() != command.name)
      continue;
    return command.children.empty() ? &command
                                    : Chosen(*app.get_subcommand(command.name), command.children);
  }
  return nullptr;
}

ExitCode ParseAndExecute(int argc, const char* const* argv) {
  std::vector<Subcommand> commands = {
      InitCommand(),   ListCommand(),    RunCommand(),      TuneCommand(),   BisectCommand(),
      AsmCommand(),    ProfileCommand(), DebugCommand(),    PostCommand(),   ExportCommand(),
      RunsCommand(),   ShowCommand(),    OpenCommand(),     WatchCommand(),  CancelCommand(),
      DiffCommand(),   HistoryCommand(), BaselineCommand(), AliasCommand(),  StatusCommand(),
      DoctorCommand(), StopCommand(),    LoginCommand(),    LogoutCommand(), AdminCommand()};
  std::string server;
  const Flag server_flag = {
      "--server", "ADDRESS",
      "HOST:PORT, unix:PATH or local (default: $GPUBENCH_SERVER, the last login, or local)",
      [&](const std::string& value) { server = value; }};
  commands.push_back(CompletionCommand(commands, server_flag));

  CLI::App app("Did this change make my GPU code faster or slower, and is it still right?",
               "gpubench");
  app.formatter_fn(HelpOf);
  app.set_version_flag("--version", "gpubench " GPUBENCH_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      Examples({"gpubench init                     write a small suite here",
                "gpubench run                      check and time it",
                "gpubench run --against git:HEAD   see what your uncommitted edit changed",
                "gpubench run --help               flags and examples, as for every command"}));
  Declare(app, server_flag);
  // Declaring them all takes as long as a call.
  const auto first = std::ranges::find(commands, argc > 1 ? argv[1] : "", &Subcommand::name);
  for (const Subcommand& command : commands) {
    if (first == commands.end() || &command == &*first) Declare(app, command, server_flag);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    Print(text.str());
    return ExitCode::kDone;
  } catch (const CLI::ParseError& error) {
    throw Invalid("{}. See `{} --help`.", error.what(), NamedCommand(app));
  }
  if (const Subcommand* command = Chosen(app, commands)) return command->execute(server);
  Say(app.help());
  return ExitCode::kWrongInput;
}

ExitCode Fail(std::string_view message, ExitCode code) {
  Say(fmt::format("gpubench: {}", message));
  return code;
}

}  // namespace

ExitCode Main(int argc, const char* const* argv) {
  try {
    return ParseAndExecute(argc, argv);
  } catch (const Error& error) {
    const bool wrong_input = error.code() == Code::kInvalidArgument ||
                             error.code() == Code::kNotFound ||
                             error.code() == Code::kFailedPrecondition;
    return Fail(error.what(), wrong_input ? ExitCode::kWrongInput : ExitCode::kFault);
  } catch (const std::filesystem::filesystem_error& error) {
    return Fail(error.what(), ExitCode::kWrongInput);
  } catch (const std::exception& error) {
    return Fail(error.what(), ExitCode::kFault);
  }
}

}  // namespace gpubench::client
