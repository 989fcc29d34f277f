#include "server/measure/inspection.h"

#include <fmt/format.h>

#include <algorithm>

#include "proto/types.h"
#include "server/measure/tolerance.h"

namespace gpubench::measure {
namespace {

std::string OutOfBounds(const wire::Buffer& buffer, const wire::Mismatch& found) {
  return fmt::format("It wrote out of bounds: to {0}[{1}], and {0} has {2} elements.",
                     buffer.name(), found.index(), buffer.count());
}

std::string ChangedInput(const wire::Buffer& buffer, const wire::Mismatch& found) {
  return fmt::format(
      R"(It changed its input: {}[{}] was {} and is now {}. {} of {} elements changed. )"
      R"(If that is meant, write role = "inout".)",
      buffer.name(), found.index(), found.expected(), found.actual(), found.count(),
      buffer.count());
}

std::string WrongValue(const wire::Buffer& buffer, const wire::Mismatch& found,
                       const wire::Comparison& comparison, const Contestant& source) {
  const bool exact = comparison.rtol() == 0 && comparison.atol() == 0;
  return fmt::format("{}[{}] {}, and {}{} has {}. {} of {} elements differ{}.", buffer.name(),
                     found.index(), found.poisoned() ? "was never written" : "is " + found.actual(),
                     source.plan.side == v1::SIDE_BASELINE ? "the baseline's " : "",
                     source.result.variant(), found.expected(), found.count(), buffer.count(),
                     exact ? ""
                           : fmt::format(" by more than rtol {:.2g} and atol {:.2g}",
                                         comparison.rtol(), comparison.atol()));
}

std::string NotANumber(const wire::Buffer& buffer, const wire::Reduction& found) {
  return fmt::format("{}[{}] {}. That holds for {} of {} elements.", buffer.name(),
                     found.first_nan(),
                     found.poisoned() == found.nans() ? "was never written, or is NaN" : "is NaN",
                     found.nans(), buffer.count());
}

class Inspector {
 public:
  Inspector(Bench& bench, std::uint32_t index, const Contestant& contestant, const Inputs& inputs)
      : bench_(bench), contestant_(contestant) {
    request_.set_program(index);
    request_.set_seed(inputs.seed);
    request_.set_poison(inputs.poison);
  }

  Inspection Run(const Expected* expected, Keep keep) {
    for (const std::uint32_t index : contestant_.plan.program.buffers()) {
      if (!contestant_.plan.compared.contains(BufferAt(index).name())) continue;
      if (keep == Keep::kOutputs) request_.add_keep(index);
      if (expected != nullptr) AddComparison(index, *expected);
    }
    const wire::CheckReply reply = bench_.Check(request_);
    for (const wire::BufferReport& report : reply.buffers()) {
      const wire::Buffer& buffer = BufferAt(report.buffer());
      if (IsOutput(buffer)) result_.outputs[buffer.name()] = report.reduction();
      if (report.has_out_of_bounds()) Note(OutOfBounds(buffer, report.out_of_bounds()));
      result_.wrote_wildly |= report.has_out_of_bounds();
      if (report.has_changed()) Note(ChangedInput(buffer, report.changed()));
      if (contestant_.plan.compared.contains(buffer.name())) JudgeOutput(report, expected);
    }
    return result_;
  }

 private:
  const wire::Buffer& BufferAt(std::uint32_t index) const {
    return bench_.group().buffers.at(index);
  }

  void Note(const std::string& fault) {
    result_.fault += (result_.fault.empty() ? "" : "\n") + fault;
  }

  void AddComparison(std::uint32_t index, const Expected& expected) {
    const wire::Buffer& buffer = BufferAt(index);
    const wire::Reduction& values = expected.outputs.at(buffer.name());
    wire::Comparison& comparison = *request_.add_compare() =
        Resolve(contestant_.plan.compared.at(buffer.name()), buffer.type(), values);
    comparison.set_buffer(index);
    if (!ZerosWouldPass(comparison, values)) return;
    Note(fmt::format(
        "The check of {} is refused: with rtol {:.2g} and atol {:.2g}, all zeros would pass, "
        "since no expected value is beyond {:.3g}. Tighten `tolerance`.",
        buffer.name(), comparison.rtol(), comparison.atol(), values.max_magnitude()));
  }

  void JudgeOutput(const wire::BufferReport& report, const Expected* expected) {
    const wire::Buffer& buffer = BufferAt(report.buffer());
    const auto used =
        std::ranges::find(request_.compare(), report.buffer(), &wire::Comparison::buffer);
    // Between the two sides of a run there is no check to refuse, only a difference to report.
    if (report.passes_untouched() && expected != nullptr &&
        expected->source->plan.side == contestant_.plan.side) {
      Note(fmt::format(
          "The check of {} is refused: with rtol {:.2g} and atol {:.2g}, leaving it as it was "
          "would pass, although the reference changes it. Tighten `tolerance`, or choose inputs "
          "that change it more.",
          buffer.name(), used->rtol(), used->atol()));
    } else if (IsUntouched(report)) {
      Note(fmt::format("It wrote nothing to {}. Look at `grid`, `block` and the order of `pass`.",
                       buffer.name()));
    } else if (report.has_wrong() && expected != nullptr) {
      Note(WrongValue(buffer, report.wrong(), *used, *expected->source));
    } else if (report.reduction().nans() > 0) {
      Note(NotANumber(buffer, report.reduction()));
    }
  }

  bool IsUntouched(const wire::BufferReport& report) {
    const wire::Buffer& buffer = BufferAt(report.buffer());
    const auto all_poison = [&](const wire::BufferReport& seen) {
      return seen.buffer() == report.buffer() && seen.reduction().poisoned() == buffer.count();
    };
    if (buffer.role() != wire::Buffer::ROLE_OUT || buffer.count() == 0 || !all_poison(report))
      return false;
    if (IsFloat(buffer.type())) return true;
    // An integer may rightly equal the poison, but not two different ones.
    wire::CheckRequest again = request_;
    again.clear_compare();
    again.clear_keep();
    again.set_poison(request_.poison() ^ 0x3c);
    return std::ranges::any_of(bench_.Check(again).buffers(), all_poison);
  }

  Bench& bench_;
  const Contestant& contestant_;
  wire::CheckRequest request_;
  Inspection result_;
};

}  // namespace

Inspection Inspect(Bench& bench, std::uint32_t index, const Contestant& contestant,
                   const Inputs& inputs, const Expected* expected, Keep keep) {
  return Inspector(bench, index, contestant, inputs).Run(expected, keep);
}

}  // namespace gpubench::measure
