#include "server/pool/replies.h"

#include <algorithm>
#include <cmath>

namespace gpubench::pool {
namespace {

constexpr std::size_t kMaxNameBytes = 200;
// Beyond the limit on a suite, so that the planner names that one.
constexpr std::size_t kMaxDescriptionBytes = std::size_t{16} << 20;

bool IsQuantity(double value) { return std::isfinite(value) && value >= 0; }

bool IsLeaf(const wire::Buffer& leaf) {
  constexpr std::uint64_t kMaxCount = std::uint64_t{1} << 40;
  return !leaf.name().empty() && leaf.ByteSizeLong() <= 1000 && leaf.count() <= kMaxCount &&
         wire::Type_IsValid(leaf.type());
}

bool AnswersCheck(const wire::CheckReply& reply, const wire::CheckRequest& request) {
  constexpr int kMaxReports = 2000;
  return reply.buffers_size() <= kMaxReports &&
         std::ranges::all_of(reply.buffers(), [&](const wire::BufferReport& report) {
           const auto is_its = [&](const wire::Comparison& comparison) {
             return comparison.buffer() == report.buffer() &&
                    comparison.leaf() == report.leaf().name();
           };
           return (!report.has_leaf() || IsLeaf(report.leaf())) && IsQuantity(report.error()) &&
                  report.passing_input().size() <= kMaxNameBytes &&
                  ((!report.has_wrong() && !report.passes_untouched()) ||
                   std::ranges::any_of(request.compare(), is_its));
         });
}

bool AnswersTurn(const wire::SampleReply::Turn& taken, const wire::SampleRequest::Turn& asked) {
  const auto is_kernel = [](const auto& kernel) {
    return kernel.first.size() <= kMaxNameBytes && IsQuantity(kernel.second);
  };
  const auto answers_check = [&](const wire::CheckReply& check) {
    return AnswersCheck(check, asked.check().request());
  };
  return std::cmp_equal(taken.seconds_size(), asked.samples()) &&
         taken.checks_size() == asked.check().samples_size() &&
         std::ranges::all_of(taken.checks(), answers_check) && IsQuantity(taken.check_seconds()) &&
         std::all_of(taken.kernel_seconds().begin(), taken.kernel_seconds().end(), is_kernel) &&
         taken.clock_hz_size() <= taken.seconds_size() &&
         taken.reductions_size() == asked.reduce_size() &&
         std::ranges::all_of(taken.seconds(), IsQuantity) &&
         std::ranges::all_of(taken.clock_hz(), IsQuantity);
}

bool AnswersSample(const wire::SampleReply& reply, const wire::SampleRequest& request) {
  constexpr std::size_t kMaxStateBytes = 200;
  return reply.state().ByteSizeLong() <= kMaxStateBytes &&
         std::ranges::equal(reply.turns(), request.turns(), AnswersTurn);
}

bool AnswersBuild(const wire::BuildResult& result, const wire::BuildSpec& spec) {
  return IsQuantity(result.seconds()) && result.compiler().size() <= kMaxNameBytes &&
         (!result.has_artifact() ||
          (result.artifact().entry_layouts_size() == spec.entries_size() &&
           result.artifact().symbol_layouts_size() >= spec.symbols_size())) &&
         (result.siblings().empty() ||
          std::ranges::equal(result.siblings(), spec.siblings(), AnswersBuild));
}

bool AnswersLoad(const wire::LoadReply& reply, const wire::LoadRequest& request) {
  return reply.programs_size() == request.programs_size() &&
         std::ranges::all_of(reply.programs(), [](const wire::LoadReply::Loaded& loaded) {
           return IsQuantity(loaded.first_call().seconds()) &&
                  loaded.first_call().versions().size() <= kMaxNameBytes &&
                  loaded.first_call().check_digest().size() <= kMaxNameBytes;
         });
}

}  // namespace

bool Answers(const wire::Reply& reply, const wire::Request& request) {
  switch (reply.kind_case()) {
    case wire::Reply::kFailure:
      return true;
    case wire::Reply::kDescribe:
      return request.has_describe();
    case wire::Reply::kBuild:
      return request.has_build() && AnswersBuild(reply.build(), request.build());
    case wire::Reply::kProbe:
      return request.has_probe();
    case wire::Reply::kLoad:
      return request.has_load() && AnswersLoad(reply.load(), request.load());
    case wire::Reply::kCheck:
      return request.has_check() && AnswersCheck(reply.check(), request.check());
    case wire::Reply::kSample:
      return request.has_sample() && AnswersSample(reply.sample(), request.sample());
    case wire::Reply::kExamine:
      return request.has_examine();
    case wire::Reply::kCommand:
      return request.has_command();
    case wire::Reply::kCensus:
      return request.has_census();
    case wire::Reply::kPython:
      return request.has_python() && reply.python().description().size() <= kMaxDescriptionBytes;
    case wire::Reply::kCarry:
      return request.has_carry() && reply.carry().content().size() == request.carry().read();
    case wire::Reply::kWatch:
      return request.has_watch();
    case wire::Reply::kDisassemble:
      return request.has_disassemble() &&
             reply.disassemble().listings_size() == request.disassemble().code_size();
    case wire::Reply::kRunning:
    case wire::Reply::KIND_NOT_SET:
      break;
  }
  return false;
}

}  // namespace gpubench::pool
