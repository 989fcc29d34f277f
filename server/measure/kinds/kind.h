// What differs from one kind of case to another. Each kind has a file in this folder.
#pragma once

#include <memory>
#include <string_view>

#include "server/measure/case_state.h"

namespace gpubench::measure {

class WorkerSession;

struct Kind {
  using Method = Results (*)(const GroupContext& context);

  // Cases take turns with, and are compared with, only those whose kinds have the same method.
  Method measure = nullptr;
  // Adds `compile_time`, `memory` and the like to the result of a case that is ok.
  void (*add_resources)(CaseState& state, const Group& group) = nullptr;

  // The rest is only for a kind whose method is MeasureInWorkers().
  std::unique_ptr<WorkerSession> (*new_session)(const GroupContext& context,
                                                const Case& plan) = nullptr;

  // Completes "Its values are unchecked, because".
  std::string_view no_output;
  // Follows "It wrote nothing to y."
  std::string_view nothing_written;
};

extern const Kind kCompiled;
extern const Kind kPython;
extern const Kind kCommand;

// For a case that is NotRun, all of it is empty.
inline const Kind& KindOf(const Case& plan) {
  static constexpr Kind kNotRun;
  struct List {
    const Kind& operator()(const NotRun& /*kind*/) const { return kNotRun; }
    const Kind& operator()(const CompiledKind& /*kind*/) const { return kCompiled; }
    const Kind& operator()(const PythonKind& /*kind*/) const { return kPython; }
    const Kind& operator()(const CommandKind& /*kind*/) const { return kCommand; }
  };
  return std::visit(List(), plan.kind);
}

}  // namespace gpubench::measure
