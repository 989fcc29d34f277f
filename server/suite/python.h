// The `python` kind at one point: which interpreter runs it, and how it is called.
#pragma once

#include <map>
#include <string>

#include "server/suite/calls.h"
#include "server/suite/file_set.h"
#include "server/suite/planner.h"

namespace gpubench::suite {

inline constexpr const char* kDefaultEnvironment = "default";

// Sets the interpreter of that `environment`, and what goes with it. Throws Error if there is none.
void ChooseInterpreter(const std::string& name, const Pythons& pythons, Interpreter& interpreter);

// Whether a process that has imported the request's framework without these sources is as good.
bool MayFork(const wire::PythonRequest& request, const v1::Sources& sources);

// The worker that the variant needs, without its name, side and files. Throws Error for an
// `environment` that the target does not have.
Interpreter MakeInterpreter(const KernelSpec& kernel, const VariantSpec& variant,
                            const Scope& scope, const FileSet& files, const Target& target);

// Completes `program`, which has the case's buffers.
void AddPythonCall(const KernelSpec& kernel, const VariantSpec& variant, const Point& point,
                   const Arguments& arguments, const Scope& scope, wire::Program& program);

// Adds the libraries that the two sides share, and a native source in which they differ, if any.
void FindStaleLibraries(const v1::Sources& current, const v1::Sources& baseline,
                        wire::StaleLibraries& stale);

}  // namespace gpubench::suite
