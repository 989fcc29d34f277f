#include "server/execution/passed_variables.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "proto/common/error.h"
#include "proto/common/text.h"

namespace gpubench::execution {

std::vector<std::string> PassedVariables(const v1::RunSpec& spec) {
  constexpr std::size_t kMostVariables = 100;
  constexpr std::size_t kMaxValueKibibytes = 32;
  static const RE2 kName("[A-Za-z_][A-Za-z0-9_]{0,99}");
  // What the lease and the sandbox set.
  static const std::set<std::string> kReserved = {"CUDA_VISIBLE_DEVICES",
                                                  "CUDA_DEVICE_ORDER",
                                                  "GPUBENCH_GPU",
                                                  "CUDA_HOME",
                                                  "HOME",
                                                  "TMPDIR",
                                                  "USER",
                                                  "LOGNAME",
                                                  "LANG",
                                                  "PATH",
                                                  "LD_LIBRARY_PATH"};
  if (spec.environment().size() > kMostVariables)
    throw Invalid("A run may pass on {} variables at most.", kMostVariables);
  std::vector<std::string> entries;
  for (const auto& [name, value] : spec.environment()) {
    if (!RE2::FullMatch(name, kName)) {
      throw Invalid(R"(--env: "{}" is no variable's name. That is letters, digits and "_".)",
                    Abridge(name, 100));
    }
    if (kReserved.contains(name)) throw Invalid("--env: the daemon sets {} itself.", name);
    if (value.size() > kMaxValueKibibytes << 10 || value.find('\0') != std::string::npos)
      throw Invalid("--env: the value of {} must be text of {} KiB at most.", name,
                    kMaxValueKibibytes);
    entries.push_back(fmt::format("{}={}", name, value));
  }
  std::ranges::sort(entries);
  return entries;
}

void NotePassedVariables(const v1::RunSpec& spec, const suite::Plan& plan, v1::Run& run) {
  if (spec.environment().empty()) return;
  std::set<std::string> names;
  for (const auto& [name, value] : spec.environment()) names.insert(name);
  const bool has_compiled = std::ranges::any_of(plan.groups, [](const Group& group) {
    return std::ranges::any_of(group.cases, &Case::Is<CompiledKind>);
  });
  run.add_notices(fmt::format("--env passes on {}{}.", fmt::join(names, ", "),
                              has_compiled ? ", but only to Python variants and commands" : ""));
}

}  // namespace gpubench::execution
