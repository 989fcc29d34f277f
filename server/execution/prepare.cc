#include "server/execution/prepare.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <set>

#include "proto/common/error.h"
#include "proto/common/words.h"
#include "server/execution/attachment.h"
#include "server/execution/baseline.h"
#include "server/execution/passed_variables.h"
#include "server/execution/toolkits.h"
#include "server/execution/tuner.h"
#include "server/execution/winners.h"
#include "server/records/request_checks.h"
#include "server/suite/selection.h"
#include "server/suite/suite.h"
#include "server/suite/tunable.h"
#include "storage/names.h"
#include "storage/results.h"
#include "storage/runs.h"

namespace gpubench::execution {
namespace {

using google::protobuf::util::TimeUtil;

void AddNotices(const Group& group, v1::Run& run) {
  for (const Case& item : group.cases) {
    if (!item.notice.empty() && std::ranges::count(run.notices(), item.notice) == 0)
      run.add_notices(item.notice);
  }
}

// A run of which no case could be built is refused at once. Only the compiled kind needs a toolkit.
void RequireCompiler(pool::Host& host, const suite::Plan& plan, const v1::Device& device,
                     const wire::ToolkitSearch& search) {
  if (!TraitsOf(device).uses_cuda_toolkit || !plan.tunables.empty()) return;
  const auto runs_without = [](const Case& item) {
    return item.reported && !item.Is<NotRun>() && !item.Is<CompiledKind>();
  };
  for (const Group& group : plan.groups) {
    if (std::ranges::any_of(group.cases, runs_without)) return;
  }
  const std::string why = host.FindCompilers(search, {}).no_cuda_compiler();
  if (!why.empty()) throw Invalid("Nothing can be built for {}. {}", device.model(), why);
}

}  // namespace

suite::Target Preparer::PythonTargetOf(const v1::RunSpec& spec) const {
  return {.pythons = {environments_.interpreters,
                      environments_.takes_callers_tools ? spec.python() : v1::CallersPython()},
          .environment = PassedVariables(spec)};
}

void Preparer::DescribeBaseline(v1::Run& run, v1::RunSpec& spec) const {
  v1::Sources& sources = *spec.mutable_against()->mutable_sources();
  sources_.Checked(sources);
  try {
    python_suites_.Describe(sources, v1::SIDE_BASELINE, PythonTargetOf(spec), run.owner(),
                            run.project());
  } catch (const Error& error) {
    if (!run.baseline().lacks_suite() || error.code() != Code::kInvalidArgument)
      throw Error(error.code(), "In the baseline: {}", error.what());
    sources.Clear();
    run.mutable_baseline()->set_paired(false);
    run.mutable_baseline()->add_notices(fmt::format(
        "The suite cannot be imported there, so every case is added: {}", error.what()));
  }
}

suite::Plan Preparer::PlanOf(const v1::Run& run, const v1::RunSpec& spec,
                             const Placement& placement) const {
  suite::Target target = PythonTargetOf(spec);
  if (!run.baseline().paired()) target.pythons.callers.clear_checkout();
  target.device = placement.device;
  target.size = placement.config.size();
  target.mode = placement.config.mode();
  target.goal = placement.config.goal();
  target.sanitizer = placement.config.sanitizer();
  target.timer = placement.config.timer();
  target.today = TimeUtil::ToString(run.created()).substr(0, 10);
  target.attachment = spec.attachment();
  target.is_nominal = !placement.config.arch().empty();
  if (target.goal == v1::GOAL_TUNE) {
    return suite::MakeTuningPlan(spec.sources(), sources_.reader(), spec.selection(), target,
                                 placement.config.tune().metric());
  }
  if (!run.baseline().paired())
    return suite::MakePlan(spec.sources(), sources_.reader(), spec.selection(), target);
  target.pythons.stale.set_changed_source(spec.against().changed_native_source());
  return suite::MakePairedPlan(spec.sources(), spec.against().sources(),
                               Aliases(storage::FindAliases(db_, run.project())), sources_.reader(),
                               spec.selection(), target);
}

wire::ToolkitSearch Preparer::SearchFor(const v1::RunSpec& spec, const v1::Device& device) const {
  // An empty search spares the time that asking Python takes.
  if (!TraitsOf(device).uses_cuda_toolkit) return {};
  wire::ToolkitSearch search =
      SearchForGpus(pool_, environments_, spec.has_toolkit() ? &spec.toolkit() : nullptr);
  search.set_arch(device.arch());
  // What is built for --arch is never given to the driver.
  if (!spec.config().arch().empty()) search.clear_driver_cuda();
  return search;
}

Prepared Preparer::Prepare(const access::Caller& caller, v1::RunSpec spec) const {
  const std::int64_t repeated_id = spec.has_repeat() ? Repeat(db_, caller, spec) : 0;
  if (spec.sources().suites().empty()) spec.set_project("builtin");
  *spec.mutable_sources() = sources_.Checked(spec.sources());
  const Placement placement = Place(spec.config(), pool_);
  const bool has_fallen_back = placement.device.id() == "cpu" && spec.config().device().empty();
  *spec.mutable_config() = placement.config;

  python_suites_.Describe(*spec.mutable_sources(), v1::SIDE_CURRENT, PythonTargetOf(spec),
                          caller.name(), caller.Within(spec.project()).value_or("default"));
  std::string project = suite::ParseSuite(spec.sources(), sources_.reader()).project;
  if (project.empty()) project = spec.project();
  records::CheckLength("project's name", project);

  v1::Run run;
  run.set_state(v1::RUN_STATE_QUEUED);
  run.set_project(caller.Within(project).value_or("default"));
  run.set_owner(caller.name());
  run.set_repeat_of(repeated_id);
  *run.mutable_config() = placement.config;
  run.set_device_model(placement.device.model());
  *run.mutable_git() = records::CheckedGit(spec.git());
  *run.mutable_labels() = records::CheckedLabels(spec.labels());
  *run.mutable_created() = TimeUtil::GetCurrentTime();
  if (has_fallen_back && !pool_.description().notices().empty())
    run.add_notices("There is no GPU to run on. " + pool_.description().notices(0));
  const std::string notice(TraitsOf(placement.device).notice);
  if (!notice.empty() && IsTimed(placement.config.goal())) run.add_notices(notice);
  const bool tunes = placement.config.goal() == v1::GOAL_TUNE;
  if (tunes && (spec.has_against() || spec.has_attachment()))
    throw Invalid(
        "A search takes no baseline. To compare its winners, use `run --tuned --against`.");
  if (tunes || spec.selection().tuned()) AddWinners(db_, run, *spec.mutable_selection());
  if (spec.has_against()) *run.mutable_baseline() = TakeBaseline(db_, caller, run, spec);
  if (run.baseline().paired()) DescribeBaseline(run, spec);

  suite::Plan plan = PlanOf(run, spec, placement);
  const wire::ToolkitSearch search = SearchFor(spec, placement.device);
  if (plan.signals) records::CheckFailOn(spec.against().fail_on(), *plan.signals);
  RequireCompiler(pool_.host(), plan, placement.device, search);
  if (run.baseline().paired()) DescribePairing(spec, plan, *run.mutable_baseline());
  std::uint32_t total = 0;
  for (const Group& group : plan.groups) {
    AddNotices(group, run);
    total += std::ranges::count_if(
        group.cases, [](const Case& c) { return c.reported && c.side == v1::SIDE_CURRENT; });
  }
  for (const auto& tunable : plan.tunables)
    total += MostTrials(*run.add_searches() = tunable->Describe(), placement.config.tune());
  run.mutable_notices()->Add(plan.notices.begin(), plan.notices.end());
  run.mutable_progress()->set_total(total);
  NotePassedVariables(spec, plan, run);
  if (total == 0 && spec.selection().has_shard()) run.add_notices("This shard has no cases.");
  std::optional<pool::Attachment> attachment;
  if (spec.has_attachment()) {
    attachment =
        AttachmentOf(spec, plan, placement.device,
                     environments_.takes_callers_tools && !pool_.IsRented(placement.device.id()));
  }
  // Nothing could measure live objects again, so a later diff must take the stored results.
  if (spec.attachment().live()) spec.clear_sources();
  return {std::move(run), std::move(spec), std::move(plan), placement.device_ids,
          search,         total,           attachment};
}

Prepared Preparer::PrepareRest(const v1::Run& run) const {
  v1::RunSpec spec = storage::SpecOf(db_, run.id());
  if (spec.has_attachment())
    throw Invalid("The process that ran its cases has ended. Run it again.");
  const Placement placement = Place(spec.config(), pool_);
  if (placement.device.model() != run.device_model()) {
    throw Invalid("The run began on {}, and {} is now {}. Submit it again.", run.device_model(),
                  run.config().device(), placement.device.model());
  }
  suite::Plan plan = PlanOf(run, spec, placement);
  // A group is stored whole. A command's cases do not have the names of the plan.
  const auto key = [](const v1::CaseResult& result) {
    return std::array{result.kernel(), result.variant(), result.shape(), result.tuning()};
  };
  std::set<std::array<std::string, 4>> stored;
  std::vector<v1::CaseResult> trials;
  std::uint32_t free_position = run.progress().total();
  for (const v1::Side side : {v1::SIDE_CURRENT, v1::SIDE_BASELINE}) {
    for (const v1::CaseResult& result :
         storage::FindResults(db_, {.run_id = run.id(), .side = side}).results) {
      if (side == v1::SIDE_CURRENT) stored.insert(key(result));
      if (result.trial() > 0) trials.push_back(result);
      free_position = std::max(free_position, result.position() + 1);
    }
  }
  std::erase_if(plan.groups, [&](const Group& group) {
    return std::ranges::any_of(group.cases, [&](const Case& item) {
      return item.reported && item.side == v1::SIDE_CURRENT && stored.contains(key(item.result));
    });
  });
  const wire::ToolkitSearch search = SearchFor(spec, placement.device);
  return {run, std::move(spec),  std::move(plan), placement.device_ids, search, free_position,
          {},  std::move(trials)};
}

v1::ListKernelsResponse Preparer::ListKernels(const access::Caller& caller,
                                              const v1::ListKernelsRequest& request) const {
  // Files are named by their digests, and belong to no project.
  if (!request.sources().files().empty())
    caller.Require(v1::ROLE_RUN, "Listing a suite of your own");
  v1::Sources sources = sources_.Checked(request.sources());
  v1::RunSpec spec;
  *spec.mutable_python() = request.python();
  if (!request.sources().files().empty()) {
    python_suites_.Describe(sources, v1::SIDE_CURRENT, PythonTargetOf(spec), caller.name(),
                            caller.Within(request.project()).value_or("default"));
  }
  const suite::Suite parsed = suite::ParseSuite(sources, sources_.reader());
  v1::ListKernelsResponse response;
  for (v1::Kernel& kernel :
       suite::ListKernels(parsed, {request.kernels().begin(), request.kernels().end()})) {
    *response.add_kernels() = std::move(kernel);
  }
  return response;
}

v1::PlanRunResponse Preparer::PlanRun(const access::Caller& caller,
                                      const v1::PlanRunRequest& request) const {
  const Prepared prepared = Prepare(caller, request.spec());
  v1::PlanRunResponse response;
  *response.mutable_run() = prepared.run;
  for (const Group& group : prepared.plan.groups) {
    for (const Case& item : group.cases) {
      if (!item.reported || item.side != v1::SIDE_CURRENT) continue;
      v1::PlannedCase& planned = *response.add_cases();
      planned.set_name(item.result.name());
      planned.set_skip_reason(item.result.message());
    }
  }
  return response;
}

}  // namespace gpubench::execution
