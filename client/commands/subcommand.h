// A command as plain data, so that only one file has to compile the parser of command lines.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace gpubench::client {

enum class ExitCode : std::uint8_t {
  kDone = 0,
  // A gate or a case failed, the run was cancelled, or `doctor` found a problem.
  kFailed = 1,
  kWrongInput = 2,
  // The daemon is unreachable, refused or failed; or the results could not be written.
  kFault = 3,
  // What a shell reports after Ctrl-C.
  kInterrupted = 130,
};

struct Flag {
  // "--seed", "-s,--suite", or the name of a positional argument: "RUN".
  std::string names;
  // What the help calls its value. Empty for a switch and for a positional argument.
  std::string value;
  std::string help;
  // Called for each value. An Error that it throws gets the flag's name before it.
  std::function<void(const std::string&)> set;
  bool repeatable = false;
  bool required = false;
  // Flags declared before this one that cannot go with it.
  std::vector<std::string> excludes = {};
};

// Flags under one heading of the help.
struct FlagGroup {
  std::string title;
  std::vector<Flag> flags;
};

struct Subcommand {
  std::string name;
  std::string summary;
  // Lines for the end of its help.
  std::vector<std::string> examples;
  std::vector<FlagGroup> groups;
  // Called after the flags, with the value of --server. It owns what the flags write to.
  std::function<ExitCode(const std::string& server)> execute;
  bool calls_daemon = true;
  // As in `baseline set`. A command that has any does nothing itself.
  std::vector<Subcommand> children = {};
};

// Each is in the file of its name.
Subcommand InitCommand();
Subcommand ListCommand();
Subcommand RunCommand();
Subcommand ProfileCommand();
Subcommand TuneCommand();
Subcommand AsmCommand();
Subcommand BisectCommand();
Subcommand DebugCommand();
Subcommand PostCommand();
Subcommand ExportCommand();
Subcommand RunsCommand();
Subcommand ShowCommand();
Subcommand OpenCommand();
Subcommand WatchCommand();
Subcommand CancelCommand();
Subcommand DiffCommand();
Subcommand HistoryCommand();
Subcommand BaselineCommand();
Subcommand AliasCommand();
Subcommand StatusCommand();
Subcommand DoctorCommand();
Subcommand StopCommand();
Subcommand LoginCommand();
// In login.cc.
Subcommand LogoutCommand();
Subcommand AdminCommand();
Subcommand TokenCommand();
// Its arguments must outlive it.
Subcommand CompletionCommand(const std::vector<Subcommand>& commands, const Flag& server);

// Does what the command line says, prints any error, and gives the exit code.
ExitCode Main(int argc, const char* const* argv);

}  // namespace gpubench::client
