#include "server/measure/weak_checks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "proto/common/words.h"
#include "server/common/types.h"

namespace gpubench::measure {
namespace {

// Its inputs that come from a file, or from an `each` without `random`.
std::vector<std::string> GivenInputs(const CaseState& state, const Group& group) {
  std::vector<std::string> names;
  for (const std::uint32_t index : state.plan.program.buffers()) {
    const wire::Buffer& buffer = group.buffers[index];
    if ((buffer.init().has_data() || buffer.init().has_formula()) && !DependsOnSeed(buffer) &&
        buffer.role() != wire::Buffer::ROLE_SCRATCH)
      names.push_back(buffer.name());
  }
  return names;
}

std::string WeaknessOfInputs(const CaseState& state, const Group& group) {
  const std::vector<std::string> given = GivenInputs(state, group);
  if (!given.empty()) {
    return fmt::format(
        "Its check is weaker, because no seed changes {}: work on that could be remembered from an "
        "earlier call.",
        fmt::join(given, " or "));
  }
  if (!HasFreshValues(state, group))
    return "Its check is weaker, because no seed changes its inputs: a remembered result would "
           "pass.";
  if (state.scrutiny.was_rebound && !state.record.rounds.empty()) {
    return fmt::format(
        "Its check is weaker, because its first call on new values cannot be timed: a remembered "
        "result would not show. {}",
        state.scrutiny.renewal == wire::RENEWAL_WITH_RUN
            ? "That call waits for the GPU. Move the waiting into `setup`."
            : "Let the seed change only the elements of the arrays that its `setup` makes.");
  }
  return "";
}

}  // namespace

std::string WeaknessOf(const std::string& output, const wire::Reduction& expected,
                       const wire::Comparison& comparison, const std::string& passing_input) {
  const auto allowed = [&](double value) {
    return comparison.atol() + comparison.rtol() * std::abs(value);
  };
  if (expected.finite() > 1 && expected.min() == expected.max()) {
    return fmt::format(
        "Its check proves little: each element of the reference's {} is {:g}. Choose inputs that "
        "make it vary.",
        output, expected.min());
  }
  if (expected.finite() > 1 &&
      expected.max() - allowed(expected.max()) <= expected.min() + allowed(expected.min())) {
    return fmt::format(
        "Its check proves little: a constant would pass as {}, whose values lie between {:.3g} and "
        "{:.3g}. Tighten `tolerance`, or choose inputs that make it vary more.",
        output, expected.min(), expected.max());
  }
  if (passing_input.empty()) return "";
  return fmt::format(
      "Its check proves little: a copy of {} would pass as {}. Choose inputs that it has to "
      "change, or set copies = true for the kernel.",
      passing_input, output);
}

bool HasFreshValues(const CaseState& state, const Group& group) {
  return state.scrutiny.has_new_arguments ||
         std::ranges::any_of(state.plan.program.buffers(), [&](std::uint32_t index) {
           return DependsOnSeed(group.buffers[index]);
         });
}

void WarnIfWeaklyChecked(CaseState& state, const Group& group, bool is_repeatable) {
  const auto warn = [&](const std::string& message) {
    if (!message.empty()) Warn(state.result, v1::Warning::KIND_WEAK_CHECK, message);
  };
  // The reference itself is taken on trust, and an unchecked case has a warning of its own.
  if (state.result.reference() == state.result.name() ||
      (state.result.reference().empty() && !state.judged))
    return;
  warn(state.weakness);
  warn(WeaknessOfInputs(state, group));
  if (!is_repeatable) {
    warn(
        "Its timed calls are unchecked, because its reference gives other outputs each time that "
        "it is called on the same inputs.");
  }
}

}  // namespace gpubench::measure
