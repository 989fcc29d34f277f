#include "server/execution/prepare.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <set>

#include "proto/common/error.h"
#include "server/execution/placement.h"
#include "server/execution/toolkits.h"
#include "server/ingest/upload.h"
#include "server/records/refs.h"
#include "server/records/request_checks.h"
#include "server/suite/suite.h"
#include "storage/names.h"
#include "storage/results.h"

namespace gpubench::runs {
namespace {

using google::protobuf::util::TimeUtil;

// Replaces `spec` by that of the run that it repeats, and returns the id of the first such run.
std::int64_t Repeat(Context& context, const Caller& caller, v1::RunSpec& spec) {
  const v1::Run run = ResolveRun(context.db, caller, spec.repeat());
  v1::RunSpec repeated = storage::SpecOf(context.db, run.id());
  if (repeated.sources().suites().empty()) {
    throw Error(Code::kFailedPrecondition, "Run {} has no sources, so it cannot be measured again.",
                run.id());
  }
  const v1::RunConfig& own = spec.config();
  v1::RunConfig& config = *repeated.mutable_config();
  if (!own.device().empty()) config.set_device(own.device());
  if (own.has_max_seconds()) config.set_max_seconds(own.max_seconds());
  if (own.has_precision()) config.set_precision(own.precision());
  config.clear_threshold();
  if (own.has_threshold()) config.set_threshold(own.threshold());
  *repeated.mutable_python() = spec.python();
  repeated.clear_toolkit();
  if (spec.has_toolkit()) *repeated.mutable_toolkit() = spec.toolkit();
  repeated.clear_against();
  if (spec.has_against()) *repeated.mutable_against() = spec.against();
  spec = std::move(repeated);
  return run.repeat_of() != 0 ? run.repeat_of() : run.id();
}

void TakeStoredBaseline(Context& context, const Caller& caller, const v1::Run& current,
                        v1::RunSpec& spec, v1::Baseline& baseline) {
  v1::Against& against = *spec.mutable_against();
  ResolvedBaseline found;
  try {
    found = ResolveBaseline(context.db, caller, against.ref(), current, spec.git());
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound || !against.allow_missing()) throw;
    baseline.add_notices(NoBaseline(error));
    return;
  }
  baseline.set_run_id(found.run.id());
  *baseline.mutable_git() = found.run.git();
  if (!found.notice.empty()) baseline.add_notices(found.notice);
  *against.mutable_sources() = storage::SpecOf(context.db, found.run.id()).sources();
  if (!against.sources().suites().empty()) return;
  baseline.add_notices(
      fmt::format("Run {} has no sources to build again, so this compares with its stored results.",
                  found.run.id()));
}

// Leaves the baseline's sources, if it has any, in `spec`.
v1::Baseline TakeBaseline(Context& context, const Caller& caller, const v1::Run& current,
                          v1::RunSpec& spec) {
  const v1::Against& against = spec.against();
  CheckLength("baseline's name", against.ref());
  v1::Baseline baseline;
  baseline.set_ref(against.ref());
  *baseline.mutable_git() = CheckedGit(against.git());
  if (!against.has_sources()) {
    TakeStoredBaseline(context, caller, current, spec, baseline);
  } else if (against.sources().suites().empty()) {
    baseline.add_notices(
        fmt::format("{} does not have this suite, so every case is added.", against.ref()));
  }
  if (!against.sources().suites().empty()) CheckedSources(context, against.sources());
  baseline.set_paired(!against.sources().suites().empty());
  return baseline;
}

void DescribePairing(const v1::RunSpec& spec, const suite::Plan& plan, v1::Baseline& baseline) {
  baseline.set_shards_overlap(plan.shards_overlap);
  const auto reads_outside = [](const Group& group) {
    return std::ranges::any_of(group.cases, [](const Case& item) {
      return item.side == v1::SIDE_BASELINE && item.build && !item.build->cacheable;
    });
  };
  if (std::ranges::any_of(plan.groups, reads_outside)) {
    baseline.add_notices(
        "The baseline names files outside the suite, and gets them as they are today. A change in "
        "those cannot show: put them under `root`.");
  } else if (spec.against().sources().SerializeAsString() == spec.sources().SerializeAsString()) {
    baseline.add_notices("The baseline has the very same files, so any difference is noise.");
  }
}

void AddNotices(const Group& group, v1::Run& run) {
  for (const Case& item : group.cases) {
    if (!item.interpreter || item.interpreter->notice.empty()) continue;
    if (std::ranges::count(run.notices(), item.interpreter->notice) == 0)
      run.add_notices(item.interpreter->notice);
  }
}

suite::Plan PlanOf(Context& context, const v1::Run& run, const v1::RunSpec& spec,
                   const Placement& placement) {
  v1::CallersPython callers = context.is_private ? spec.python() : v1::CallersPython();
  if (!run.baseline().paired()) callers.clear_checkout();
  const suite::Target target{.device = placement.device,
                             .size = placement.config.size(),
                             .mode = placement.config.mode(),
                             .goal = placement.config.goal(),
                             .sanitizer = placement.config.sanitizer(),
                             .today = TimeUtil::ToString(run.created()).substr(0, 10),
                             .pythons = {context.environments, callers}};
  if (!run.baseline().paired())
    return suite::MakePlan(spec.sources(), context.read_file, spec.selection(), target);
  return suite::MakePairedPlan(spec.sources(), spec.against().sources(),
                               Aliases(storage::FindAliases(context.db, run.project())),
                               context.read_file, spec.selection(), target);
}

std::string ProjectOf(Context& context, const Caller& caller, const v1::RunSpec& spec) {
  std::string project = suite::ParseSuite(spec.sources(), context.read_file).project;
  if (project.empty()) project = spec.project();
  CheckLength("project's name", project);
  return caller.Within(project).value_or("default");
}

// A run of which no case could be built is refused at once. Python cases and commands need no
// toolkit.
void RequireCompiler(Context& context, const suite::Plan& plan, const v1::Device& device,
                     const wire::ToolkitSearch& search) {
  if (pool::IsCpu(device)) return;
  for (const Group& group : plan.groups) {
    const auto needs_none = [](const Case& c) {
      return c.reported && (c.interpreter || c.own_program);
    };
    if (std::ranges::any_of(group.cases, needs_none)) return;
  }
  const std::string why = context.builds.FindCompilers(search, {}).no_cuda_compiler();
  if (!why.empty()) throw Invalid("Nothing can be built for {}. {}", device.model(), why);
}

}  // namespace

Prepared Prepare(Context& context, const Caller& caller, v1::RunSpec spec) {
  const std::int64_t repeated_id = spec.has_repeat() ? Repeat(context, caller, spec) : 0;
  if (spec.sources().suites().empty()) spec.set_project("builtin");
  *spec.mutable_sources() = CheckedSources(context, spec.sources());
  const Placement placement = Place(spec.config(), context.pool);
  const bool is_on_cpu = pool::IsCpu(placement.device);
  const bool has_fallen_back = placement.device.id() == "cpu" && spec.config().device().empty();
  *spec.mutable_config() = placement.config;

  v1::Run run;
  run.set_state(v1::RUN_STATE_QUEUED);
  run.set_project(ProjectOf(context, caller, spec));
  run.set_owner(caller.name());
  run.set_repeat_of(repeated_id);
  *run.mutable_config() = placement.config;
  run.set_device_model(placement.device.model());
  *run.mutable_git() = CheckedGit(spec.git());
  *run.mutable_labels() = CheckedLabels(spec.labels());
  *run.mutable_created() = TimeUtil::GetCurrentTime();
  if (has_fallen_back && !context.pool.description().notices().empty())
    run.add_notices("There is no GPU to run on. " + context.pool.description().notices(0));
  if (is_on_cpu && placement.config.goal() == v1::GOAL_MEASURE) {
    run.add_notices("These are CPU times, from the cpu device. They predict nothing about a GPU.");
  }
  if (spec.has_against()) *run.mutable_baseline() = TakeBaseline(context, caller, run, spec);

  suite::Plan plan = PlanOf(context, run, spec, placement);
  const wire::ToolkitSearch search = SearchFor(context, spec, placement.device);
  RequireCompiler(context, plan, placement.device, search);
  if (run.baseline().paired()) DescribePairing(spec, plan, *run.mutable_baseline());
  std::uint32_t total = 0;
  for (const Group& group : plan.groups) {
    AddNotices(group, run);
    total += std::ranges::count_if(
        group.cases, [](const Case& c) { return c.reported && c.side == v1::SIDE_CURRENT; });
  }
  run.mutable_progress()->set_total(total);
  if (total == 0) run.add_notices("This shard has no cases.");
  return {std::move(run), std::move(spec), std::move(plan), placement.device_ids, search, total};
}

Prepared PrepareRest(Context& context, const v1::Run& run) {
  v1::RunSpec spec = storage::SpecOf(context.db, run.id());
  const Placement placement = Place(spec.config(), context.pool);
  if (placement.device.model() != run.device_model()) {
    throw Invalid("The run began on {}, and {} is now {}. Submit it again.", run.device_model(),
                  run.config().device(), placement.device.model());
  }
  suite::Plan plan = PlanOf(context, run, spec, placement);
  // A group is stored whole. A command's cases do not have the names of the plan.
  std::set<std::pair<std::string, std::string>> stored;
  std::uint32_t free_position = run.progress().total();
  for (const v1::Side side : {v1::SIDE_CURRENT, v1::SIDE_BASELINE}) {
    for (const v1::CaseResult& result :
         storage::FindResults(context.db, {.run_id = run.id(), .side = side}).results) {
      if (side == v1::SIDE_CURRENT) stored.emplace(result.kernel(), result.shape());
      free_position = std::max(free_position, result.position() + 1);
    }
  }
  std::erase_if(plan.groups, [&](const Group& group) {
    return stored.contains({group.cases[0].result.kernel(), group.cases[0].result.shape()});
  });
  const wire::ToolkitSearch search = SearchFor(context, spec, placement.device);
  return {run, std::move(spec), std::move(plan), placement.device_ids, search, free_position};
}

}  // namespace gpubench::runs
