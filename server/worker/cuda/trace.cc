#include "server/worker/cuda/trace.h"

#include <algorithm>
#include <boost/core/demangle.hpp>

#include "proto/common/text.h"

namespace gpubench::worker::cuda {
namespace {

constexpr std::size_t kMaxKernelNameBytes = 180;

// "softmax<float>" for the symbol of `void softmax<float>(float*, int)`.
std::string ReadableName(const std::string& symbol) {
  std::string name = symbol;
  // The demangler would take a plain name such as "f" for a type.
  if (symbol.starts_with("_Z")) name = boost::core::demangle(symbol.c_str());
  if (name != symbol) {
    if (name.starts_with("void ")) name.erase(0, 5);
    for (int depth = 0; name.ends_with(')') || (depth > 0 && !name.empty());) {
      depth += int{name.back() == ')'} - int{name.back() == '('};
      name.pop_back();
    }
  }
  if (name.size() > kMaxKernelNameBytes) name.replace(kMaxKernelNameBytes, name.size(), "...");
  return ValidUtf8(name);
}

}  // namespace

Activity RemoveOwnKernel(std::vector<Activity>& trace, const std::string& name) {
  const auto found = std::ranges::find(trace, name, &Activity::name);
  if (found == trace.end()) {
    throw NoKernelTimer(
        "CUPTI's records do not reach gpubench. A profiler, such as torch.profiler, may have taken "
        "CUPTI over. Turn that off.");
  }
  Activity own = std::move(*found);
  trace.erase(found);
  return own;
}

Sample SampleOfTrace(const std::vector<Activity>& trace) {
  Sample sample{.time = std::ranges::max(trace, {}, &Activity::end).end - trace.front().start};
  for (const Activity& activity : trace)
    sample.kernels[ReadableName(activity.name)] += activity.end - activity.start;
  return sample;
}

}  // namespace gpubench::worker::cuda
