#include "server/measure/station.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "proto/error.h"
#include "proto/types.h"
#include "server/measure/blame.h"

namespace gpubench::measure {
namespace {

// Loading a library such as cuBLAS can take far longer than any launch.
constexpr Seconds kLoadPatience(60);
// And a framework's first import, from a network's disk, longer still.
constexpr Seconds kImportPatience(300);

}  // namespace

google::protobuf::RepeatedPtrField<wire::Buffer> NeededBuffers(const Group& group,
                                                               const Contestants& cases) {
  google::protobuf::RepeatedPtrField<wire::Buffer> buffers;
  for (std::size_t i = 0; i < group.buffers.size(); ++i)
    buffers.Add()->set_role(wire::Buffer::ROLE_SCRATCH);
  for (const Contestant* contestant : cases) {
    for (const std::uint32_t index : contestant->plan.program.buffers()) {
      buffers[static_cast<int>(index)] = group.buffers[index];
    }
  }
  return buffers;
}

wire::LoadRequest LoadOf(const Stage& stage, const Contestants& programs,
                         const google::protobuf::RepeatedPtrField<wire::Buffer>& buffers,
                         pool::Call& call) {
  wire::LoadRequest load;
  load.set_device(stage.lease.device().id());
  load.set_seed(stage.settings.config.seed());
  *load.mutable_buffers() = buffers;
  for (const wire::Buffer& buffer : buffers) {
    if (buffer.init().has_data()) call.digests.push_back(buffer.init().data().digest());
  }
  for (const Contestant* contestant : programs) {
    wire::Program& program = *load.add_programs() = contestant->plan.program;
    if (program.has_python()) {
      program.mutable_python()->set_weigh(!contestant->first_call);
    } else {
      program.set_artifact(call.digests.emplace_back(contestant->built.artifact));
    }
  }
  return load;
}

std::vector<std::uint32_t> Station::Assign(const Contestants& programs, Buffers buffers) {
  std::vector<std::uint32_t> indices(programs.size());
  std::ranges::transform(programs, indices.begin(), [&](const Contestant* contestant) {
    return std::ranges::find(assigned_, contestant) - assigned_.begin();
  });
  const std::set<std::uint32_t> distinct(indices.begin(), indices.end());
  if (python_ != nullptr && !is_reseeded_ && distinct.size() == indices.size() &&
      !distinct.contains(assigned_.size()) && std::ranges::all_of(assigned_, &Contestant::live)) {
    return indices;
  }
  assigned_ = programs;
  is_ready_ = false;
  wants_fresh_buffers_ |= buffers == Buffers::kFresh && python_ == nullptr;
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

bool Station::Lives() const { return std::ranges::count(stage_.lease.Workers(), Name()) > 0; }

void Station::Forget() {
  is_ready_ = false;
  loaded_.clear();
  buffers_.reset();
  consignment_ = 0;
}

Contestants Station::Live() const {
  Contestants live;
  for (Contestant& contestant : stage_.field) {
    if (contestant.live() && Serves(contestant)) live.push_back(&contestant);
  }
  return live;
}

void Station::Ready() {
  if (!Lives()) {
    Forget();
    if (python_ != nullptr) StartPython();
  }
  if (!is_ready_) Load();
}

void Station::StartPython() {
  pool::Call call{.worker = Name(), .read = stage_.settings.read, .patience = kImportPatience};
  wire::PythonRequest& request = *call.request.mutable_python() = python_->request;
  request.set_device(stage_.lease.device().id());
  request.set_cache(stage_.settings.python_cache);
  // Helion would try its configurations in a second process, which such a GPU refuses.
  if (stage_.lease.device().exclusive_process())
    request.add_environment("HELION_AUTOTUNE_BENCHMARK_SUBPROCESS=0");
  for (const v1::File& file : request.files()) call.digests.push_back(file.digest());
  const pool::Outcome outcome = stage_.lease.Ask(std::move(call));
  if (outcome.ok()) return;
  for (Contestant* contestant : Live()) {
    EndCulprit(*contestant, outcome,
               fmt::format("{} did not import {} within {:g} s.", python_->request.interpreter(),
                           python_->request.framework(), kImportPatience.count()));
  }
  Abandon();
}

void Station::Load() {
  Unload();
  const bool keep = !std::exchange(wants_fresh_buffers_, false) && buffers_;
  if (!keep) {
    buffers_ = NeededBuffers(stage_.group, Live());
    consignment_ = 0;
  }
  pool::Call call{.read = stage_.settings.read};
  *call.request.mutable_load() = LoadOf(stage_, assigned_, *buffers_, call);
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
void Station::Unload() {
  if (loaded_.empty()) return;
  pool::Call call;
  call.request.mutable_load()->set_device(stage_.lease.device().id());
  call.request.mutable_load()->set_seed(stage_.settings.config.seed());
  call.request.mutable_load()->set_keep_buffers(true);
  *call.request.mutable_load()->mutable_buffers() = *buffers_;
  Ask(std::move(call));
  loaded_.clear();
}

pool::Outcome Station::Ask(wire::Request request) {
  is_reseeded_ |= request.has_check() && request.check().seed() != stage_.settings.config.seed();
  return Ask(pool::Call{.request = std::move(request)});
}

void Station::EndWorker() {
  stage_.lease.EndWorker(Name());
  assigned_.clear();
  Forget();
}

void Station::Clear() {
  pool::Call call{.worker = Name()};
  call.request.mutable_load()->set_device(stage_.lease.device().id());
  const bool on_gpu = !pool::IsCpu(stage_.lease.device());
  // JAX keeps its peak of GPU memory until its process ends, and later groups may need the room.
  const bool worth_keeping =
      python_ != nullptr ? !on_gpu || python_->request.framework() != "jax" : on_gpu && buffers_;
  if (!Lives() || !worth_keeping || !stage_.lease.Ask(std::move(call)).ok()) EndWorker();
}

Seconds Station::PatienceFor(const Contestant& contestant, Doing doing) const {
  const Case& plan = contestant.plan;
  if (doing == Doing::kFirstCalls) return plan.compile_timeout;
  if (doing == Doing::kLoading) return std::max(plan.timeout, kLoadPatience);
  // What a setup makes anew for another seed may have to be compiled anew.
  const bool sets_up = python_ != nullptr && is_reseeded_ && !plan.program.setup().name().empty();
  return sets_up ? plan.timeout + plan.compile_timeout : plan.timeout;
}

pool::Outcome Station::Ask(pool::Call call) {
  Doing doing = call.request.has_load() ? Doing::kLoading : Doing::kRunning;
  if (python_ != nullptr && call.request.load().programs_size() > 0) doing = Doing::kFirstCalls;
  call.worker = Name();
  for (const Contestant* loaded : loaded_)
    call.program_patience.push_back(PatienceFor(*loaded, doing));
  pool::Outcome outcome = stage_.lease.Ask(std::move(call));
  if (!outcome.ok()) Blame(outcome, doing);
  return outcome;
}

void Station::Blame(const pool::Outcome& outcome, Doing doing) {
  const bool no_room = outcome.reply.failure().kind() == wire::Failure::KIND_UNSUPPORTED;
  if (outcome.running && *outcome.running < loaded_.size()) {
    Contestant& culprit = *loaded_[*outcome.running];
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
    throw Error(Code::kInternal, "While measuring {} on {}: {}", stage_.group.name,
                stage_.lease.device().id(), outcome.Describe());
  }
  Abandon();
}

void Station::Abandon() {
  EndWorker();
  // The probe that follows a lost worker takes this one's place.
  stage_.lease.EndWorker("");
  throw StartAgain();
}

// The others may fit without the case that needs the most.
void Station::SkipLargest(const std::string& message) {
  const auto bytes_of = [&](const Contestant* contestant) {
    std::uint64_t bytes = 0;
    for (const std::uint32_t index : contestant->plan.program.buffers())
      bytes += BytesOf(stage_.group.buffers[index]);
    return bytes;
  };
  const Contestants live = Live();
  std::uint64_t most = 0;
  for (const Contestant* contestant : live) most = std::max(most, bytes_of(contestant));
  for (Contestant* contestant : live) {
    if (bytes_of(contestant) == most) contestant->End(v1::CASE_STATUS_SKIPPED, message);
  }
}

}  // namespace gpubench::measure
