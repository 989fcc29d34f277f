// Measuring a group of the `command` kind, whose programs time themselves.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "server/measure/measure.h"

namespace gpubench::measure {

// Reads a program's result. Throws an Error with kInvalidArgument if it cannot.
using Importer = std::function<std::vector<v1::CaseResult>(
    const std::string& file_name, std::string_view content, const v1::ImportOptions& options)>;

// A lone program runs once. One with a baseline takes turns with it, and each turn is a round of
// all its cases. `folders` has an entry for each case. The results have no positions, and a program
// that fails is one result.
Results MeasureCommands(const Group& group, std::span<const Built> builds,
                        std::span<const std::filesystem::path> folders, pool::Lease& lease,
                        const Settings& settings, const Importer& import);

}  // namespace gpubench::measure
