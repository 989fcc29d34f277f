// Kernels and host functions. Both sides of a pair share the lease's unnamed worker.
#include "server/measure/in_workers.h"
#include "server/measure/kinds/kind.h"
#include "server/measure/metrics.h"
#include "server/measure/worker_session.h"

namespace gpubench::measure {
namespace {

class CompiledSession final : public WorkerSession {
 public:
  CompiledSession(const GroupContext& context, const Case& /*plan*/) : WorkerSession(context, "") {}

  bool Serves(const Case& plan) const override { return plan.Is<CompiledKind>(); }

 private:
  void Complete(const CaseState& state, wire::Program& program, pool::Call& call) const override {
    program.set_artifact(call.digests.emplace_back(state.built.artifact));
  }

  TimeLimit LimitOf(const Case& plan, const wire::Request& request) const override {
    return {request.has_load() ? std::max(plan.timeout, kLoadPatience) : plan.timeout};
  }

  bool IsWorthKeeping() const override {
    return !context_.traits().restarts_each_round && has_buffers();
  }
};

}  // namespace

const Kind kCompiled = {.measure = MeasureInWorkers,
                        .add_resources = AddBuildMetrics,
                        .new_session = NewSession<CompiledSession>,
                        .no_tools = "",
                        .no_output = R"(it has no output to compare. Give an arg role = "out".)",
                        .nothing_written = "Look at `grid`, `block` and the order of `pass`."};

}  // namespace gpubench::measure
