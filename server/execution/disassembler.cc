#include "server/execution/disassembler.h"

#include <algorithm>

#include "proto/common/error.h"
#include "server/build/listing.h"

namespace gpubench::execution {
namespace {

// For code whose compiler has not reported it.
void AddResourceIfMissing(const std::string& name, const std::string& unit, std::uint32_t value,
                          v1::CaseResult& result) {
  if (std::ranges::count(result.metrics(), name, &v1::Metric::name) > 0) return;
  v1::Metric& metric = *result.add_metrics();
  metric.set_name(name);
  metric.set_unit(unit);
  metric.set_value(value);
  metric.set_better(v1::BETTER_LOWER);
  metric.set_kind(v1::METRIC_KIND_RESOURCE);
  metric.set_exact(true);
}

v1::Assembly AssemblyOf(const std::vector<wire::DeviceCode>& code,
                        const wire::DisassembleReply& reply, build::Quoter quoter,
                        v1::CaseResult& result) {
  v1::Assembly assembly;
  Disassembler::Counts counts;
  std::uint32_t registers = 0;
  std::uint32_t stack_bytes = 0;
  for (const wire::DisassembleReply::Listing& listing : reply.listings()) {
    const wire::DeviceCode& own = code.at(assembly.cubins_size());
    for (const wire::DisassembleReply::Kernel& kernel : listing.kernels()) {
      v1::KernelCode& made = *assembly.add_kernels();
      made.set_name(kernel.name());
      made.set_sass(build::SassOf(listing.text(), kernel.symbol(), quoter));
      made.set_ptx(build::PtxOf(own.ptx(), kernel.symbol(), quoter));
      made.set_cubin(assembly.cubins_size());
      // Two empty listings would pass for the same code.
      if (made.sass().empty())
        throw Error(Code::kInternal, "nvdisasm has printed no code of {}.", kernel.name());
      build::CountInstructions(made.sass(), counts);
      registers = std::max(registers, kernel.registers());
      stack_bytes = std::max(stack_bytes, kernel.stack_bytes());
    }
    assembly.add_cubins(own.cubin());
  }
  result.mutable_instructions()->insert(counts.begin(), counts.end());
  AddResourceIfMissing("registers", "", registers, result);
  AddResourceIfMissing("spills", "B", stack_bytes, result);
  return assembly;
}

std::vector<v1::CaseResult>& SideOf(measure::Results& results, v1::Side side) {
  return side == v1::SIDE_CURRENT ? results.current : results.baseline;
}

}  // namespace

wire::DisassembleReply Disassembler::Ask(const std::vector<wire::DeviceCode>& code) {
  wire::DisassembleRequest request;
  request.mutable_code()->Add(code.begin(), code.end());
  *request.mutable_search() = prepared_.toolkit_search;
  return queue_.Disassemble(std::move(request), prepared_.run.owner(), stop_);
}

void Disassembler::AddAssembly(const Group& group, std::span<const Built> builds,
                               measure::Results& results) {
  for (std::size_t i = 0; i < builds.size(); ++i) {
    const v1::Side side = group.cases[i].side;
    v1::CaseResult& result = SideOf(results, side).at(0);
    if (result.status() != v1::CASE_STATUS_OK) continue;
    const bool is_python = group.cases[i].Is<PythonKind>();
    const std::vector<wire::DeviceCode> code =
        is_python ? results.device_code[side] : queue_.DeviceCodeOf(builds[i].artifact);
    if (code.empty()) {
      result.set_status(v1::CASE_STATUS_SKIPPED);
      result.clear_metrics();
      result.set_message(is_python ? "It launches no function that has @triton.jit."
                                   : "It launches no GPU kernel of its own sources.");
      continue;
    }
    const v1::RunSpec& spec = prepared_.spec;
    const v1::Sources& sources =
        side == v1::SIDE_CURRENT ? spec.sources() : spec.against().sources();
    results.profiles[side] =
        AssemblyOf(code, Ask(code), {sources, read_}, result).SerializeAsString();
  }
}

const Disassembler::Counts* Disassembler::CountsOf(const std::string& artifact) {
  // Each takes half a second.
  constexpr std::size_t kMostArtifacts = 48;
  if (by_artifact_.contains(artifact)) return &by_artifact_[artifact];
  if (has_failed_ || by_artifact_.size() == kMostArtifacts) return nullptr;
  const std::vector<wire::DeviceCode> code = queue_.DeviceCodeOf(artifact);
  if (code.empty()) return nullptr;
  try {
    v1::CaseResult result;
    AssemblyOf(code, Ask(code), {v1::Sources::default_instance(), read_}, result);
    return &(by_artifact_[artifact] = {result.instructions().begin(), result.instructions().end()});
  } catch (const Error&) {
    has_failed_ = true;
    return nullptr;
  }
}

Disassembler::CountsByCase Disassembler::CountChanged(const Group& group,
                                                      std::span<const Built> builds) {
  CountsByCase counts;
  std::map<std::string, const Built*> current;
  for (std::size_t i = 0; i < builds.size(); ++i) {
    const std::string& name = group.cases[i].result.name();
    if (!group.cases[i].reported || builds[i].artifact.empty()) continue;
    const Built& twin = *current.emplace(name, &builds[i]).first->second;
    if (twin.result.code_digest() == builds[i].result.code_digest()) continue;
    const MutexLock lock(mutex_);
    const Counts* now = CountsOf(twin.artifact);
    const Counts* before = CountsOf(builds[i].artifact);
    if (now == nullptr || before == nullptr) continue;
    counts[{v1::SIDE_CURRENT, name}] = *now;
    counts[{v1::SIDE_BASELINE, name}] = *before;
  }
  return counts;
}

void AddCounts(const Disassembler::CountsByCase& counts, measure::Results& results) {
  for (const v1::Side side : {v1::SIDE_CURRENT, v1::SIDE_BASELINE}) {
    for (v1::CaseResult& result : SideOf(results, side)) {
      if (const auto own = counts.find({side, result.name()}); own != counts.end())
        result.mutable_instructions()->insert(own->second.begin(), own->second.end());
    }
  }
}

}  // namespace gpubench::execution
