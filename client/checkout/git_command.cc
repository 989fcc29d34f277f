#include "client/checkout/git_command.h"

#include <algorithm>
#include <cctype>

#include "client/format/text.h"

namespace gpubench::client {

Captured Git::Run(const std::vector<std::string>& arguments) const {
  // A git hook inherits these variables, which would point every submodule at the hook's
  // repository.
  Command command = {
      .argv = {"env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE"},
      .directory = folder,
      .environment = {"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0"},
      .in = in};
  command.argv.insert(command.argv.end(), environment.begin(), environment.end());
  command.argv.emplace_back("git");
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  Captured answer = Capture(command);
  if (answer.out.ends_with('\n')) answer.out.pop_back();
  return answer;
}

std::string Git::Do(const std::vector<std::string>& arguments) const {
  const Captured answer = Run(arguments);
  if (!answer.exit.ok()) throw Failure(answer);
  return answer.out;
}

std::string Git::Ask(const std::vector<std::string>& arguments) const {
  const Captured answer = Run(arguments);
  if (!answer.exit.ok() && answer.exit.code != 1) throw Failure(answer);
  return answer.out;
}

Error Git::Failure(const Captured& answer) const {
  return Invalid("git failed in {} with {}:\n{}", folder.string(), answer.exit.Describe(),
                 answer.err);
}

}  // namespace gpubench::client
