// Kernels and host functions. Both sides of a pair share the lease's unnamed worker.
#include <algorithm>

#include "server/measure/in_workers.h"
#include "server/measure/kinds/kind.h"
#include "server/measure/metrics.h"
#include "server/measure/worker_session.h"

namespace gpubench::measure {
namespace {

// Loading a library such as cuBLAS, or having the driver compile PTX, can take far longer than any
// launch.
constexpr Seconds kSlowLoadTime(60);

bool IsSlowToLoad(const wire::BuildSpec& spec) {
  const auto links = [](const std::string& option) {
    return (option.starts_with("-l") && option != "-lineinfo") || option.starts_with("--library");
  };
  return !spec.link().empty() || std::ranges::any_of(spec.options(), links) ||
         spec.source().ends_with(".ptx");
}

class CompiledSession final : public WorkerSession {
 public:
  CompiledSession(const GroupContext& context, const Case& /*plan*/) : WorkerSession(context, "") {}

  bool Serves(const Case& plan) const override { return plan.Is<CompiledKind>(); }

 private:
  void Complete(const CaseState& state, wire::Program& program, pool::Call& call) const override {
    program.set_artifact(call.digests.emplace_back(state.built.artifact));
  }

  TimeLimit LimitOf(const Case& plan, const wire::Request& request) const override {
    if (!request.has_load()) return {plan.timeout};
    if (request.load().programs().empty())
      return {std::max(plan.timeout, kLeastLoadTime), "Unloading it"};
    const bool is_slow = IsSlowToLoad(std::get<CompiledKind>(plan.kind).build->spec);
    return {std::max(plan.timeout, is_slow ? kSlowLoadTime : kLeastLoadTime), "Loading it"};
  }

  bool IsWorthKeeping() const override {
    return !context_.traits().restarts_each_round && has_buffers();
  }
};

}  // namespace

const Kind kCompiled = {.measure = MeasureInWorkers,
                        .add_resources = AddBuildMetrics,
                        .new_session = NewSession<CompiledSession>,

                        .no_output = R"(it has no output to compare. Give an arg role = "out".)",
                        .nothing_written = "Look at `grid`, `block` and the order of `pass`."};

}  // namespace gpubench::measure
