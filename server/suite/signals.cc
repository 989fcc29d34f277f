#include "server/suite/signals.h"

#include <algorithm>
#include <cmath>

namespace gpubench::suite {
namespace {

// "y" of "sum(y)".
std::string OutputOf(const std::string& reduction) {
  return reduction.substr(4, reduction.size() - 5);
}

double Measured(const std::string& name, Seconds time, const Reductions& outputs) {
  if (name == "time") return time.count();
  const wire::Reduction& reduction = outputs.at(OutputOf(name));
  double value = reduction.sum();
  if (name.starts_with("min")) value = reduction.min();
  if (name.starts_with("max")) value = reduction.max();
  if (reduction.nans() > 0 || !std::isfinite(value))
    throw Invalid("{} is not a finite number.", name);
  return value;
}

}  // namespace

Signal MakeSignal(const SignalSpec& spec, const Scope& scope) {
  Node node = scope.At(spec.value.place, [&] { return scope.Bind(spec.value.node); });
  Signal signal{.metric = spec.metric};
  for (const std::string& name : NamesIn(node)) {
    if (name == "time") {
      signal.uses_time = true;
    } else if (std::ranges::count(signal.outputs, OutputOf(name)) == 0) {
      signal.outputs.push_back(OutputOf(name));
    }
  }
  signal.evaluate = [node = std::move(node)](Seconds time, const Reductions& outputs) {
    return AsNumber(
        Evaluate(node, [&](const std::string& name) { return Measured(name, time, outputs); }));
  };
  return signal;
}

}  // namespace gpubench::suite
