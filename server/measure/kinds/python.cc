// Python functions. Each side, framework and environment has an interpreter of its own.
#include "proto/common/digest.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/common/host_fault.h"
#include "server/measure/blame.h"
#include "server/measure/in_workers.h"
#include "server/measure/kinds/kind.h"
#include "server/measure/metrics.h"
#include "server/measure/worker_session.h"

namespace gpubench::measure {
namespace {

// A framework's first import from a network's disk can take minutes.
constexpr Seconds kImportPatience(300);

const Interpreter& InterpreterOf(const Case& plan) {
  return *std::get<PythonKind>(plan.kind).interpreter;
}

// Throws an Error if it is the host that has failed the build.
void AddBuildLog(pool::Outcome& outcome) {
  constexpr std::size_t kMaxLogBytes = 4000;
  std::string& message = *outcome.reply.mutable_failure()->mutable_message();
  ThrowIfCompilerStarved(message + "\n" + outcome.log);
  message += "\n" + ValidUtf8(Abridge(outcome.log, kMaxLogBytes));
  message.erase(message.find_last_not_of('\n') + 1);
}

class PythonSession final : public WorkerSession {
 public:
  PythonSession(const GroupContext& context, const Case& plan)
      : WorkerSession(context, InterpreterOf(plan).name), python_(InterpreterOf(plan).request) {}

  bool Serves(const Case& plan) const override {
    return plan.Is<PythonKind>() && InterpreterOf(plan).name == name();
  }

  void PrepareForTool(const CaseState& first, wire::ExamineRequest& request,
                      pool::Call& call) override {
    // It holds the folder that has this side's builds.
    EndWorker();
    *request.mutable_python() = RequestFor(first, call);
    call.patience += kImportPatience + first.plan.compile_timeout;
  }

  void Conclude(CaseState& state) const override {
    if (!state.first_call && state.result.unlaunchable()) state.result.set_lacked_memory(true);
    // A case that no longer fits in memory has failed, if its baseline did fit. As `skipped`, it
    // would pass the gate.
    if (state.plan.side == v1::SIDE_CURRENT && !state.first_call &&
        state.result.status() == v1::CASE_STATUS_SKIPPED &&
        BaselineOf(state, context_.cases) != nullptr) {
      state.End(v1::CASE_STATUS_CRASHED, "The baseline ran. " + state.result.message());
    }
    if (state.live() && !state.record.rounds.empty() && state.first_call->returns_view()) {
      Warn(state.result, v1::Warning::KIND_VIEW,
           "It returns a view of an input, or an array that is not in C order, so its time leaves "
           "out work that a kernel which fills the buffer has to do. Return a contiguous copy.");
    }
    if (state.live() && !state.record.rounds.empty() && !state.first_call->lazy_type().empty()) {
      Warn(state.result, v1::Warning::KIND_LAZY,
           fmt::format("It returns a {}, which can compute when it is read, so its time includes "
                       "reading it. Return plain arrays.",
                       Abridge(state.first_call->lazy_type(), 100)));
    }
  }

 private:
  // Modules may remember their buffers' addresses, and setups may take long.
  bool KeepsWhatIsLoaded() const override { return true; }

  wire::PythonRequest RequestFor(const CaseState& state, pool::Call& call) const {
    wire::PythonRequest request = python_;
    request.set_device(context_.lease.device().id());
    request.set_cache(state.built.folder);
    request.set_run_token(state.built.run_token);
    if (avoids_forks()) request.set_may_fork(false);
    // Helion would try its configurations in a second process, which such a GPU refuses.
    if (context_.lease.device().exclusive_process())
      request.add_environment("HELION_AUTOTUNE_BENCHMARK_SUBPROCESS=0");
    for (const v1::File& file : request.files()) call.digests.push_back(file.digest());
    return request;
  }

  void Start(const CaseState& first) override {
    pool::Call call{.worker = name(), .read = context_.settings.read, .patience = kImportPatience};
    const wire::PythonRequest& request = *call.request.mutable_python() = RequestFor(first, call);
    const bool builds = !request.build().empty();
    if (builds) call.patience += first.plan.compile_timeout;
    const Seconds patience = call.patience;
    // A confirmation starts a process for each round, and says so itself.
    if (!first.first_call)
      context_.settings.stepped((builds ? "building, and importing " : "importing ") +
                                python_.framework());
    pool::Outcome outcome = context_.lease.Ask(std::move(call));
    if (outcome.ok()) return;
    if (builds && outcome.reply.has_failure()) AddBuildLog(outcome);
    const CaseStates live = Live();
    for (CaseState* state : live) {
      EndCulprit(*state, outcome,
                 builds ? fmt::format("Its build did not end within {:g} s. If it needs longer, "
                                      "raise `compile_timeout`.",
                                      patience.count())
                        : fmt::format("{} did not import {} within {:g} s.", python_.interpreter(),
                                      python_.framework(), patience.count()));
    }
    Abandon(live);
  }

  void Complete(const CaseState& state, wire::Program& program,
                pool::Call& /*call*/) const override {
    program.mutable_python()->set_weigh(!state.first_call);
    program.mutable_python()->set_heap_layout(state.heap_layout);
    if (!state.first_call) context_.settings.stepped("first call of " + state.result.variant());
  }

  void Accept(const wire::LoadReply::Loaded& loaded, CaseState& state) const override {
    if (state.first_call) return;
    state.first_call = loaded.first_call();
    context_.settings.stepped("checking");
    if (const std::string& gradient = loaded.first_call().unchecked_gradient(); !gradient.empty()) {
      Warn(state.result, v1::Warning::KIND_UNCHECKED,
           fmt::format("It leaves {}, which is unchecked, because only the outputs of `args` are "
                       "compared. Return it as one of those, or set backward = true.",
                       Abridge(gradient, 200)));
    }
    state.result.mutable_conditions()->set_compiler(loaded.first_call().versions());
    for (v1::Term& term : *state.result.mutable_terms()) {
      if (term.name() == "check") term.set_digest(loaded.first_call().check_digest());
    }
    if (const std::string& arrays = loaded.first_call().setup_arrays(); !arrays.empty()) {
      v1::Term& term = *state.result.add_terms();
      term.set_name("setup");
      term.set_value(Abridge(arrays, kMaxTermBytes));
      if (arrays.size() > kMaxTermBytes) term.set_digest(Digest(arrays));
    }
  }

  TimeLimit LimitOf(const Case& plan, const wire::Request& request) const override {
    if (request.load().programs_size() > 0)
      return {plan.compile_timeout, "Its import, setup and first call", "compile_timeout"};
    if (request.has_load()) return {std::max(plan.timeout, kLeastLoadTime)};
    // What a setup makes anew for another seed may have to be compiled anew.
    const bool sets_up = is_reseeded() && !plan.program.setup().name().empty();
    return {sets_up ? plan.timeout + plan.compile_timeout : plan.timeout};
  }

  // JAX keeps its peak of GPU memory until its process ends, and later groups may need the room.
  bool IsWorthKeeping() const override {
    return context_.traits().runs_on_host || python_.framework() != "jax";
  }

  const wire::PythonRequest& python_;
};

void AddFirstCallMetrics(CaseState& state, const Group& /*group*/) {
  // This never gates, since one side may find in a cache what the other has to compile.
  AddCompileTime(state, state.first_call->seconds()).set_better(v1::BETTER_NONE);
  // NumPy's count includes a few of the interpreter's own objects.
  AddResource(state, "memory", "B", static_cast<double>(state.first_call->memory_bytes()))
      .set_floor(1024);
}

}  // namespace

const Kind kPython = {.measure = MeasureInWorkers,
                      .add_resources = AddFirstCallMetrics,
                      .new_session = NewSession<PythonSession>,

                      .no_output = "it returns nothing to compare.",
                      .nothing_written = "An output that is returned must be left out of `pass`."};

}  // namespace gpubench::measure
