#include "server/worker/session.h"

#include <sched.h>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/common/failure.h"
#include "server/common/types.h"
#include "server/worker/base/command.h"
#include "server/worker/build.h"
#include "server/worker/cores.h"
#include "server/worker/examine.h"
#include "server/worker/python/become.h"
#include "server/worker/python/diagnose.h"

namespace gpubench::worker {
namespace {

// For integer buffers, until a check names its own.
constexpr std::uint8_t kFirstPoison = 0xa5;

// Messages quote user code, whose bytes protobuf would refuse unless they are UTF-8.
wire::Failure ToWire(wire::Failure::Kind kind, std::string_view message) {
  wire::Failure failure;
  failure.set_kind(kind);
  failure.set_message(ValidUtf8(message));
  return failure;
}

}  // namespace

wire::Reply Session::Handle(wire::Request request) {
  for (wire::Blob& blob : *request.mutable_blobs()) {
    blobs_.try_emplace(blob.digest(), std::move(*blob.mutable_content()));
  }
  wire::Reply reply;
  try {
    reply = Dispatch(request);
  } catch (const Failure& failure) {
    *reply.mutable_failure() = ToWire(failure.kind(), failure.what());
  } catch (const std::exception& error) {
    *reply.mutable_failure() = ToWire(wire::Failure::KIND_INTERNAL, error.what());
  }
  return reply;
}

wire::Reply Session::Dispatch(const wire::Request& request) {
  wire::Reply reply;
  switch (request.kind_case()) {
    case wire::Request::kDescribe:
      CudaBackend().describe(request.describe(), *reply.mutable_describe());
      CpuBackend().describe(request.describe(), *reply.mutable_describe());
      python::Diagnose(request.describe(), *reply.mutable_describe());
      break;
    case wire::Request::kBuild:
      *reply.mutable_build() = Build(request.build(), read_blob_);
      break;
    case wire::Request::kProbe:
      *reply.mutable_probe() = Open(request.probe().device()).Probe(request.probe().calibrate());
      break;
    case wire::Request::kLoad:
      *reply.mutable_load() = Load(request.load());
      break;
    case wire::Request::kCheck:
      *reply.mutable_check() = Check(request.check());
      break;
    case wire::Request::kSample:
      *reply.mutable_sample() = Sample(request.sample());
      break;
    case wire::Request::kExamine:
      *reply.mutable_examine() = Examine(request.examine(), read_blob_);
      break;
    case wire::Request::kCommand:
      *reply.mutable_command() = RunCommands(request.command(), read_blob_);
      break;
    case wire::Request::kCensus:
      *reply.mutable_census() = TakeCensus(request.census().uuid());
      break;
    case wire::Request::kPython:
      *reply.mutable_python() = StartPython(request.python());
      break;
    case wire::Request::kCarry:
      *reply.mutable_carry() = kept_.value().Carry(request.carry());
      break;
    case wire::Request::kWatch:
      *reply.mutable_watch() = Start(request.watch().program()).Watch(request.watch());
      break;
    case wire::Request::kDisassemble:
      *reply.mutable_disassemble() = Disassemble(request.disassemble());
      break;
    case wire::Request::KIND_NOT_SET:
      throw Invalid("The worker does not know this request. Install it together with the daemon.");
  }
  return reply;
}

std::string_view Session::Blob(const std::string& digest) const {
  const auto found = blobs_.find(digest);
  if (found == blobs_.end()) throw Invalid("The worker was not sent the blob {}.", digest);
  return found->second;
}

Device& Session::Open(const std::string& id) {
  if (!device_) device_ = BackendFor(id).open(id);
  if (device_id_.empty()) device_id_ = id;
  if (id != device_id_) throw Invalid("The worker of {} cannot open {} too.", device_id_, id);
  return *device_;
}

void Session::Allocate(const wire::LoadRequest& request) {
  try {
    for (const wire::Buffer& spec : request.buffers())
      buffers_.emplace_back(*device_, spec, read_blob_);
  } catch (const Failure& failure) {
    if (IsFatal(failure.kind())) throw;
    buffers_.clear();
    if (failure.kind() != wire::Failure::KIND_UNLAUNCHABLE) throw;
    double bytes = 0;
    for (const wire::Buffer& spec : request.buffers()) {
      bytes += static_cast<double>(spec.count()) * SizeOf(spec.type());
    }
    throw Failure(failure.kind(),
                  fmt::format("The buffers need {:.0f} bytes, which is more than {} "
                              "has free. Choose a smaller shape.",
                              bytes, device_id_));
  }
  for (Buffer& buffer : buffers_) buffer.Reset(request.seed(), kFirstPoison);
}

wire::PythonReply Session::StartPython(const wire::PythonRequest& request) {
  if (host_ == nullptr) python::Become(request, read_blob_, channel_.descriptors());
  if (host_->is_fork()) python::Settle(request, read_blob_);
  blobs_.clear();
  const bool needs_device = request.role() == wire::PythonRequest::ROLE_WORKER;
  return host_->Start(request, needs_device ? Open(request.device()).stream() : nullptr);
}

Session::Slot Session::LoadProgram(const wire::Program& program) {
  try {
    if (program.has_python()) return LoadFunction(program);
    const std::string_view bytes = Blob(program.artifact());
    wire::Artifact artifact;
    if (!artifact.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      throw Invalid("The blob {} is no artifact.", program.artifact());
    }
    return {.trial = std::make_unique<Trial>(*device_, program, artifact, buffers_, seed_)};
  } catch (const Failure& failure) {
    if (IsFatal(failure.kind())) throw;
    return {.failure = ToWire(failure.kind(), failure.what())};
  }
}

Session::Slot Session::LoadFunction(const wire::Program& program) {
  if (host_ == nullptr) throw Invalid("This worker is not Python.");
  const auto load = [&](const wire::Program& spec, const Bindings& bindings) {
    return std::make_unique<python::Function>(*host_, *device_, spec, bindings);
  };
  Slot slot{.trial = std::make_unique<Trial>(*device_, program, load, buffers_, seed_)};
  slot.trial->Run();
  // A second call may still load kernels or record a graph, which cannot be done behind the stream
  // blocker.
  if (device_->stream() != nullptr) slot.trial->Run();
  if (program.python().weigh()) {
    slot.trial->function()->Weigh();
    slot.trial->Run();
  }
  return slot;
}

wire::LoadReply Session::Load(const wire::LoadRequest& request) {
  for (; !slots_.empty(); slots_.pop_back()) {
    if (slots_.back().trial) Announce(slots_.size() - 1);
  }
  if (!request.keep_buffers()) {
    if (request.programs().empty()) kept_.reset();
    buffers_.clear();
    if (host_ != nullptr) host_->Clear();
  }
  wire::LoadReply reply;
  if (request.buffers().empty() && request.programs().empty()) return reply;

  Open(request.device());
  if (!kept_) kept_.emplace(*device_);
  if (buffers_.empty()) Allocate(request);
  seed_ = request.seed();
  for (Buffer& buffer : buffers_) buffer.Renew(seed_);
  for (const wire::Program& program : request.programs()) {
    Announce(slots_.size());
    const Slot& slot = slots_.emplace_back(LoadProgram(program));
    wire::LoadReply::Loaded& loaded = *reply.add_programs();
    if (!slot.trial) *loaded.mutable_failure() = slot.failure;
    if (slot.trial && program.has_python())
      *loaded.mutable_first_call() = slot.trial->function()->first_call();
  }
  return reply;
}

void Session::Announce(std::uint32_t program) {
  wire::Reply notice;
  notice.set_running(program);
  channel_.Send(notice);
}

Trial& Session::Start(std::uint32_t program) {
  if (program >= slots_.size()) throw Invalid("The load has no program {}.", program);
  Announce(program);
  Slot& slot = slots_[program];
  if (!slot.trial) throw Failure(slot.failure.kind(), slot.failure.message());
  return *slot.trial;
}

wire::CheckReply Session::Check(const wire::CheckRequest& request) {
  seed_ = request.seed();
  Trial& trial = Start(request.program());
  return trial.Check(request, kept_.value());
}

wire::SampleReply Session::Sample(const wire::SampleRequest& request) {
  if (request.has_core()) MoveToCore(request.core());
  ClearOwnCore();
  wire::SampleReply reply;
  for (const wire::SampleRequest::Turn& turn : request.turns()) {
    Trial& trial = Start(turn.program());
    *reply.add_turns() = trial.Sample(request.mode(), turn, seed_, kept_.value());
    device_->Observe(*reply.mutable_state());
  }
  reply.set_core(::sched_getcpu());
  return reply;
}

}  // namespace gpubench::worker
