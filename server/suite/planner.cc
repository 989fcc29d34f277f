#include "server/suite/planner.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "proto/common/text.h"
#include "server/suite/borrowed.h"
#include "server/suite/case_maker.h"
#include "server/suite/outline.h"
#include "server/suite/python.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

// One side's suite, with all that the selection takes from it.
class Side {
 public:
  Side(v1::Side side, const v1::Sources& sources, const ContentReader& read,
       const v1::Selection& selection, const Target& target)
      : side_(side),
        suite_(ParseSuite(sources, read)),
        files_(sources, read),
        maker_(side, target, files_) {
    const Unmatched unmatched =
        side == v1::SIDE_CURRENT ? Unmatched::kIsAnError : Unmatched::kIsIgnored;
    outline_ = Outline(Select(suite_, selection, target.size, unmatched), selection, target);
  }

  const std::vector<OutlinedGroup>& outline() const { return outline_; }

  std::set<std::string> Names() const {
    std::set<std::string> names;
    for (const OutlinedGroup& group : outline_) {
      for (const OutlinedCase& item : group.cases) {
        if (item.reported) names.insert(item.name);
      }
    }
    return names;
  }

  std::optional<std::set<std::string>> Signals() const {
    std::set<std::string> names;
    for (const KernelSpec& kernel : suite_.kernels) {
      for (const VariantSpec& variant : kernel.variants) {
        if (variant.command) return std::nullopt;
      }
      for (const SignalSpec& signal : kernel.signals) names.insert(signal.metric.name());
    }
    return names;
  }

  // For the baseline. A Python variant without a `build` gets that of its namesake. If that has
  // none either, it is only the namesake that is refused a stale library, since a case that fails
  // on both sides can pass a gate.
  void AdoptBuildsOf(const Side& current) {
    for (KernelSpec& kernel : suite_.kernels) {
      const auto now = std::ranges::find(current.suite_.kernels, kernel.name, &KernelSpec::name);
      if (now == current.suite_.kernels.end()) continue;
      for (VariantSpec& variant : kernel.variants) {
        const auto namesake = std::ranges::find(now->variants, variant.name, &VariantSpec::name);
        if (!variant.python || variant.python->build || namesake == now->variants.end()) continue;
        variant.python->build.emplace();
        if (namesake->python && namesake->python->build)
          variant.python->build = namesake->python->build;
      }
    }
  }

  Case& Add(const OutlinedGroup& outlined, const OutlinedCase& item, Group& group) {
    Case& made = group.cases.emplace_back(
        maker_.Make(*outlined.kernel, *item.variant, outlined.shape, item.tuning, group.buffers));
    made.side = side_;
    made.reported = item.reported;
    made.reference_rank = item.reference_rank;
    made.gives_speedups = item.gives_speedups;
    return made;
  }

 private:
  v1::Side side_;
  Suite suite_;
  FileSet files_;
  CaseMaker maker_;
  std::vector<OutlinedGroup> outline_;
};

void LimitInterpreters(const Group& group) {
  // Those of the references are counted apart.
  std::map<bool, std::set<const Interpreter*>> interpreters;
  for (const Case& item : group.cases) {
    if (const auto* python = std::get_if<PythonKind>(&item.kind))
      interpreters[python->interpreter->request.is_for_references()].insert(
          python->interpreter.get());
  }
  const std::size_t needed = std::max(interpreters[false].size(), interpreters[true].size());
  if (needed <= kMaxInterpreters) return;
  throw Invalid(
      "{} needs {} Python processes, one for each side, framework, `environment` and `env`, and "
      "may have {}. Select fewer variants, or pass a tuning as a keyword and not through `env`.",
      group.name, needed, kMaxInterpreters);
}

// `what` is such as "A profile is of".
void RequireOneCase(const std::set<std::string>& names, std::string_view what) {
  constexpr std::size_t kMostListed = 12;
  if (names.size() == 1) return;
  std::vector<std::string> listed(names.begin(), names.end());
  listed.resize(std::min(names.size(), kMostListed));
  throw Invalid("{} one case, and {} fit. Name one in full, such as:\n  {}", what, names.size(),
                fmt::join(listed, "\n  "));
}

// Nothing runs, so no reference is needed. Of tunings that share their build, the first serves.
void KeepOneCase(Plan& plan) {
  std::set<std::string> names;
  std::set<const Build*> builds;
  for (Group& group : plan.groups) {
    for (const Case& item : group.cases) {
      const auto* compiled = std::get_if<CompiledKind>(&item.kind);
      if (item.reported && item.side == v1::SIDE_CURRENT &&
          (compiled == nullptr || builds.insert(compiled->build.get()).second))
        names.insert(item.result.name());
    }
    std::erase_if(group.cases, [&](const Case& item) {
      return !item.reported || !names.contains(item.result.name());
    });
  }
  RequireOneCase(names, "`asm` takes");
  std::erase_if(plan.groups, [](const Group& group) { return group.cases.empty(); });
}

Error NoWinner(const v1::CaseResult& item, const Target& target) {
  std::string axes;
  for (const std::string& axis : Split(item.shape(), ',')) axes += " --axis " + axis;
  return {
      Code::kFailedPrecondition,
      "{}/{} has no winner that fits it{} on {}. Find one with `gpubench tune {} --variant {}{}`.",
      item.kernel(),
      item.variant(),
      item.shape().empty() ? "" : " at " + item.shape(),
      target.device.model(),
      item.kernel(),
      item.variant(),
      axes};
}

Plan PlanOf(Side& current, const v1::Selection& selection, const Target& target) {
  if (current.outline().empty()) {
    throw Invalid(
        "No case fits this selection: no variant has both the names and tags asked for "
        "and a `where` that holds, or it runs only on request. `gpubench list` shows what there "
        "is.");
  }
  if (target.goal == v1::GOAL_PROFILE) RequireOneCase(current.Names(), "A profile is of");
  if (!target.attachment.socket().empty() && !target.attachment.live())
    RequireOneCase(current.Names(), "`debug` takes");
  Plan plan;
  plan.signals = current.Signals();
  std::uint32_t position = 0;
  for (const OutlinedGroup& outlined : Thin(current.outline(), selection)) {
    if (!IsInShard(outlined, selection)) continue;
    Group& group =
        plan.groups.emplace_back(Group{.name = GroupName(*outlined.kernel, outlined.shape)});
    for (const OutlinedCase& item : outlined.cases) {
      Case& made = current.Add(outlined, item, group);
      if (item.lacks_winner && item.reported && !made.Is<NotRun>())
        throw NoWinner(made.result, target);
      if (made.reported) made.result.set_position(position++);
    }
    LimitInterpreters(group);
  }
  return plan;
}

// The baseline's reported cases.
struct BaselineCases {
  // By today's names, each with its group.
  std::map<std::string, std::pair<const OutlinedGroup*, const OutlinedCase*>> by_name;
  std::map<const OutlinedGroup*, std::vector<const OutlinedCase*>> references;
};

BaselineCases CasesOf(const Side& baseline, const Renaming& renaming) {
  BaselineCases cases;
  for (const OutlinedGroup& group : baseline.outline()) {
    std::vector<const OutlinedCase*>& references = cases.references[&group];
    for (const OutlinedCase& item : group.cases) {
      if (item.reported) cases.by_name[renaming(item.name)] = {&group, &item};
      if (item.reference_rank) references.push_back(&item);
    }
  }
  return cases;
}

// Otherwise the winner would be `added`, and pass the gate however slow it is.
void RequireWinners(const Side& baseline, const Plan& plan) {
  std::set<std::array<std::string, 3>> lacking;
  for (const OutlinedGroup& group : baseline.outline()) {
    for (const OutlinedCase& item : group.cases) {
      if (item.lacks_winner)
        lacking.insert({group.kernel->name, item.variant->name, PointName(group.shape)});
    }
  }
  for (const Group& group : plan.groups) {
    for (const Case& item : group.cases) {
      const v1::CaseResult& names = item.result;
      if (item.reported && !item.Is<NotRun>() &&
          lacking.contains({names.kernel(), names.variant(), names.shape()})) {
        throw Invalid(
            "its axes or its `where` exclude the winner {}, so that cannot be compared. Compare "
            "this change without --tuned.",
            names.name());
      }
    }
  }
}

void AddBaseline(Side& baseline, const BaselineCases& cases, Group& group) {
  // Each with the name and the position of its twin; a reference may have none. A group's cases lie
  // in one vector, so they are sorted in their own order.
  std::map<const OutlinedGroup*, std::map<const OutlinedCase*, v1::CaseResult>> due;
  // There are several groups where a kernel's axis has become a variant's.
  std::vector<const OutlinedGroup*> sources;
  for (const Case& item : group.cases) {
    const auto twin = cases.by_name.find(item.result.name());
    if (!item.reported || twin == cases.by_name.end()) continue;
    if (!due.contains(twin->second.first)) sources.push_back(twin->second.first);
    due[twin->second.first][twin->second.second] = item.result;
  }
  const bool gives_speedups = std::ranges::any_of(group.cases, &Case::gives_speedups);
  for (const OutlinedGroup* outlined : sources) {
    // A side has one reference, which knows nothing of the outputs at another shape.
    const bool checked = outlined == sources[0];
    for (const OutlinedCase* reference : cases.references.at(outlined)) {
      if (checked) due[outlined].try_emplace(reference);
    }
    for (const auto& [item, twin] : due[outlined]) {
      Case& made = baseline.Add(*outlined, *item, group);
      made.reported = !twin.name().empty();
      made.gives_speedups = gives_speedups && !made.reported;
      if (!checked) {
        made.reference_rank.reset();
        made.compared.clear();
        made.leaf_tolerance.reset();
        if (made.program.has_python()) made.program.mutable_python()->clear_check();
      }
      if (!made.reported) continue;
      made.result.set_name(twin.name());
      made.result.set_position(twin.position());
    }
  }
}

// The shard that has the first case which both sides can run; 0 if there is no such case.
std::uint32_t FirstShardWithPair(Side& current, Side& baseline, const BaselineCases& cases,
                                 const v1::Selection& selection) {
  for (const OutlinedGroup& group : Thin(current.outline(), selection)) {
    for (const OutlinedCase& item : group.cases) {
      if (!item.reported || !cases.by_name.contains(item.name)) continue;
      Group pair;
      current.Add(group, item, pair);
      AddBaseline(baseline, cases, pair);
      const auto is_skipped = [](const Case& side) { return side.reported && side.Is<NotRun>(); };
      if (std::ranges::none_of(pair.cases, is_skipped)) return group.shard;
    }
  }
  return 0;
}

template <typename Action>
void InBaseline(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    throw Error(error.code(), "In the baseline: {}", error.what());
  }
}

}  // namespace

Plan MakePlan(const v1::Sources& sources, const ContentReader& read, const v1::Selection& selection,
              const Target& target) {
  Side current(v1::SIDE_CURRENT, sources, read, selection, target);
  Plan plan = PlanOf(current, selection, target);
  Borrowed borrowed(sources, nullptr, read);
  for (Group& group : plan.groups) borrowed.SkipNewCases(v1::SIDE_CURRENT, group);
  if (target.goal == v1::GOAL_DISASSEMBLE) KeepOneCase(plan);
  return plan;
}

Plan MakePairedPlan(const v1::Sources& sources, const v1::Sources& baseline_sources,
                    const Aliases& aliases, const ContentReader& read,
                    const v1::Selection& selection, const Target& target) {
  Target paired = target;
  FindStaleLibraries(sources, baseline_sources, paired.pythons.stale);
  Side current(v1::SIDE_CURRENT, sources, read, selection, paired);
  Plan plan = PlanOf(current, selection, paired);
  InBaseline([&] {
    // The baseline is not thinned: its own evenly spaced shapes could be other ones.
    Side baseline(v1::SIDE_BASELINE, baseline_sources, read, selection, paired);
    RequireWinners(baseline, plan);
    baseline.AdoptBuildsOf(current);
    const std::set<std::string> names = current.Names();
    BaselineCases cases = CasesOf(baseline, aliases.Between(baseline.Names(), names));
    for (Group& group : plan.groups) AddBaseline(baseline, cases, group);

    if (selection.shard().count() > 1) {
      const std::uint32_t first = FirstShardWithPair(current, baseline, cases, selection);
      plan.shards_overlap = first != 0 && first != selection.shard().index();
    }
    if (selection.shard().index() > 1) return;
    for (const std::string& name : names) cases.by_name.erase(name);
    for (const auto& [name, item] : cases.by_name) plan.removed.emplace_back().set_name(name);
  });
  Borrowed borrowed(sources, nullptr, read);
  Borrowed baselines_borrowed(baseline_sources, &sources, read);
  for (Group& group : plan.groups) {
    borrowed.SkipNewCases(v1::SIDE_CURRENT, group);
    baselines_borrowed.SkipNewCases(v1::SIDE_BASELINE, group);
    LimitInterpreters(group);
  }
  if (target.goal == v1::GOAL_DISASSEMBLE) KeepOneCase(plan);
  return plan;
}

}  // namespace gpubench::suite
