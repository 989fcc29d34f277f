#include "server/config/environments.h"

#include <sstream>

#include "proto/common/environment.h"
#include "proto/common/error.h"
#include "proto/common/process.h"

namespace gpubench::config {
namespace {

namespace fs = std::filesystem;

// A virtual environment leads to its base through links, each of which must be seen too.
constexpr const char* kWhere = R"(
import os, sys
print(sys.executable, sys.prefix, sys.base_prefix, sep="\n")
path = sys.executable
while os.path.islink(path):
    path = os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(path)))
    print(path)
)";

std::string Ask(const fs::path& interpreter) {
  const Captured said = Capture({.argv = {interpreter, "-I", "-c", kWhere}});
  if (said.exit.ok() && !said.out.empty()) return said.out;
  throw Invalid("{} is no Python 3: it ended with {}. {}", interpreter.string(),
                said.exit.Describe(), said.err);
}

}  // namespace

std::vector<std::string> Environments::Pythons() const {
  std::vector<std::string> pythons;
  pythons.reserve(interpreters.size() + 1);
  for (const auto& [name, interpreter] : interpreters) pythons.push_back(interpreter);
  pythons.emplace_back("python3");
  return pythons;
}

Environments FindEnvironments(const std::map<std::string, fs::path>& listed) {
  Environments found;
  for (const auto& [name, path] : listed) {
    try {
      std::istringstream lines(Ask(fs::is_directory(path) ? path / "bin/python3" : path));
      std::getline(lines, found.interpreters[name]);
      for (std::string line; std::getline(lines, line);) found.folders.emplace_back(line);
    } catch (const Error& error) {
      // systemd sets this variable for a service.
      const bool is_hidden =
          path.string().starts_with("/home/") && !Variable("INVOCATION_ID").empty();
      throw Invalid("environments.{}: {}{}", name, error.what(),
                    is_hidden ? ". The systemd unit hides /home: show the environment with "
                                "BindReadOnlyPaths=, in `systemctl edit gpubenchd`."
                              : "");
    }
  }
  return found;
}

}  // namespace gpubench::config
