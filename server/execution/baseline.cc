#include "server/execution/baseline.h"

#include <algorithm>

#include "proto/common/text.h"
#include "server/records/refs.h"
#include "server/records/request_checks.h"
#include "server/suite/borrowed.h"

namespace gpubench::execution {
namespace {

void TakeStoredBaseline(storage::Database& db, const access::Caller& caller, const v1::Run& current,
                        v1::RunSpec& spec, v1::Baseline& baseline) {
  v1::Against& against = *spec.mutable_against();
  records::ResolvedBaseline found;
  try {
    found = records::ResolveBaseline(db, caller, against.ref(), current, spec.git());
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound || !against.allow_missing()) throw;
    baseline.add_notices(records::NoBaseline(error));
    return;
  }
  baseline.set_run_id(found.run.id());
  *baseline.mutable_git() = found.run.git();
  if (!found.notice.empty()) baseline.add_notices(found.notice);
  *against.mutable_sources() = storage::SpecOf(db, found.run.id()).sources();
  if (!against.sources().suites().empty()) return;
  records::RequireComparable(found.run, current, /*force=*/false);
  baseline.add_notices(
      fmt::format("Run {} has no sources to build again, so this compares with its stored results.",
                  found.run.id()));
}

}  // namespace

std::int64_t Repeat(storage::Database& db, const access::Caller& caller, v1::RunSpec& spec) {
  const v1::Run run = records::ResolveRun(db, caller, spec.repeat());
  v1::RunSpec repeated = storage::SpecOf(db, run.id());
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
  // Or someone else's baseline could read them.
  if (run.owner() != caller.name() && !repeated.environment().empty()) {
    throw Error(Code::kPermissionDenied,
                "Run {} has variables from --env, so only {} may measure it again.", run.id(),
                run.owner());
  }
  repeated.clear_attachment();
  repeated.clear_toolkit();
  if (spec.has_toolkit()) *repeated.mutable_toolkit() = spec.toolkit();
  repeated.clear_against();
  if (spec.has_against()) *repeated.mutable_against() = spec.against();
  spec = std::move(repeated);
  return run.repeat_of() != 0 ? run.repeat_of() : run.id();
}

v1::Baseline TakeBaseline(storage::Database& db, const access::Caller& caller,
                          const v1::Run& current, v1::RunSpec& spec) {
  const v1::Against& against = spec.against();
  records::CheckLength("baseline's name", against.ref());
  records::CheckLength("changed source's path", against.changed_native_source());
  v1::Baseline baseline;
  baseline.set_ref(against.ref());
  *baseline.mutable_git() = records::CheckedGit(against.git());
  if (!against.has_sources()) {
    TakeStoredBaseline(db, caller, current, spec, baseline);
  } else if (against.sources().suites().empty()) {
    baseline.add_notices(
        fmt::format("{} does not have this suite, so every case is added.", against.ref()));
  }
  baseline.set_paired(!against.sources().suites().empty());
  baseline.set_lacks_suite(suite::HasTodaysSuite(against.sources()));
  if (baseline.lacks_suite()) {
    const auto& borrowed = against.sources().borrowed();
    baseline.add_notices(fmt::format(
        "Today's {} on the sources of {}. A case whose source is new, or that does not build "
        "there, is added.",
        borrowed.size() == 1
            ? "suite serves"
            : Abridge(Join({borrowed.begin(), borrowed.end()}, ", "), 300) + " serve",
        against.ref()));
  }
  return baseline;
}

void DescribePairing(const v1::RunSpec& spec, const suite::Plan& plan, v1::Baseline& baseline) {
  baseline.set_shards_overlap(plan.shards_overlap);
  const auto reads_outside = [](const Group& group) {
    return std::ranges::any_of(group.cases, [](const Case& item) {
      const auto* compiled = std::get_if<CompiledKind>(&item.kind);
      return item.side == v1::SIDE_BASELINE && compiled != nullptr && !compiled->build->cacheable;
    });
  };
  const auto is_same = [](const v1::File& one, const v1::File& other) {
    return one.path() == other.path() && one.digest() == other.digest();
  };
  if (std::ranges::any_of(plan.groups, reads_outside)) {
    baseline.add_notices(
        "The baseline names files outside the suite, and gets them as they are today. A change in "
        "those cannot show: put them under `root`.");
  } else if (std::ranges::equal(spec.against().sources().files(), spec.sources().files(),
                                is_same)) {
    baseline.add_notices("The baseline has the very same files, so any difference is noise.");
  }
}

}  // namespace gpubench::execution
