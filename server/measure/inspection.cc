#include "server/measure/inspection.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "proto/common/words.h"
#include "server/common/types.h"
#include "server/measure/kinds/kind.h"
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

std::string NameOf(const CaseState& source) {
  return (source.plan.side == v1::SIDE_BASELINE ? "the baseline's " : "") + source.result.variant();
}

std::string WrongValue(const wire::Buffer& buffer, const wire::Mismatch& found,
                       const wire::Comparison& comparison, const CaseState& source) {
  const bool exact = comparison.rtol() == 0 && comparison.atol() == 0;
  return fmt::format("{}[{}] {}, and {} has {}. {} of {} elements differ{}.", buffer.name(),
                     found.index(), found.poisoned() ? "was never written" : "is " + found.actual(),
                     NameOf(source), found.expected(), found.count(), buffer.count(),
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

std::string TypeAndShape(const wire::Buffer& leaf) {
  return fmt::format("{}[{}]", Word(leaf.type()), fmt::join(leaf.shape(), ", "));
}

// The first way in which the two differ other than by their values; empty if there is none.
std::string UnlikeLeaves(const std::vector<wire::Buffer>& leaves, const Expected& expected) {
  const std::string other = NameOf(*expected.source);
  // A setup's argument is a leaf if the call changes it.
  const auto lone = [](const wire::Buffer& leaf, const std::string& has, const std::string& lacks) {
    return fmt::format("{} {} {}, and {} does not.", has,
                       leaf.name().starts_with("arguments[") ? "changes" : "returns", leaf.name(),
                       lacks);
  };
  for (const wire::Buffer& leaf : leaves) {
    const auto twin = std::ranges::find(expected.leaves, leaf.name(), &wire::Buffer::name);
    if (twin == expected.leaves.end()) return lone(leaf, "It", other);
    if (AreAlike(leaf, *twin)) continue;
    return fmt::format("{} is {}, and {} has {}.", leaf.name(), TypeAndShape(leaf), other,
                       TypeAndShape(*twin));
  }
  for (const wire::Buffer& twin : expected.leaves) {
    if (std::ranges::count(leaves, twin.name(), &wire::Buffer::name) == 0)
      return lone(twin, other, "it");
  }
  return "";
}

class Inspector {
 public:
  Inspector(GroupWorkers& workers, std::uint32_t index, const CaseState& state,
            const Inputs& inputs)
      : workers_(workers), state_(state) {
    request_.set_program(index);
    request_.set_seed(inputs.seed);
    request_.set_poison(inputs.poison);
  }

  Inspection Run(const Expected* expected, Keep keep) {
    AskFor(expected, keep);
    const wire::CheckReply reply = workers_.Check(request_);
    for (const wire::BufferReport& report : reply.buffers()) {
      const wire::Buffer& buffer = SpecOf(report);
      if (report.has_leaf()) result_.leaves.push_back(buffer);
      if (report.has_leaf() || IsOutput(buffer))
        result_.outputs[buffer.name()] = report.reduction();
      if (report.has_out_of_bounds()) Note(OutOfBounds(buffer, report.out_of_bounds()));
      result_.wrote_wildly |= report.has_out_of_bounds();
      if (report.has_changed()) Note(ChangedInput(buffer, report.changed()));
      const bool compared = report.has_leaf() ? plan().leaf_tolerance.has_value()
                                              : plan().compared.contains(buffer.name());
      if (compared) JudgeOutput(report, expected);
    }
    if (ComparesLeaves(expected)) Note(UnlikeLeaves(result_.leaves, *expected));
    result_.judged = reply.has_complaint();
    Note(reply.complaint());
    return result_;
  }

 private:
  const Case& plan() const { return state_.plan; }

  bool ComparesLeaves(const Expected* expected) const {
    return expected != nullptr && plan().leaf_tolerance && expected->source->plan.leaf_tolerance &&
           !request_.has_judge();
  }

  void AskFor(const Expected* expected, Keep keep) {
    const Case& standard =
        expected != nullptr && expected->standard != nullptr ? *expected->standard : plan();
    // A reference is judged beside its own outputs.
    if (!plan().program.python().check().empty())
      request_.mutable_judge()->set_has_reference(expected != nullptr || keep == Keep::kOutputs);
    request_.set_keep_leaves(keep == Keep::kOutputs && plan().leaf_tolerance);
    for (const std::uint32_t index : plan().program.buffers()) {
      const wire::Buffer& buffer = BufferAt(index);
      if (!plan().compared.contains(buffer.name())) continue;
      if (keep == Keep::kOutputs) request_.add_keep(index);
      if (request_.has_judge()) {
        request_.mutable_judge()->add_buffers(index);
      } else if (expected != nullptr) {
        const Case& owner = standard.compared.contains(buffer.name()) ? standard : plan();
        AddComparison(buffer, owner.compared.at(buffer.name()), *expected).set_buffer(index);
      }
    }
    if (!ComparesLeaves(expected)) return;
    for (const wire::Buffer& leaf : expected->leaves) {
      const Tolerance tolerance = IsFloat(leaf.type())
                                      ? standard.leaf_tolerance.value_or(*plan().leaf_tolerance)
                                      : Tolerance();
      AddComparison(leaf, tolerance, *expected).set_leaf(leaf.name());
    }
  }

  const wire::Buffer& SpecOf(const wire::BufferReport& report) const {
    return report.has_leaf() ? report.leaf() : BufferAt(report.buffer());
  }

  const wire::Buffer& BufferAt(std::uint32_t index) const {
    return workers_.group().buffers.at(index);
  }

  void Note(const std::string& fault) {
    if (!fault.empty()) result_.fault += (result_.fault.empty() ? "" : "\n") + fault;
  }

  wire::Comparison& AddComparison(const wire::Buffer& buffer, const Tolerance& tolerance,
                                  const Expected& expected) {
    const wire::Reduction& values = expected.outputs.at(buffer.name());
    wire::Comparison& comparison = *request_.add_compare() =
        Resolve(tolerance, buffer.type(), values);
    if (!ZerosWouldPass(comparison, values)) return comparison;
    Note(fmt::format(
        "The check of {} is refused: with rtol {:.2g} and atol {:.2g}, all zeros would pass, "
        "since no expected value is beyond {:.3g}. Tighten `tolerance`.",
        buffer.name(), comparison.rtol(), comparison.atol(), values.max_magnitude()));
    return comparison;
  }

  void JudgeOutput(const wire::BufferReport& report, const Expected* expected) {
    const wire::Buffer& buffer = SpecOf(report);
    const auto used = std::ranges::find_if(request_.compare(), [&](const wire::Comparison& one) {
      return one.buffer() == report.buffer() && one.leaf() == report.leaf().name();
    });
    // Between the two sides of a run there is no check to refuse, only a difference to report.
    if (report.passes_untouched() && expected != nullptr &&
        expected->source->plan.side == state_.plan.side) {
      Note(fmt::format(
          "The check of {} is refused: with rtol {:.2g} and atol {:.2g}, leaving it as it was "
          "would pass, although the reference changes it. Tighten `tolerance`, or choose inputs "
          "that change it more.",
          buffer.name(), used->rtol(), used->atol()));
    } else if (!report.has_leaf() && IsUntouched(report)) {
      Note(
          fmt::format("It wrote nothing to {}. {}", buffer.name(), KindOf(plan()).nothing_written));
    } else if (report.has_wrong() && expected != nullptr) {
      Note(WrongValue(buffer, report.wrong(), *used, *expected->source));
    } else if (report.reduction().nans() > 0) {
      Note(NotANumber(buffer, report.reduction()));
    }
  }

  bool IsUntouched(const wire::BufferReport& report) {
    const wire::Buffer& buffer = BufferAt(report.buffer());
    const auto all_poison = [&](const wire::BufferReport& seen) {
      return !seen.has_leaf() && seen.buffer() == report.buffer() &&
             seen.reduction().poisoned() == buffer.count();
    };
    if (buffer.role() != wire::Buffer::ROLE_OUT || buffer.count() == 0 || !all_poison(report))
      return false;
    if (IsFloat(buffer.type())) return true;
    // An integer may rightly equal the poison, but not two different ones.
    wire::CheckRequest again = request_;
    again.clear_compare();
    again.clear_keep();
    again.set_poison(request_.poison() ^ 0x3c);
    return std::ranges::any_of(workers_.Check(again).buffers(), all_poison);
  }

  GroupWorkers& workers_;
  const CaseState& state_;
  wire::CheckRequest request_;
  Inspection result_;
};

}  // namespace

Inspection Inspect(GroupWorkers& workers, std::uint32_t index, const CaseState& state,
                   const Inputs& inputs, const Expected* expected, Keep keep) {
  return Inspector(workers, index, state, inputs).Run(expected, keep);
}

}  // namespace gpubench::measure
