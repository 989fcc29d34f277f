#include "server/measure/bench.h"

#include <algorithm>
#include <csignal>

#include "proto/error.h"
#include "proto/text.h"
#include "proto/types.h"

namespace gpubench::measure {
namespace {

using End = pool::Outcome::End;

// Loading a library such as cuBLAS can take far longer than any launch.
constexpr Seconds kLoadPatience(60);

v1::CaseStatus StatusOf(wire::Failure::Kind kind) {
  switch (kind) {
    case wire::Failure::KIND_UNSUPPORTED:
      return v1::CASE_STATUS_SKIPPED;
    case wire::Failure::KIND_MISMATCH:
      return v1::CASE_STATUS_COMPILE_ERROR;
    case wire::Failure::KIND_BLOCKED:
      return v1::CASE_STATUS_TIMED_OUT;
    default:
      return v1::CASE_STATUS_CRASHED;
  }
}

std::string LastWords(const std::string& log) {
  constexpr std::size_t kBytes = 400;
  std::string tail = log.substr(0, log.find_last_not_of('\n') + 1);
  if (tail.size() > kBytes) {
    tail.erase(0, tail.size() - kBytes);
    tail.erase(0, tail.find('\n') + 1);
  }
  return tail.empty() ? "" : "\nIts last output:\n" + ValidUtf8(tail);
}

void EndCulprit(Contestant& culprit, const pool::Outcome& outcome) {
  culprit.Log(outcome.log);
  if (outcome.end == End::kReplied) {
    const v1::CaseStatus status = StatusOf(outcome.reply.failure().kind());
    culprit.End(status, outcome.reply.failure().message() +
                            (status == v1::CASE_STATUS_CRASHED ? LastWords(outcome.log) : ""));
  } else if (outcome.end == End::kTimedOut) {
    culprit.End(v1::CASE_STATUS_TIMED_OUT,
                fmt::format("It did not finish within {:g} s. If it needs longer, raise `timeout`.",
                            culprit.plan.timeout.count()));
  } else {
    const bool bad_access = outcome.exit.signal == SIGSEGV || outcome.exit.signal == SIGBUS;
    culprit.End(v1::CASE_STATUS_CRASHED,
                fmt::format("It ended its process with {}.{}{}", outcome.exit.Describe(),
                            bad_access ? " Look for an access outside a buffer." : "",
                            LastWords(outcome.log)));
  }
}

// The group's buffers, with no elements in those that none of `cases` has.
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

Contestants Live(std::span<Contestant> field) {
  Contestants live = LiveOn(v1::SIDE_CURRENT, field);
  std::ranges::copy(LiveOn(v1::SIDE_BASELINE, field), std::back_inserter(live));
  return live;
}

}  // namespace

wire::LoadRequest Bench::LoadOf(const Contestants& programs, const BufferSpecs& buffers,
                                pool::Call& call) const {
  wire::LoadRequest load;
  load.set_device(lease_.device().id());
  load.set_seed(settings_.config.seed());
  *load.mutable_buffers() = buffers;
  for (const wire::Buffer& buffer : buffers) {
    if (buffer.init().has_data()) call.digests.push_back(buffer.init().data().digest());
  }
  for (const Contestant* contestant : programs) {
    wire::Program& program = *load.add_programs() = contestant->plan.program;
    program.set_artifact(call.digests.emplace_back(contestant->built.artifact));
  }
  return load;
}

void Bench::Load(const Contestants& programs, Buffers buffers) {
  Unload();
  const bool keep = buffers == Buffers::kKept && buffers_;
  if (!keep) buffers_ = NeededBuffers(group_, Live(field_));
  pool::Call call{.read = settings_.read};
  *call.request.mutable_load() = LoadOf(programs, *buffers_, call);
  call.request.mutable_load()->set_keep_buffers(keep);
  loaded_ = programs;
  const pool::Outcome outcome = Ask(std::move(call), kLoadPatience);
  if (programs.size() == 1) programs[0]->Log(outcome.log);

  bool all_loaded = true;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    const wire::LoadReply::Loaded& loaded = outcome.reply.load().programs().at(static_cast<int>(i));
    if (!loaded.has_failure()) continue;
    programs[i]->End(StatusOf(loaded.failure().kind()), loaded.failure().message());
    all_loaded = false;
  }
  if (!all_loaded) throw StartAgain();
}

// Apart from the next load, so that a program that dies in unloading is known by its old index.
void Bench::Unload() {
  if (loaded_.empty()) return;
  pool::Call call;
  call.request.mutable_load()->set_device(lease_.device().id());
  call.request.mutable_load()->set_seed(settings_.config.seed());
  call.request.mutable_load()->set_keep_buffers(true);
  *call.request.mutable_load()->mutable_buffers() = *buffers_;
  Ask(std::move(call), kLoadPatience);
  loaded_.clear();
}

wire::CheckReply Bench::Check(const wire::CheckRequest& request) {
  pool::Call call;
  *call.request.mutable_check() = request;
  const pool::Outcome outcome = Ask(std::move(call), {});
  loaded_[request.program()]->Log(outcome.log);
  return outcome.reply.check();
}

wire::SampleReply Bench::Sample(const wire::SampleRequest& request, bool* printed) {
  pool::Call call;
  *call.request.mutable_sample() = request;
  const pool::Outcome outcome = Ask(std::move(call), {});
  if (printed != nullptr) *printed = !outcome.log.empty();
  return outcome.reply.sample();
}

pool::Outcome Bench::Examine(const Contestants& programs, wire::ExamineRequest request,
                             Seconds patience) {
  // A GPU in exclusive mode takes one process at a time.
  EndWorker();
  pool::Call call{.read = settings_.read, .patience = patience};
  for (Contestant* contestant : programs)
    *request.add_loads() = LoadOf({contestant}, NeededBuffers(group_, {contestant}), call);
  *call.request.mutable_examine() = std::move(request);
  return lease_.Ask(std::move(call));
}

void Bench::EndWorker() {
  lease_.EndWorker();
  loaded_.clear();
  buffers_.reset();
}

void Bench::Clear() {
  pool::Call call;
  call.request.mutable_load()->set_device(lease_.device().id());
  const bool worth_keeping = buffers_ && !pool::IsCpu(lease_.device());
  if (!worth_keeping || !lease_.Ask(std::move(call)).ok()) EndWorker();
}

pool::Outcome Bench::Ask(pool::Call call, Seconds least_patience) {
  call.program_patience = [&](std::uint32_t program) {
    return program < loaded_.size() ? std::max(loaded_[program]->plan.timeout, least_patience)
                                    : Seconds();
  };
  pool::Outcome outcome = lease_.Ask(std::move(call));
  if (!outcome.ok()) Blame(outcome);
  return outcome;
}

void Bench::Blame(const pool::Outcome& outcome) {
  const bool no_room = outcome.reply.failure().kind() == wire::Failure::KIND_UNSUPPORTED;
  if (outcome.running && *outcome.running < loaded_.size()) {
    EndCulprit(*loaded_[*outcome.running], outcome);
  } else if (no_room) {
    SkipLargest(outcome.reply.failure().message());
  } else if (unexplained_++ > 0) {
    // Once may be harm that an earlier case did to the process. Twice is no case's doing.
    throw Error(Code::kInternal, "While measuring {} on {}: {}", group_.name, lease_.device().id(),
                outcome.Describe());
  }
  EndWorker();
  throw StartAgain();
}

// The others may fit without the case that needs the most.
void Bench::SkipLargest(const std::string& message) {
  const auto bytes_of = [&](const Contestant& contestant) {
    std::uint64_t bytes = 0;
    for (const std::uint32_t index : contestant.plan.program.buffers())
      bytes += BytesOf(group_.buffers[index]);
    return contestant.live() ? bytes : 0;
  };
  const std::uint64_t most = bytes_of(*std::ranges::max_element(field_, {}, bytes_of));
  for (Contestant& contestant : field_) {
    if (contestant.live() && bytes_of(contestant) == most)
      contestant.End(v1::CASE_STATUS_SKIPPED, message);
  }
}

}  // namespace gpubench::measure
