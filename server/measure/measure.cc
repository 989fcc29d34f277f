#include "server/measure/measure.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "server/common/arguments.h"
#include "server/measure/in_workers.h"
#include "server/measure/kinds/kind.h"

namespace gpubench::measure {
namespace {

// A case that is not run is reported by the method of its side, or else by the other side's.
Kind::Method MethodOf(const Case& plan, const Group& group) {
  Kind::Method method = KindOf(plan).measure;
  for (const bool on_its_side : {true, false}) {
    for (const Case& other : group.cases) {
      if (method == nullptr && (other.side == plan.side) == on_its_side)
        method = KindOf(other).measure;
    }
  }
  return method;
}

}  // namespace

bool NeedsDevice(const Group& group, std::span<const Built> builds) {
  return std::ranges::any_of(Enter(group, builds), [](const CaseState& state) {
    return state.live() && state.plan.reported;
  });
}

Results ReportBuilds(const Group& group, std::span<const Built> builds) {
  std::vector<CaseState> cases = Enter(group, builds);
  const BufferSpecs buffers(group.buffers.begin(), group.buffers.end());
  for (CaseState& state : cases) {
    if (!state.live() || !state.plan.Is<CompiledKind>()) continue;
    const std::string misfit =
        FindMisfit(state.plan.program, state.built.result.artifact(), buffers);
    if (!misfit.empty()) state.End(v1::CASE_STATUS_COMPILE_ERROR, misfit);
  }
  return CollectResults(group, cases);
}

Results MeasureGroup(const Group& group, std::span<const Built> builds, pool::Lease& lease,
                     const Settings& settings) {
  // A group has several methods where a kernel's kind is not its baseline's.
  std::map<Kind::Method, std::vector<CaseState>> by_method;
  for (CaseState& state : Enter(group, builds))
    by_method[MethodOf(state.plan, group)].push_back(std::move(state));
  Results all;
  for (auto& [measure, cases] : by_method) {
    Results part = measure({group, cases, lease, settings});
    std::ranges::move(part.current, std::back_inserter(all.current));
    std::ranges::move(part.baseline, std::back_inserter(all.baseline));
    all.profiles.merge(part.profiles);
    all.device_code.merge(part.device_code);
    all.unplanned += part.unplanned;
  }
  return all;
}

}  // namespace gpubench::measure
