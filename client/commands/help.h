// The text of --help. CLI11's own differs between its versions, and newer ones rewrap the examples.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace gpubench::client {

// `name` is the whole command, such as "gpubench baseline set".
std::string HelpOf(const CLI::App& app, const std::string& name);

}  // namespace gpubench::client
