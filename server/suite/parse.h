// The parts of ParseSuite(), one for each sort of table.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/suite/field.h"
#include "server/suite/layers.h"
#include "server/suite/suite.h"

namespace gpubench::suite {

// The keys of a variant, which may also stand in its kernel as defaults.
const std::vector<std::string>& VariantKeys();

// `own` is the variant's table, and is empty for the only variant of a kernel that declares none.
VariantSpec ParseVariant(const std::string& name, const std::optional<Field>& own,
                         const Field& kernel_table, const KernelSpec& kernel);

// The keys that only the `python` kind has.
const std::vector<std::string>& PythonKeys();

// For a table whose keys no Python variant gets.
void RefusePythonKeys(const Field& table);

// Gives a variant of the `python` kind its call. `args` are the kernel's and its own.
void ParsePython(const Layers& layers, const KernelSpec& kernel, const std::vector<ArgSpec>& args,
                 VariantSpec& variant);

// The kernel NAME-bwd, if a variant of `kernel` has `backward`.
std::optional<KernelSpec> BackwardOf(KernelSpec kernel);

// An item of `pass` that is a name or a typed expression.
PassSpec ParsePassed(const Field& item, const std::vector<ArgSpec>& args);

// Likewise, but it may also be a conversion, a struct, a list or a tensor map.
PassSpec ParseCompiledPassed(const Field& item, const KernelSpec& kernel, const Space& tunings,
                             const std::vector<ArgSpec>& args);

// The `env` of all layers.
std::map<std::string, Template> ParseEnv(const Layers& layers);

// Appends `list` to `args`. A variant's own buffers are all scratch.
void ParseArgs(const Field& list, bool of_variant, std::vector<ArgSpec>& args);

Axis ParseAxis(const std::string& name, const Field& field);

// A list of shapes.
std::vector<Point> ParsePoints(const Field& list);

// The `axes` and `shapes` of a kernel or a variant.
Space ParseSpace(const Field& table);

// `full` as a kernel's `small` changes it.
Space ParseSmall(const Field& small, const Space& full);

// A kernel's `applies`, whose keys are axes of `full`.
std::map<std::string, Expression> ParseApplies(const Field& table, const Space& full);

// The folders in which headers and modules are found. `table` is the top of a file.
std::vector<std::string> ParseInclude(const Field& table);

// The `tolerance` of any table.
ToleranceSpec ParseTolerance(const Field& table);

// The `disabled` and `until` of a kernel or a variant.
std::optional<v1::Disabled> ParseDisabled(const Field& table);

// Refuses a name that could not stand in a case's name or in a list of names.
void CheckLabel(const std::string& name, const Field& field);

// A list of names, each of which passes CheckLabel().
std::vector<std::string> ParseLabels(const Field& list);

// Refuses a name that an expression could not use.
void CheckIdentifier(const std::string& name, const Field& field);

// Refuses an expression of the kernel that uses an unknown name, also where no shape would ever
// evaluate it. Sets each Python variant's `unused_tunings`.
void CheckNames(KernelSpec& kernel);

}  // namespace gpubench::suite
