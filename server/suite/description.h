// A suite that is a Python file. A worker imports it and describes it as TOML, which is kept among
// the sources. So the daemon loads no user's code, and a stored run needs no second import.
#pragma once

#include <string>

#include "server/suite/field.h"
#include "server/suite/planner.h"

namespace gpubench::suite {

// Where the sources have the description of the suite at `path`.
std::string DescriptionPath(const std::string& path);

// For the worker that describes the suite at `path`. It lacks its cache and side. Of `target`, only
// the Pythons and the environment count.
wire::PythonRequest DescribeRequestFor(const std::string& path, const v1::Sources& sources,
                                       const ContentReader& read, const Target& target);

// The whole description: the keys at the top of the file, and then what that worker has replied.
std::string WholeDescription(const std::string& path, const v1::Sources& sources,
                             const ContentReader& read, const std::string& replied);

Origin OriginOfDescription(const std::string& description, const std::string& path);

}  // namespace gpubench::suite
