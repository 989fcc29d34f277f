#include <memory>

#include "client/commands/output.h"
#include "client/commands/subcommand.h"
#include "proto/common/error.h"

namespace gpubench::client {
namespace {

// Where the list is empty, the shell offers files.
constexpr std::string_view kBashScript = R"(_gpubench() {{
  local named="" word words="" now=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}}
  if [[ $now == = ]]; then now=""; elif [[ $before == = ]]; then before=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  for word in "${{COMP_WORDS[@]:1:$((COMP_CWORD - 1))}}"; do
    case "$named $word" in {paths}) named="$named $word" ;; esac
  done
  case "$named:$before:$now" in
{cases}  esac
  COMPREPLY=($(compgen -W "$words" -- "$now"))
}}
complete -o default -F _gpubench gpubench
)";

// A command, with the words that lead to it: " baseline set".
struct Reached {
  std::string path;
  const Subcommand* command;
  std::vector<Flag> flags;
};

void Reach(const Subcommand& command, const std::string& path, const Flag& server,
           std::vector<Reached>& all) {
  Reached reached{path, &command, {{"--help", "", "Print the flags, and examples"}}};
  if (command.calls_daemon) reached.flags.push_back(server);
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      if (flag.names.starts_with('-')) reached.flags.push_back(flag);
    }
  }
  all.push_back(std::move(reached));
  for (const Subcommand& child : command.children)
    Reach(child, path + " " + child.name, server, all);
}

std::string LongName(const Flag& flag) { return Split(flag.names, ',').back(); }

// "cold warm" for a value of "cold|warm"; empty for any other.
std::string ChoicesOf(const Flag& flag) {
  if (flag.value == "FORMAT")
    return flag.help.find("html") == std::string::npos ? "table csv json markdown"
                                                       : "table csv json markdown junit html";
  if (flag.value.find('|') == std::string::npos || flag.value.starts_with('[')) return "";
  return Join(Split(flag.value, '|'), " ");
}

std::string ForBash(const std::vector<Reached>& all) {
  std::vector<std::string> paths;
  std::string cases;
  const auto offer = [&](const std::string& pattern, const std::string& words) {
    cases += fmt::format("    {}) words=\"{}\" ;;\n", pattern, words);
  };
  for (const auto& [path, command, flags] : all) {
    if (!path.empty()) paths.push_back(fmt::format("\"{}\"", path));
    std::string names;
    for (const Flag& flag : flags) {
      names += LongName(flag) + " ";
      if (!flag.value.empty())
        offer(fmt::format("\"{}:{}:\"*", path, LongName(flag)), ChoicesOf(flag));
    }
    offer(fmt::format("\"{}:\"*:-*", path), names);
    names.clear();
    for (const Subcommand& child : command->children) names += child.name + " ";
    if (!names.empty()) offer(fmt::format("\"{}:\"*", path), names);
  }
  return fmt::format(kBashScript, fmt::arg("paths", Join(paths, " | ")), fmt::arg("cases", cases));
}

std::string ForFish(const std::vector<Reached>& all) {
  const auto quoted = [](const std::string& text) {
    return "'" + Replace(Replace(text, "\\", "\\\\"), "'", "\\'") + "'";
  };
  std::string script;
  for (const auto& [path, command, flags] : all) {
    std::string start = "complete -c gpubench";
    // `list` is a command, and also follows `baseline`.
    const std::string words = Replace(path, " ", " (.* )?");
    if (!path.empty())
      start +=
          " -n " + quoted(fmt::format(
                       R"(string match -qr "^\S+ (--server[ =]\S+ )?{} " -- (commandline -pc))",
                       words.substr(7)));
    for (const Flag& flag : flags) {
      const std::string choices = ChoicesOf(flag);
      script += fmt::format(
          "{} -l {}{} -d {}\n", start, LongName(flag).substr(2),
          flag.value.empty() ? "" : (choices.empty() ? " -r" : " -x -a " + quoted(choices)),
          quoted(flag.help));
    }
    std::string names;
    for (const Subcommand& child : command->children) names += " " + child.name;
    for (const Subcommand& child : command->children) {
      script += fmt::format("{} -n 'not __fish_seen_subcommand_from{}' -f -a {} -d {}\n", start,
                            names, child.name, quoted(child.summary));
    }
  }
  return script;
}

}  // namespace

Subcommand CompletionCommand(const std::vector<Subcommand>& commands, const Flag& server) {
  const auto shell = std::make_shared<std::string>();
  const auto execute = [&commands, &server, shell](const std::string&) {
    const Subcommand program{.children = commands};
    std::vector<Reached> all;
    Reach(program, "", server, all);
    if (*shell == "bash") {
      Print(ForBash(all));
    } else if (*shell == "zsh") {
      Print("autoload -Uz bashcompinit && bashcompinit\n" + ForBash(all));
    } else if (*shell == "fish") {
      Print(ForFish(all));
    } else {
      throw Invalid(R"(There is no completion for "{}". Choose bash, zsh or fish.)", *shell);
    }
    return ExitCode::kDone;
  };
  return {.name = "completion",
          .summary = "Print a script that makes your shell complete commands and flags",
          .examples = {"source <(gpubench completion bash)", "source <(gpubench completion zsh)",
                       "gpubench completion fish | source"},
          .groups = {{"Options",
                      {{.names = "SHELL",
                        .help = "bash, zsh or fish",
                        .set = [shell](const std::string& name) { *shell = name; },
                        .required = true}}}},
          .execute = execute,
          .calls_daemon = false};
}

}  // namespace gpubench::client
