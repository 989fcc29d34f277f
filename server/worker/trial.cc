#include "server/worker/trial.h"

#include <utility>

#include "proto/common/error.h"
#include "server/common/arguments.h"
#include "server/common/types.h"
#include "server/worker/base/arguments.h"

namespace gpubench::worker {
namespace {

// Whether a run may find an earlier run's values in it, and must not depend on them. An integer
// output is left out, since it may rightly keep its poison in places, as the reference's does.
bool MayBeStale(const wire::Buffer& spec) {
  return !spec.has_init() && (spec.role() == wire::Buffer::ROLE_SCRATCH || IsFloat(spec.type()));
}

}  // namespace

Trial::Trial(Device& device, wire::Program spec, const wire::Artifact& artifact,
             std::span<Buffer> buffers, std::uint64_t seed)
    : Trial(device, std::move(spec),
            [&](const wire::Program& program, const Bindings& bindings) {
              BufferSpecs specs;
              for (const Buffer& buffer : buffers) *specs.Add() = buffer.spec();
              if (const std::string misfit = FindMisfit(program, artifact, specs); !misfit.empty())
                throw Failure(wire::Failure::KIND_MISMATCH, misfit);
              return device.Load(program, artifact, bindings);
            },
            buffers, seed, {artifact.symbol_layouts().begin(), artifact.symbol_layouts().end()}) {}

Trial::Trial(Device& device, wire::Program spec, const Loader& load, std::span<Buffer> buffers,
             std::uint64_t seed, std::vector<wire::Layout> symbol_layouts)
    : device_(device),
      spec_(std::move(spec)),
      buffers_(buffers),
      symbol_layouts_(std::move(symbol_layouts)) {
  for (const auto& [index, type] : spec_.conversions()) {
    wire::Buffer copy = At(index).spec();
    copy.set_type(type);
    copy.set_role(wire::Buffer::ROLE_SCRATCH);
    copy.clear_init();
    converted_.try_emplace(index, device, copy, BlobReader(), At(index).kind())
        .first->second.Reset(seed, /*poison=*/0);
  }
  for (std::uint32_t index = 0; index < buffers.size(); ++index) {
    *buffer_specs_.Add() = SeenAt(index).spec();
    addresses_.push_back(SeenAt(index).address());
  }
  if (spec_.host_memory()) {
    for (const std::uint32_t index : spec_.buffers())
      addresses_.at(index) = AddHostCopy(SeenAt(index));
  }
  program_ = load(spec_, {device_, buffer_specs_, addresses_});
  function_ = dynamic_cast<python::Function*>(program_.get());
  Prepare(seed);
}

Buffer& Trial::At(std::uint32_t index) {
  if (index >= buffers_.size()) throw Invalid("The load has no buffer {}.", index);
  return buffers_[index];
}

Buffer& Trial::SeenAt(std::uint32_t index) {
  const auto found = converted_.find(index);
  return found != converted_.end() ? found->second : At(index);
}

void Trial::Inspect(std::uint32_t index, wire::BufferReport& report) {
  At(index).Inspect(report);
  if (converted_.contains(index)) converted_.at(index).Inspect(report);
}

Address Trial::AddHostCopy(const Buffer& buffer) {
  const std::size_t size = BytesOf(buffer.spec()) + 2 * buffer.guard_bytes();
  void* bytes = nullptr;
  if (::posix_memalign(&bytes, 256, size) != 0) {
    throw Failure(
        wire::Failure::KIND_UNLAUNCHABLE,
        fmt::format("The host has no room for the {} bytes of {}. Choose a smaller shape.", size,
                    buffer.spec().name()));
  }
  host_copies_.push_back({.device = buffer.address() - buffer.guard_bytes(),
                          .size = size,
                          .bytes = {static_cast<std::byte*>(bytes), &std::free}});
  return reinterpret_cast<Address>(bytes) + buffer.guard_bytes();
}

void Trial::CopyIn() {
  for (const auto& [index, copy] : converted_) copy.array().Assign(At(index).array());
  for (const HostCopy& copy : host_copies_)
    device_.Download({copy.bytes.get(), copy.size}, copy.device);
}

void Trial::CopyOut() {
  for (const HostCopy& copy : host_copies_)
    device_.Upload(copy.device, {copy.bytes.get(), copy.size});
  for (const auto& [index, copy] : converted_) {
    if (At(index).spec().role() != wire::Buffer::ROLE_IN) At(index).array().Assign(copy.array());
  }
}

void Trial::Restore() {
  for (const std::uint32_t index : spec_.buffers()) {
    if (IsRestored(At(index).spec())) At(index).Restore();
  }
  CopyIn();
}

void Trial::FillSymbols() {
  for (int i = 0; i < spec_.symbols_size(); ++i) {
    const wire::Argument& symbol = spec_.symbols(i);
    std::vector<std::byte> value = ArgumentBytes(
        symbol, symbol_layouts_.at(i), {device_, buffer_specs_, addresses_}, device_.stream());
    if (symbol.has_buffer()) {
      value.resize(BytesOf(At(symbol.buffer()).spec()));
      device_.Download(value, At(symbol.buffer()).address());
    }
    program_->SetSymbol(i, value);
  }
}

void Trial::Prepare(std::uint64_t seed) {
  FillSymbols();
  if (spec_.has_setup()) {
    Restore();
    program_->Setup(seed);
    CopyOut();
    // What a setup damages must not reach the other programs.
    for (const std::uint32_t index : spec_.buffers()) {
      wire::BufferReport ignored;
      Inspect(index, ignored);
    }
  }
  prepared_ = seed;
}

bool Trial::Renew(std::uint64_t seed, wire::Renewal renewal) {
  for (const std::uint32_t index : spec_.buffers()) At(index).Renew(seed);
  if (prepared_ == seed) return false;
  prepared_ = seed;
  FillSymbols();
  bool was_rebound = renewal == wire::RENEWAL_WITH_RUN;
  if (spec_.has_setup()) Restore();
  if (function_ != nullptr) {
    was_rebound |= function_->Renew(seed, renewal == wire::RENEWAL_IN_PLACE);
  } else if (spec_.has_setup()) {
    program_->Setup(seed);
  }
  // A setup may have written to an input.
  for (const std::uint32_t index : spec_.buffers()) {
    if (!spec_.setup().name().empty() && At(index).spec().has_init()) At(index).Restore();
  }
  if (was_rebound) Run();
  // As after a load, a second call may still load kernels.
  if (was_rebound && device_.stream() != nullptr) Run();
  return was_rebound;
}

void Trial::Rehearse() {
  if (function_ != nullptr) function_->Rehearse();
  for (const std::uint32_t index : spec_.buffers()) {
    if (DependsOnSeed(At(index).spec())) At(index).Restore();
  }
}

void Trial::Run() {
  Restore();
  program_->Run();
  CopyOut();
  has_run_ = true;
}

void Trial::Profile() {
  Run();
  Restore();
  program_->RunObserved([this](bool is_running) { device_.SetProfiling(is_running); });
}

std::set<std::uint32_t> Trial::PassingUntouched(const wire::CheckRequest& request, Kept& kept) {
  std::set<std::uint32_t> passing;
  for (const wire::Comparison& comparison : request.compare()) {
    if (!comparison.leaf().empty()) continue;
    Buffer& buffer = At(comparison.buffer());
    if (buffer.spec().role() != wire::Buffer::ROLE_INOUT) continue;
    const Address expected = OutputsWith(kept).ExpectedOf(buffer, request).address;
    if (buffer.array().Compare(expected, comparison).count == 0 &&
        buffer.array().Compare(expected, {}).count > 0)
      passing.insert(comparison.buffer());
  }
  return passing;
}

wire::CheckReply Trial::Check(const wire::CheckRequest& request, Kept& kept) {
  const auto reset = [&](std::uint64_t seed, bool keep_stale) {
    for (const std::uint32_t index : spec_.buffers()) {
      if (!keep_stale || !MayBeStale(At(index).spec())) At(index).Reset(seed, request.poison());
    }
  };
  // Poison alone would pass a kernel that never clears its flags, or that takes a maximum with its
  // own output. So one that has run on other inputs starts from what it leaves behind on those.
  const bool stale = has_run_ && prepared_ != request.seed();
  if (stale) {
    reset(*prepared_, /*keep_stale=*/false);
    Run();
  }
  // Most samples are not inspected, and may have damaged anything.
  reset(request.seed(), stale);
  if (prepared_ != request.seed()) {
    Prepare(request.seed());
    // Or a setup could write the outputs, and leave the calls nothing to do.
    if (spec_.has_setup()) reset(request.seed(), stale);
  }
  const std::set<std::uint32_t> passing = PassingUntouched(request, kept);
  Run();

  wire::CheckReply reply;
  for (const std::uint32_t index : spec_.buffers()) {
    wire::BufferReport& report = *reply.add_buffers();
    report.set_buffer(index);
    report.set_passes_untouched(passing.contains(index));
    Inspect(index, report);
  }
  OutputsWith(kept).Examine(request, Outputs::Detail::kReductions, reply);
  reply.set_has_new_arguments(function_ != nullptr && function_->has_new_arguments());
  return reply;
}

}  // namespace gpubench::worker
