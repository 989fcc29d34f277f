#include "server/measure/worker_session.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "proto/common/error.h"
#include "server/common/types.h"
#include "server/measure/blame.h"

namespace gpubench::measure {
namespace {

// Loading a library such as cuBLAS can take far longer than any launch.
constexpr Seconds kLoadPatience(60);
// And a framework's first import, from a network's disk, longer still.
constexpr Seconds kImportPatience(300);

}  // namespace

google::protobuf::RepeatedPtrField<wire::Buffer> NeededBuffers(const Group& group,
                                                               const CaseStates& cases) {
  google::protobuf::RepeatedPtrField<wire::Buffer> buffers;
  for (std::size_t i = 0; i < group.buffers.size(); ++i)
    buffers.Add()->set_role(wire::Buffer::ROLE_SCRATCH);
  for (const CaseState* state : cases) {
    for (const std::uint32_t index : state->plan.program.buffers()) {
      buffers[static_cast<int>(index)] = group.buffers[index];
    }
  }
  return buffers;
}

wire::LoadRequest LoadOf(const GroupContext& context, const CaseStates& programs,
                         const google::protobuf::RepeatedPtrField<wire::Buffer>& buffers,
                         pool::Call& call) {
  wire::LoadRequest load;
  load.set_device(context.lease.device().id());
  load.set_seed(context.settings.config.seed());
  *load.mutable_buffers() = buffers;
  for (const wire::Buffer& buffer : buffers) {
    if (buffer.init().has_data()) call.digests.push_back(buffer.init().data().digest());
  }
  for (const CaseState* state : programs) {
    wire::Program& program = *load.add_programs() = state->plan.program;
    if (program.has_python()) {
      program.mutable_python()->set_weigh(!state->first_call);
    } else {
      program.set_artifact(call.digests.emplace_back(state->built.artifact));
    }
  }
  return load;
}

std::vector<std::uint32_t> WorkerSession::Assign(const CaseStates& programs, Buffers buffers) {
  std::vector<std::uint32_t> indices(programs.size());
  std::ranges::transform(programs, indices.begin(), [&](const CaseState* state) {
    return std::ranges::find(assigned_, state) - assigned_.begin();
  });
  const std::set<std::uint32_t> distinct(indices.begin(), indices.end());
  if (python_ != nullptr && !is_reseeded_ && distinct.size() == indices.size() &&
      !distinct.contains(assigned_.size()) && std::ranges::all_of(assigned_, &CaseState::live)) {
    return indices;
  }
  assigned_ = programs;
  is_ready_ = false;
  wants_fresh_buffers_ |= buffers == Buffers::kFresh && python_ == nullptr;
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

bool WorkerSession::Lives() const {
  return std::ranges::count(context_.lease.Workers(), Name()) > 0;
}

void WorkerSession::Forget() {
  is_ready_ = false;
  loaded_.clear();
  buffers_.reset();
  reference_version_ = 0;
}

CaseStates WorkerSession::Live() const {
  CaseStates live;
  for (CaseState& state : context_.cases) {
    if (state.live() && Serves(state)) live.push_back(&state);
  }
  return live;
}

void WorkerSession::Ready() {
  if (!Lives()) {
    Forget();
    if (python_ != nullptr) StartPython();
  }
  if (!is_ready_) Load();
}

void WorkerSession::StartPython() {
  pool::Call call{.worker = Name(), .read = context_.settings.read, .patience = kImportPatience};
  wire::PythonRequest& request = *call.request.mutable_python() = python_->request;
  request.set_device(context_.lease.device().id());
  request.set_cache(context_.settings.python_cache);
  // Helion would try its configurations in a second process, which such a GPU refuses.
  if (context_.lease.device().exclusive_process())
    request.add_environment("HELION_AUTOTUNE_BENCHMARK_SUBPROCESS=0");
  for (const v1::File& file : request.files()) call.digests.push_back(file.digest());
  const pool::Outcome outcome = context_.lease.Ask(std::move(call));
  if (outcome.ok()) return;
  for (CaseState* state : Live()) {
    EndCulprit(*state, outcome,
               fmt::format("{} did not import {} within {:g} s.", python_->request.interpreter(),
                           python_->request.framework(), kImportPatience.count()));
  }
  Abandon();
}

void WorkerSession::Load() {
  Unload();
  const bool keep = !std::exchange(wants_fresh_buffers_, false) && buffers_;
  if (!keep) {
    buffers_ = NeededBuffers(context_.group, Live());
    reference_version_ = 0;
  }
  pool::Call call{.read = context_.settings.read};
  *call.request.mutable_load() = LoadOf(context_, assigned_, *buffers_, call);
  call.request.mutable_load()->set_keep_buffers(keep);
  loaded_ = assigned_;
  is_reseeded_ = false;
  const pool::Outcome outcome = Ask(std::move(call));
  if (loaded_.size() == 1) loaded_[0]->Log(outcome.log);

  is_ready_ = true;
  for (std::size_t i = 0; i < loaded_.size(); ++i) {
    const wire::LoadReply::Loaded& loaded = outcome.reply.load().programs().at(static_cast<int>(i));
    if (loaded.has_failure()) {
      loaded_[i]->End(StatusOf(loaded.failure().kind()), loaded.failure().message());
      is_ready_ = false;
    } else if (python_ != nullptr && !loaded_[i]->first_call) {
      loaded_[i]->first_call = loaded.first_call();
    }
  }
  if (!is_ready_) throw StartAgain();
}

// Apart from the next load, so that a program that dies in unloading is known by its old index.
void WorkerSession::Unload() {
  if (loaded_.empty()) return;
  pool::Call call;
  call.request.mutable_load()->set_device(context_.lease.device().id());
  call.request.mutable_load()->set_seed(context_.settings.config.seed());
  call.request.mutable_load()->set_keep_buffers(true);
  *call.request.mutable_load()->mutable_buffers() = *buffers_;
  Ask(std::move(call));
  loaded_.clear();
}

pool::Outcome WorkerSession::Ask(wire::Request request) {
  is_reseeded_ |= request.has_check() && request.check().seed() != context_.settings.config.seed();
  return Ask(pool::Call{.request = std::move(request)});
}

void WorkerSession::EndWorker() {
  context_.lease.EndWorker(Name());
  assigned_.clear();
  Forget();
}

void WorkerSession::Clear() {
  pool::Call call{.worker = Name()};
  call.request.mutable_load()->set_device(context_.lease.device().id());
  const bool on_gpu = !pool::IsCpu(context_.lease.device());
  // JAX keeps its peak of GPU memory until its process ends, and later groups may need the room.
  const bool worth_keeping =
      python_ != nullptr ? !on_gpu || python_->request.framework() != "jax" : on_gpu && buffers_;
  if (!Lives() || !worth_keeping || !context_.lease.Ask(std::move(call)).ok()) EndWorker();
}

Seconds WorkerSession::PatienceFor(const CaseState& state, Doing doing) const {
  const Case& plan = state.plan;
  if (doing == Doing::kFirstCalls) return plan.compile_timeout;
  if (doing == Doing::kLoading) return std::max(plan.timeout, kLoadPatience);
  // What a setup makes anew for another seed may have to be compiled anew.
  const bool sets_up = python_ != nullptr && is_reseeded_ && !plan.program.setup().name().empty();
  return sets_up ? plan.timeout + plan.compile_timeout : plan.timeout;
}

pool::Outcome WorkerSession::Ask(pool::Call call) {
  Doing doing = call.request.has_load() ? Doing::kLoading : Doing::kRunning;
  if (python_ != nullptr && call.request.load().programs_size() > 0) doing = Doing::kFirstCalls;
  call.worker = Name();
  for (const CaseState* loaded : loaded_)
    call.program_patience.push_back(PatienceFor(*loaded, doing));
  pool::Outcome outcome = context_.lease.Ask(std::move(call));
  if (!outcome.ok()) Blame(outcome, doing);
  return outcome;
}

void WorkerSession::Blame(const pool::Outcome& outcome, Doing doing) {
  const bool no_room = outcome.reply.failure().kind() == wire::Failure::KIND_UNSUPPORTED;
  if (outcome.running && *outcome.running < loaded_.size()) {
    CaseState& culprit = *loaded_[*outcome.running];
    const bool first = doing == Doing::kFirstCalls;
    EndCulprit(
        culprit, outcome,
        fmt::format("{} did not finish within {:g} s. If it needs longer, raise `{}`.",
                    first ? "Its import, setup and first call" : "It",
                    PatienceFor(culprit, doing).count(), first ? "compile_timeout" : "timeout"));
  } else if (no_room) {
    SkipLargest(outcome.reply.failure().message());
  } else if (unexplained_++ > 0) {
    // Once may be harm that an earlier case did to the process. Twice is no case's doing.
    throw Error(Code::kInternal, "While measuring {} on {}: {}", context_.group.name,
                context_.lease.device().id(), outcome.Describe());
  }
  Abandon();
}

void WorkerSession::Abandon() {
  EndWorker();
  // The probe that follows a lost worker takes this one's place.
  context_.lease.EndWorker("");
  throw StartAgain();
}

// The others may fit without the case that needs the most.
void WorkerSession::SkipLargest(const std::string& message) {
  const auto bytes_of = [&](const CaseState* state) {
    std::uint64_t bytes = 0;
    for (const std::uint32_t index : state->plan.program.buffers())
      bytes += BytesOf(context_.group.buffers[index]);
    return bytes;
  };
  const CaseStates live = Live();
  std::uint64_t most = 0;
  for (const CaseState* state : live) most = std::max(most, bytes_of(state));
  for (CaseState* state : live) {
    if (bytes_of(state) == most) state->End(v1::CASE_STATUS_SKIPPED, message);
  }
}

}  // namespace gpubench::measure
