// The key `problem`: a file of KernelBench's or a task.yml of GPU MODE's, which gives a kernel its
// inputs, its reference and perhaps its shapes.
#pragma once

#include "server/suite/field.h"
#include "server/suite/file_set.h"

namespace gpubench::suite {

// The name of the variant that a problem adds.
inline constexpr const char* kProblemsReference = "reference";

// Sets the kernel's `problem`, `full` and `small`. `table` is the kernel's, and has that key.
void ParseProblem(const Field& table, const FileSet& files, const ContentReader& read,
                  KernelSpec& kernel);

}  // namespace gpubench::suite
