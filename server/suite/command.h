// The `command` kind: from its keys to the programs of one case.
#pragma once

#include <string>
#include <vector>

#include "server/suite/layers.h"
#include "server/suite/scope.h"

namespace gpubench::suite {

// The keys that only this kind has.
const std::vector<std::string>& CommandKeys();

// `tables` are the variant's, if it has one, and then its kernel's.
CommandSpec ParseCommand(const Layers& layers);

OwnProgram MakeOwnProgram(const CommandSpec& spec, const Scope& scope, const v1::Sources& sources,
                          const std::vector<std::string>& passed_variables);

// A `build`: one command, or a list of them.
std::vector<CommandSpec::Argv> ParseCommands(const Field& field);

wire::Argv MakeArgv(const CommandSpec::Argv& argv, const Scope& scope);

}  // namespace gpubench::suite
