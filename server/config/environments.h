// The Python environments that an operator lists.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gpubench::runs {

struct Environments {
  // By name.
  std::map<std::string, std::string> interpreters;
  // What they are installed in, and a sandbox must show.
  std::vector<std::filesystem::path> folders;
};

// Asks each interpreter where it is. A folder stands for its bin/python3. Throws an Error with
// kInvalidArgument for one that does not run.
Environments FindEnvironments(const std::map<std::string, std::filesystem::path>& listed);

}  // namespace gpubench::runs
