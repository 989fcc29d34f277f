#include "server/suite/tunable.h"

#include <algorithm>

#include "proto/common/searches.h"
#include "proto/common/text.h"
#include "server/suite/case_maker.h"
#include "server/suite/space.h"

namespace gpubench::suite {

struct Tunable::Context {
  Context(v1::Sources sources, ContentReader read, Target target, std::string metric)
      : sources(std::move(sources)),
        read(std::move(read)),
        target(std::move(target)),
        metric(std::move(metric)) {}

  const v1::Sources sources;
  const ContentReader read;
  const Target target;
  const std::string metric;
  const Suite suite = ParseSuite(sources, read);
  FileSet files{sources, read};
};

namespace {

constexpr std::size_t kMaxSearches = 200;

// With only its name, unit and direction.
v1::Metric GoalOf(const KernelSpec& kernel, const std::string& name) {
  v1::Metric time;
  time.set_name("time");
  time.set_unit("s");
  time.set_better(v1::BETTER_LOWER);
  if (name == time.name()) return time;
  std::vector<std::string> names = {time.name()};
  for (const SignalSpec& signal : kernel.signals) {
    if (signal.metric.name() == name && signal.metric.better() == v1::BETTER_NONE)
      throw PlacedError(signal.value.place,
                        R"(it has no direction to tune in. Give it better = "lower" or "higher".)");
    if (signal.metric.name() == name) return signal.metric;
    names.push_back(signal.metric.name());
  }
  throw Invalid("{}",
                UnknownName("metric", name, "metrics to tune " + kernel.name + " for", names));
}

const SelectedVariant& SelectedOf(const std::vector<SelectedKernel>& kernels,
                                  const OutlinedGroup& group, const OutlinedCase& item) {
  const SelectedKernel& kernel = *std::ranges::find(kernels, group.kernel, &SelectedKernel::spec);
  return *std::ranges::find(kernel.variants, item.variant, &SelectedVariant::spec);
}

// Empty if it can be tuned. Throws the Error of a suite that is wrong at its first tuning.
std::string WhyNotTuned(Tunable::Context& context, const OutlinedGroup& group,
                        const OutlinedCase& item) {
  if (item.variant->command) return "A command has cases of its own.";
  if (!item.variant->timed && context.metric == "time") return "It is not timed.";
  const auto make = [&](const OutlinedCase& one) {
    std::vector<wire::Buffer> buffers;
    return CaseMaker(v1::SIDE_CURRENT, context.target, context.files)
        .Make(*group.kernel, *one.variant, group.shape, one.tuning, buffers);
  };
  const Case first = make(item);
  const auto can_check = [&](const OutlinedCase& one) {
    return one.reference_rank && !make(one).Is<NotRun>();
  };
  if (!first.Is<NotRun>() && !group.kernel->references.empty() &&
      std::ranges::none_of(group.cases, can_check))
    return "Where its reference does not run, a wrong tuning could win.";
  return first.result.unlaunchable() ? "" : first.result.message();
}

void NoteLostWinner(const Tunable& tunable, const v1::Selection& selection, Plan& plan) {
  const v1::Search search = tunable.Describe();
  for (const v1::ChosenTuning& last : selection.winners()) {
    if (!IsOf(search, last) || tunable.space().Find(last.tuning())) continue;
    plan.notices.push_back(fmt::format(
        "The last winner of {}, {}, is not among these tunings. The new one takes its place "
        "without being compared with it.",
        SearchName(search), last.tuning()));
  }
}

}  // namespace

Tunable::Tunable(std::shared_ptr<Context> context, OutlinedGroup group,
                 const SelectedVariant& variant)
    : context_(std::move(context)),
      group_(std::move(group)),
      variant_(*variant.spec),
      space_(*group_.kernel, variant, group_.shape, context_->target.device) {}

v1::Search Tunable::Describe() const {
  const v1::Metric goal = GoalOf(*group_.kernel, context_->metric);
  v1::Search search;
  search.set_kernel(group_.kernel->name);
  search.set_variant(variant_.name);
  search.set_shape(PointName(group_.shape));
  search.set_metric(goal.name());
  search.set_unit(goal.unit());
  search.set_better(goal.better());
  search.set_points(space_.numbers().size);
  return search;
}

bool Tunable::HasBuilds() const {
  const auto varies = [](const Template& text) { return !text.expressions.empty(); };
  return !variant_.python &&
         (std::ranges::any_of(variant_.launches, varies, &LaunchSpec::entry) ||
          std::ranges::any_of(variant_.defines,
                              [&](const auto& define) { return varies(define.second); }) ||
          std::ranges::any_of(variant_.options, varies) ||
          std::ranges::any_of(variant_.sources, varies));
}

Group Tunable::GroupOf(std::span<const search::Point> points) const {
  const KernelSpec& kernel = *group_.kernel;
  CaseMaker maker(v1::SIDE_CURRENT, context_->target, context_->files);
  Group group{.name = GroupName(kernel, group_.shape)};
  for (const search::Point& point : points) {
    const Point tuning = space_.TuningAt(point);
    try {
      group.cases.push_back(maker.Make(kernel, variant_, group_.shape, tuning, group.buffers));
    } catch (const Error& error) {
      if (error.code() != Code::kInvalidArgument) throw;
      v1::CaseResult& failed = group.cases.emplace_back().result =
          NamesOf(kernel, variant_, group_.shape, tuning);
      failed.set_status(v1::CASE_STATUS_COMPILE_ERROR);
      failed.set_message(error.what());
    }
  }
  for (const OutlinedCase& item : group_.cases) {
    if (!item.reference_rank) continue;
    Case& reference = group.cases.emplace_back(
        maker.Make(kernel, *item.variant, group_.shape, item.tuning, group.buffers));
    reference.reported = false;
    reference.reference_rank = item.reference_rank;
  }
  return group;
}

v1::Winner Tunable::AsWinner(const search::Point& point) const {
  const Point tuning = space_.TuningAt(point);
  v1::Winner winner;
  winner.set_case_name(CaseName(*group_.kernel, variant_, Join(group_.shape, tuning)));
  winner.set_tuning(PointName(tuning));
  for (const auto& [name, value] : tuning) {
    google::protobuf::Value& typed = (*winner.mutable_values())[name];
    typed.set_string_value(value.text);
    if (const double* number = std::get_if<double>(&value.value)) typed.set_number_value(*number);
    if (value.text == "true" || value.text == "false") typed.set_bool_value(value.text == "true");
  }
  const Scope scope(*group_.kernel, context_->target.device, Join(group_.shape, tuning));
  for (const auto& [name, value] : variant_.defines)
    (*winner.mutable_defines())[name] = scope.CppText(value);
  return winner;
}

Plan MakeTuningPlan(const v1::Sources& sources, const ContentReader& read,
                    const v1::Selection& selection, const Target& target,
                    const std::string& metric) {
  if (selection.max_tunings() > 0 || selection.tuned() || !selection.cases().empty())
    throw Invalid("A search chooses its own tunings. Limit it with --trials or --axis.");
  const auto context = std::make_shared<Tunable::Context>(sources, read, target, metric);
  const std::vector<SelectedKernel> kernels =
      Select(context->suite, selection, target.size, Unmatched::kIsAnError);
  Plan plan;
  std::string refusal =
      "Give a variant `axes`, of which `where` leaves a tuning that can be launched.";
  for (const OutlinedGroup& group : Thin(Outline(kernels, selection, target), selection)) {
    for (const OutlinedCase& item : group.cases) {
      const SelectedVariant& variant = SelectedOf(kernels, group, item);
      if (!IsInShard(group, selection) || !item.reported || CountPoints(variant.tunings) == 1)
        continue;
      if (const std::string why = WhyNotTuned(*context, group, item); !why.empty()) {
        refusal = fmt::format("{}/{} is left out: {}", group.kernel->name, item.variant->name, why);
        if (std::ranges::count(plan.notices, refusal) == 0) plan.notices.push_back(refusal);
        continue;
      }
      plan.tunables.push_back(std::make_shared<const Tunable>(context, group, variant));
      NoteLostWinner(*plan.tunables.back(), selection, plan);
      if (plan.tunables.size() > kMaxSearches) {
        throw Invalid(
            "This would be more than {} searches, one for each variant and shape. Narrow it "
            "with --variant, --axis or --max-shapes.",
            kMaxSearches);
      }
    }
  }
  if (plan.tunables.empty()) throw Invalid("The selection has nothing to tune. {}", refusal);
  return plan;
}

}  // namespace gpubench::suite
