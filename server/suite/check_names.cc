#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "proto/common/text.h"
#include "server/suite/element_types.h"
#include "server/suite/parse.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

// With the limit on an expression's length, this bounds the stack that evaluating takes.
constexpr std::size_t kMaxLetDepth = 20;

// Checks expressions against the names that are known in one place.
class NameChecker {
 public:
  NameChecker(const KernelSpec& kernel, const Space& tunings)
      : kernel_(&kernel), names_(AxisNames(kernel.full)) {
    std::ranges::copy(AxisNames(tunings), std::back_inserter(names_));
  }

  NameChecker With(const std::vector<std::string>& more) const {
    NameChecker wider = *this;
    std::ranges::copy(more, std::back_inserter(wider.names_));
    return wider;
  }

  // For the conditions of `applies`, which may not depend on each other's axes.
  NameChecker WithoutConditionalAxes() const {
    NameChecker narrower = *this;
    std::erase_if(narrower.names_,
                  [&](const auto& name) { return kernel_->applies.contains(name); });
    return narrower;
  }

  void Check(const Expression& expression) { CheckNode(expression.node, expression.place); }

  void Check(const Template& text) {
    for (const Node& node : text.expressions) CheckNode(node, text.place);
  }

  void Check(const ToleranceSpec& tolerance) { Check(tolerance.rtol, tolerance.atol); }

  void Check(const ArgSpec& arg) {
    Check(arg.type, arg.shape, arg.strides, arg.value, arg.init.file, arg.tolerance);
    if (arg.init.kind == InitSpec::Kind::kEach) {
      With({"i"}).Check(arg.init.operands);
    } else {
      Check(arg.init.operands);
    }
  }

  void Check(const PassSpec& passed) {
    const TensorMapSpec& map = passed.map;
    Check(passed.value, passed.members, map.shape, map.strides, map.box, map.swizzle,
          map.l2_promotion);
  }

  void Check(const LaunchSpec& launch) {
    Check(launch.entry, launch.pass, launch.grid, launch.block, launch.cluster, launch.shared);
  }

  template <typename T>
  void Check(const std::optional<T>& item) {
    if (item) Check(*item);
  }

  template <typename T>
  void Check(const std::vector<T>& items) {
    for (const T& item : items) Check(item);
  }

  template <typename A, typename B, typename... Rest>
  void Check(const A& first, const B& second, const Rest&... rest) {
    Check(first);
    Check(second, rest...);
  }

  bool HasSeen(const std::string& name) const { return seen_->contains(name); }

 private:
  void CheckNode(const Node& node, const Place& place) {
    for (const std::string& name : NamesIn(node)) {
      seen_->insert(name);
      if (std::ranges::count(names_, name) > 0) continue;
      if (kernel_->lets.contains(name)) {
        CheckLet(name, place);
      } else if (name != "device.sms" && name != "device.shared_bytes" && !FindType(name)) {
        throw PlacedError(place, Unknown(name));
      }
    }
  }

  void CheckLet(const std::string& name, const Place& place) {
    if (std::ranges::count(open_lets_, name) > 0) {
      throw PlacedError(place, fmt::format(R"("{}" is defined by itself, through {}.)", name,
                                           fmt::join(open_lets_, ", ")));
    }
    if (open_lets_.size() == kMaxLetDepth) {
      throw PlacedError(place, fmt::format("`let` names may nest {} deep at most.", kMaxLetDepth));
    }
    // One that has passed before can still be too deep from here.
    std::size_t& checked_at = checked_depths_[name];
    if (checked_at > open_lets_.size()) return;
    checked_at = open_lets_.size() + 1;
    open_lets_.push_back(name);
    Check(kernel_->lets.at(name));
    open_lets_.pop_back();
  }

  std::string Unknown(const std::string& name) const {
    if (kernel_->applies.contains(name)) {
      return fmt::format(R"("{}" has a condition too. Use only the axes that always apply.)", name);
    }
    for (const VariantSpec& variant : kernel_->variants) {
      if (HasAxis(variant.tunings, name)) {
        return fmt::format(R"("{}" is an axis of the variant {} alone, and has no value here.)",
                           name, variant.name);
      }
    }
    std::vector<std::string> known = names_;
    for (const auto& [let, value] : kernel_->lets) {
      if (std::ranges::count(known, let) == 0) known.push_back(let);
    }
    known.insert(known.end(), {"device.sms", "device.shared_bytes"});
    return UnknownName("name", name, "names here", known);
  }

  const KernelSpec* kernel_;
  std::vector<std::string> names_;
  // Shared with the checkers that are made from this one.
  std::shared_ptr<std::set<std::string>> seen_ = std::make_shared<std::set<std::string>>();
  std::vector<std::string> open_lets_;
  std::map<std::string, std::size_t> checked_depths_;
};

std::vector<std::string> SignalNames(const KernelSpec& kernel) {
  std::vector<std::string> names = {"time"};
  for (const ArgSpec& arg : kernel.args) {
    if (!arg.IsOutput()) continue;
    for (const char* reduction : {"sum", "min", "max"}) {
      names.push_back(fmt::format("{}({})", reduction, arg.name));
    }
  }
  return names;
}

}  // namespace

void CheckNames(KernelSpec& kernel) {
  // All variants share the kernel's buffers, so those cannot depend on a tuning.
  NameChecker shared(kernel, {});
  NameChecker in_conditions = shared.WithoutConditionalAxes();
  for (const auto& [axis, condition] : kernel.applies) in_conditions.Check(condition);
  for (const ArgSpec& arg : kernel.args) {
    if (!arg.value) shared.Check(arg);
  }
  for (VariantSpec& variant : kernel.variants) {
    NameChecker checker(kernel, variant.tunings);
    checker.Check(kernel.args, kernel.bytes, kernel.flops, variant.sources, variant.where,
                  variant.args, variant.launches, variant.setup, variant.options, kernel.tolerance,
                  variant.tolerance);
    for (const auto& [name, value] : variant.defines) checker.Check(value);
    for (const auto& [name, value] : variant.symbols) checker.Check(value);
    if (const auto& command = variant.command) {
      checker.Check(command->build, command->run, command->result);
      for (const auto& [name, value] : command->env) checker.Check(value);
    }
    if (const auto& python = variant.python) {
      checker.Check(python->source, python->environment, python->check, python->build);
      for (const auto& [name, value] : python->env) checker.Check(value);
    }
    NameChecker in_signals = checker.With(SignalNames(kernel));
    for (const SignalSpec& signal : kernel.signals) in_signals.Check(signal.value);
    if (!variant.python) continue;
    for (const std::string& tuning : AxisNames(variant.tunings)) {
      if (!checker.HasSeen(tuning)) variant.python->unused_tunings.push_back(tuning);
    }
  }
}

}  // namespace gpubench::suite
