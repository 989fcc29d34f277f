// The Python environments that an operator lists.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gpubench::config {

struct Environments {
  // By name.
  std::map<std::string, std::string> interpreters;
  // What they are installed in, and a sandbox must show.
  std::vector<std::filesystem::path> folders;
  // Whether a caller may bring an interpreter and a toolkit of their own, as on a private daemon.
  bool takes_callers_tools = false;

  // The listed interpreters, and then the one on the daemon's PATH.
  std::vector<std::string> Pythons() const;
};

// Asks each interpreter where it is. A folder stands for its bin/python3. Throws an Error with
// kInvalidArgument for one that does not run.
Environments FindEnvironments(const std::map<std::string, std::filesystem::path>& listed);

}  // namespace gpubench::config
