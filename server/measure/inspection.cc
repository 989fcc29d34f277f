#include "server/measure/inspection.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "proto/common/words.h"
#include "server/common/types.h"
#include "server/measure/kinds/kind.h"
#include "server/measure/tolerance.h"
#include "server/measure/weak_checks.h"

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
  const std::string beyond = comparison.rtol() == 0 && comparison.atol() == 0
                                 ? ""
                                 : fmt::format(" by more than rtol {:.2g} and atol {:.2g}",
                                               comparison.rtol(), comparison.atol());
  if (comparison.by_sum()) {
    return fmt::format("The sum of {} is {}, and {} has {}. They differ{}.", buffer.name(),
                       found.actual(), NameOf(source), found.expected(), beyond);
  }
  return fmt::format("{}[{}] {}, and {} has {}. {} of {} elements differ{}.", buffer.name(),
                     found.index(), found.poisoned() ? "was never written" : "is " + found.actual(),
                     NameOf(source), found.expected(), found.count(), buffer.count(), beyond);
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
  Inspector(const Group& group, const CaseState& state, const Inputs& inputs,
            const Examination& examination)
      : group_(group), state_(state), expected_(examination.expected) {
    request_.set_seed(inputs.seed);
    request_.set_poison(inputs.poison);
    request_.set_slot(examination.keep_in.value_or(expected_ != nullptr ? expected_->slot : 0));
    request_.set_tries_inputs(examination.looks_for_weakness && !plan().copies);
    looks_for_weakness_ = examination.looks_for_weakness;
    AskFor(examination.keep_in.has_value());
  }

  const wire::CheckRequest& request() const { return request_; }

  // Lets Read() run the program again.
  void UseProgram(GroupWorkers& workers, std::uint32_t index) {
    workers_ = &workers;
    request_.set_program(index);
  }

  Inspection Read(const wire::CheckReply& reply) {
    for (const wire::BufferReport& report : reply.buffers()) {
      const wire::Buffer& buffer = SpecOf(report);
      if (report.has_leaf()) result_.leaves.push_back(buffer);
      if (report.has_leaf() || IsOutput(buffer))
        result_.outputs[buffer.name()] = report.reduction();
      if (report.has_out_of_bounds()) Note(OutOfBounds(buffer, report.out_of_bounds()));
      result_.wrote_wildly |= report.has_out_of_bounds();
      result_.found_damage |= report.has_out_of_bounds() || report.has_changed();
      if (report.has_changed()) Note(ChangedInput(buffer, report.changed()));
      const bool compared = report.has_leaf() ? plan().leaf_tolerance.has_value()
                                              : plan().compared.contains(buffer.name());
      if (compared) JudgeOutput(report);
    }
    if (ComparesLeaves()) Note(UnlikeLeaves(result_.leaves, *expected_));
    result_.judged = reply.has_complaint();
    Note(reply.complaint());
    result_.has_new_arguments = reply.has_new_arguments();
    return result_;
  }

 private:
  const Case& plan() const { return state_.plan; }

  bool ComparesLeaves() const {
    return expected_ != nullptr && plan().leaf_tolerance &&
           expected_->source->plan.leaf_tolerance && !request_.has_judge();
  }

  void AskFor(bool keeps) {
    const Case& standard =
        expected_ != nullptr && expected_->standard != nullptr ? *expected_->standard : plan();
    // A reference is judged beside its own outputs.
    if (!plan().program.python().check().empty())
      request_.mutable_judge()->set_has_reference(expected_ != nullptr || keeps);
    request_.set_keep_leaves(keeps && plan().leaf_tolerance);
    for (const std::uint32_t index : plan().program.buffers()) {
      const wire::Buffer& buffer = BufferAt(index);
      if (!plan().compared.contains(buffer.name())) continue;
      if (keeps) request_.add_keep(index);
      if (!request_.has_judge() && expected_ != nullptr) {
        const Case& owner = standard.compared.contains(buffer.name()) ? standard : plan();
        AddComparison(buffer, owner.compared.at(buffer.name()), *expected_).set_buffer(index);
      }
    }
    if (!ComparesLeaves()) return;
    for (const wire::Buffer& leaf : expected_->leaves) {
      const Tolerance tolerance = IsFloat(leaf.type())
                                      ? standard.leaf_tolerance.value_or(*plan().leaf_tolerance)
                                      : Tolerance();
      AddComparison(leaf, tolerance, *expected_).set_leaf(leaf.name());
    }
  }

  const wire::Buffer& SpecOf(const wire::BufferReport& report) const {
    return report.has_leaf() ? report.leaf() : BufferAt(report.buffer());
  }

  const wire::Buffer& BufferAt(std::uint32_t index) const { return group_.buffers.at(index); }

  void Note(const std::string& fault) {
    if (!fault.empty()) result_.fault += (result_.fault.empty() ? "" : "\n") + fault;
  }

  wire::Comparison& AddComparison(const wire::Buffer& buffer, const Tolerance& tolerance,
                                  const Expected& expected) {
    const wire::Reduction& values = expected.outputs.at(buffer.name());
    wire::Comparison& comparison = *request_.add_compare() =
        Resolve(tolerance, buffer.type(), values);
    comparison.set_poison(IsFloat(buffer.type()) ? kNanByte : request_.poison());
    if (const auto& usual = expected.usual_outputs) {
      if (usual->contains(buffer.name())) {
        const double atol = Resolve(tolerance, buffer.type(), usual->at(buffer.name())).atol();
        comparison.set_atol(std::max(comparison.atol(), atol));
      }
      return comparison;
    }
    if (!ZerosWouldPass(comparison, values)) return comparison;
    result_.is_refused = true;
    Note(fmt::format(
        "The check of {} is refused: with rtol {:.2g} and atol {:.2g}, all zeros would pass, "
        "since no expected value is beyond {:.3g}. Tighten `tolerance`.",
        buffer.name(), comparison.rtol(), comparison.atol(), values.max_magnitude()));
    return comparison;
  }

  void JudgeOutput(const wire::BufferReport& report) {
    const wire::Buffer& buffer = SpecOf(report);
    const auto used = std::ranges::find_if(request_.compare(), [&](const wire::Comparison& one) {
      return one.buffer() == report.buffer() && one.leaf() == report.leaf().name();
    });
    if (used != request_.compare().end() && expected_ != nullptr) {
      result_.error = std::max(result_.error.value_or(0), report.error());
      if (looks_for_weakness_ && result_.weakness.empty() && !used->by_sum())
        result_.weakness = WeaknessOf(buffer.name(), expected_->outputs.at(buffer.name()), *used,
                                      report.passing_input());
    }
    // Between the two sides of a run there is no check to refuse, only a difference to report.
    if (report.passes_untouched() && expected_ != nullptr &&
        expected_->source->plan.side == state_.plan.side) {
      result_.is_refused = true;
      Note(fmt::format(
          "The check of {} is refused: with rtol {:.2g} and atol {:.2g}, leaving it as it was "
          "would pass, although the reference changes it. Tighten `tolerance`, or choose inputs "
          "that change it more.",
          buffer.name(), used->rtol(), used->atol()));
    } else if (!report.has_leaf() && IsUntouched(report)) {
      Note(fmt::format("It wrote nothing to {0}, or computed {0} from the old contents of {0}. {1}",
                       buffer.name(), KindOf(plan()).nothing_written));
    } else if (report.has_wrong() && expected_ != nullptr) {
      Note(WrongValue(buffer, report.wrong(), *used, *expected_->source));
    } else if (HasNans(report)) {
      Note(NotANumber(buffer, report.reduction()));
    }
  }

  // An output of partial sums need not be written in full.
  bool HasNans(const wire::BufferReport& report) const {
    const bool by_sum = !report.has_leaf() && plan().compared.at(SpecOf(report).name()).by_sum;
    return by_sum ? std::isnan(report.reduction().written_sum()) : report.reduction().nans() > 0;
  }

  bool IsUntouched(const wire::BufferReport& report) {
    const wire::Buffer& buffer = BufferAt(report.buffer());
    const auto all_poison = [&](const wire::BufferReport& seen) {
      return !seen.has_leaf() && seen.buffer() == report.buffer() &&
             seen.reduction().poisoned() == buffer.count();
    };
    if (buffer.role() != wire::Buffer::ROLE_OUT || buffer.count() == 0 || !all_poison(report))
      return false;
    if (IsFloat(buffer.type()) || workers_ == nullptr) return true;
    // An integer may rightly equal the poison, but not two different ones.
    wire::CheckRequest again = request_;
    again.clear_compare();
    again.clear_keep();
    again.clear_judge();
    again.clear_keep_leaves();
    again.set_poison(request_.poison() ^ 0x3c);
    return std::ranges::any_of(workers_->Check(again, /*keeps=*/false).buffers(), all_poison);
  }

  const Group& group_;
  const CaseState& state_;
  const Expected* expected_;
  bool looks_for_weakness_ = false;
  GroupWorkers* workers_ = nullptr;
  wire::CheckRequest request_;
  Inspection result_;
};

}  // namespace

Inspection Inspect(GroupWorkers& workers, std::uint32_t index, const Inputs& inputs,
                   const Examination& examination) {
  Inspector inspector(workers.group(), workers.Loaded(index), inputs, examination);
  inspector.UseProgram(workers, index);
  return inspector.Read(workers.Check(inspector.request(), examination.keep_in.has_value()));
}

wire::CheckRequest RequestToCheck(const Group& group, const CaseState& state, const Inputs& inputs,
                                  const Expected* expected) {
  return Inspector(group, state, inputs, {.expected = expected}).request();
}

Inspection ReadCheck(const Group& group, const CaseState& state, const Inputs& inputs,
                     const Expected* expected, const wire::CheckReply& reply) {
  return Inspector(group, state, inputs, {.expected = expected}).Read(reply);
}

Expected ExpectedOf(const CaseState& source, const Inspection& inspection, std::uint32_t slot) {
  return {
      .source = &source, .outputs = inspection.outputs, .leaves = inspection.leaves, .slot = slot};
}

bool Accept(GroupWorkers& workers, CaseState& state, const Inspection& inspection,
            const std::string& preface) {
  if (inspection.fault.empty()) return true;
  state.End(v1::CASE_STATUS_WRONG_RESULT,
            (inspection.is_refused ? "" : preface) + inspection.fault);
  if (!inspection.wrote_wildly) return false;
  // Its copies are not to be trusted either, so they are not saved.
  workers.SessionOf(state)->EndWorker();
  throw StartAgain();
}

}  // namespace gpubench::measure
