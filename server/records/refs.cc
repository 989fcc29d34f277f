#include "server/records/refs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "proto/common/describe.h"
#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/records/request_checks.h"
#include "storage/names.h"
#include "storage/results.h"

namespace gpubench::records {
namespace {

using storage::RunFilter;

// How far back on a branch an ancestor's run is looked for.
constexpr int kBranchRuns = 5000;

// " in project P on M": where a run was looked for.
std::string Within(const RunFilter& filter) {
  std::string text;
  if (filter.project) text += fmt::format(" in the project {}", *filter.project);
  if (filter.device_model) text += fmt::format(" on {}", *filter.device_model);
  if (filter.mode) text += fmt::format(" in {} mode", Word(*filter.mode));
  if (const std::string timer = DescribeTimer(filter.timer.value_or(v1::TIMER_DEVICE));
      !timer.empty())
    text += " by the " + timer;
  return text;
}

v1::Run Newest(storage::Database& db, const RunFilter& filter, const std::string& what,
               std::string_view advice) {
  std::vector<v1::Run> runs = storage::FindRuns(db, filter, 1);
  if (runs.empty())
    throw Error(Code::kNotFound, "There is no {}{}. {}", what, Within(filter), advice);
  return std::move(runs[0]);
}

v1::Run Latest(storage::Database& db, const access::Caller& caller, RunFilter filter) {
  // A private daemon's pages do not know their reader's name.
  filter.owner = IfSet(caller.name());
  filter.by_id = true;
  return Newest(db, filter, "run of yours", "Make one with `gpubench run` or `post`.");
}

v1::Run Before(storage::Database& db, const access::Caller& caller, const v1::Run& run) {
  RunFilter filter = FinishedLike(run);
  filter.owner = caller.name();
  // Or `diff previous` after a remeasurement would compare the new code with itself.
  filter.before_id = run.repeat_of() != 0 ? run.repeat_of() : run.id();
  return Newest(db, filter, fmt::format("finished run of yours before run {}", *filter.before_id),
                "Run it again, or compare with a commit: `gpubench run --against git:HEAD`.");
}

v1::Run OfCommit(storage::Database& db, const std::string& digits, RunFilter filter) {
  if (digits.size() < 4 || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw Invalid(
        R"("commit:" takes four or more hex digits. For any other revision, write git:REV.)");
  }
  filter.commit_prefix = digits;
  const v1::Run newest = Newest(db, filter, "finished run of a clean checkout of commit " + digits,
                                fmt::format("For a suite, git:{} needs no earlier run.", digits));
  for (const v1::Run& run : storage::FindRuns(db, filter, kBranchRuns)) {
    if (run.git().commit() == newest.git().commit()) continue;
    throw Invalid("commit:{} fits both {} and {}. Give more digits.", digits, newest.git().commit(),
                  run.git().commit());
  }
  return newest;
}

v1::Run Pinned(storage::Database& db, const std::string& name, const RunFilter& filter) {
  std::vector<std::string> names;
  std::vector<std::int64_t> ids;
  for (const v1::Pin& pin : storage::FindPins(db, filter.project)) {
    if (filter.device_model && pin.device_model() != *filter.device_model) continue;
    names.push_back(pin.name());
    if (pin.name() == name) ids.push_back(pin.run_id());
  }
  if (ids.size() > 1) {
    throw Invalid(
        "{} is pinned for several projects or devices, to the runs {}. Give one by its id.", name,
        fmt::join(ids, ", "));
  }
  if (ids.empty()) {
    throw Error(Code::kNotFound,
                "{} A run is also named by its id, latest, previous, commit:SHA or branch:NAME.",
                UnknownName("baseline", name,
                            "pinned names" + Within({.project = filter.project,
                                                     .device_model = filter.device_model}),
                            names));
  }
  return storage::FindRun(db, ids[0]).value();
}

// Every form whose meaning does not depend on a current run.
v1::Run Named(storage::Database& db, const access::Caller& caller, const std::string& ref,
              RunFilter filter) {
  std::int64_t id = 0;
  if (const char* end = ref.data() + ref.size(); std::from_chars(ref.data(), end, id).ptr == end) {
    const std::optional<v1::Run> run = storage::FindRun(db, id);
    if (!run) {
      throw Error(Code::kNotFound, "There is no run {}. `gpubench runs` lists them.",
                  Abridge(ref, 200));
    }
    caller.RequireRun(*run);
    return *run;
  }
  filter.state = v1::RUN_STATE_FINISHED;
  filter.repeats = false;
  const std::string operand = Abridge(ref.substr(ref.find(':') + 1), 300);
  if (ref.starts_with("commit:")) return OfCommit(db, Lower(operand), filter);
  if (ref.starts_with("branch:") && !operand.empty()) {
    filter.branch = operand;
    return Newest(db, filter, "finished run of a clean checkout of the branch " + operand,
                  fmt::format("For a suite, merge-base:{} needs no earlier run.", operand));
  }
  if (IsPinName(ref)) return Pinned(db, ref, filter);
  throw Invalid(
      R"("{}" names no stored run. Give an id, latest, previous, a pinned name, commit:SHA or branch:NAME.)",
      Abridge(ref, 200));
}

ResolvedBaseline NearestOnBranch(storage::Database& db, const v1::Run& newest, RunFilter filter,
                                 const v1::GitContext& git) {
  const std::string& branch = newest.git().branch();
  filter.branch = branch;
  std::map<std::string, v1::Run> by_commit;
  const std::vector<v1::Run> runs = storage::FindRuns(db, filter, kBranchRuns);
  for (const v1::Run& run : runs) by_commit.emplace(run.git().commit(), run);

  std::vector<std::string> commits(git.ancestors().begin(), git.ancestors().end());
  // A commit on the branch itself is not its own baseline, or running it again would pass any gate.
  if (git.dirty() || git.pull_request() != 0 || git.branch() != branch)
    commits.insert(commits.begin(), git.commit());
  for (const std::string& commit : commits) {
    // A back-filled run may know only the first digits of its commit.
    auto found = by_commit.find(commit);
    for (std::size_t digits = commit.size(); found == by_commit.end() && digits > 4;)
      found = by_commit.find(commit.substr(0, --digits));
    if (found == by_commit.end()) continue;
    return {found->second,
            fmt::format("branch:{} is run {}, at {:.10}: the nearest ancestor that has a run.",
                        branch, found->second.id(), commit)};
  }
  const std::string remedy = "`git fetch --unshallow` lets the right one be found.";
  const auto other = std::ranges::find_if(
      runs, [&](const v1::Run& run) { return run.git().commit() != git.commit(); });
  if (git.shallow() && other != runs.end()) {
    return {
        *other,
        fmt::format(
            "This clone is shallow, and none of its commits has a run on {}. So the baseline is "
            "that branch's newest run, {} at {:.10}, which may be no ancestor. {}",
            branch, other->id(), other->git().commit(), remedy)};
  }
  throw Error(Code::kNotFound, "No ancestor of {:.10} has a run on the branch {}{}. {}",
              git.commit(), branch, Within(filter),
              git.shallow()
                  ? "This clone is shallow: " + remedy
                  : fmt::format("For a suite, merge-base:{} needs no earlier run.", branch));
}

}  // namespace

std::set<std::string> NamesOf(const std::vector<v1::CaseResult>& results) {
  std::set<std::string> names;
  for (const v1::CaseResult& result : results) names.insert(result.name());
  return names;
}

std::string NoBaseline(const Error& cause) {
  return fmt::format("There is no baseline, so every case is added. The cause: {}", cause.what());
}

ResolvedBaseline FullestOfCommit(storage::Database& db, const std::string& ref,
                                 const v1::Run& newest, const v1::Run& current,
                                 const std::set<std::string>& names) {
  constexpr int kMostRuns = 100;
  const bool by_branch = ref.starts_with("branch:");
  if (!(by_branch || ref.starts_with("commit:")) || newest.git().commit().empty()) return {newest};
  RunFilter filter = FinishedLike(current);
  filter.commit_prefix = newest.git().commit();
  if (by_branch) filter.branch = newest.git().branch();
  v1::Run fullest = newest;
  std::size_t most = 0;
  for (const v1::Run& run : storage::FindRuns(db, filter, kMostRuns)) {
    if (run.id() == current.id()) continue;
    std::size_t shared = 0;
    for (const stored::Values& batch : storage::FindValues(db, run.id()))
      shared += std::ranges::count_if(batch.case_names(),
                                      [&](auto& name) { return names.contains(name); });
    if (shared <= most) continue;
    fullest = run;
    most = shared;
    if (most == names.size()) break;
  }
  if (fullest.id() == newest.id()) return {newest};
  return {fullest, fmt::format("Run {} of the same commit has more of these cases than run {}, and "
                               "serves in its place.",
                               fullest.id(), newest.id())};
}

RunFilter FinishedLike(const v1::Run& run) {
  // Its baseline gives only sources, and its architecture may be no device's.
  if (run.config().goal() == v1::GOAL_DISASSEMBLE) {
    return {.project = run.project(),
            .goal = v1::GOAL_MEASURE,
            .state = v1::RUN_STATE_FINISHED,
            .repeats = false};
  }
  return {.project = run.project(),
          .device_model = run.device_model(),
          .mode = run.config().mode(),
          .timer = run.config().timer(),
          // What is profiled is a change that measuring has shown.
          .goal = run.config().goal() == v1::GOAL_PROFILE ? v1::GOAL_MEASURE : run.config().goal(),
          .state = v1::RUN_STATE_FINISHED,
          .repeats = false};
}

bool IsPinName(const std::string& name) {
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./").find(c) != std::string_view::npos;
  };
  return std::isalpha(static_cast<unsigned char>(name[0])) != 0 && name.size() <= 100 &&
         std::ranges::all_of(name, fits) && name != "latest" && name != "previous";
}

v1::Run ResolveRun(storage::Database& db, const access::Caller& caller, const v1::RunRef& ref) {
  const RunFilter filter{.project = caller.Within(ref.project())};
  if (ref.ref().empty() || ref.ref() == "latest") return Latest(db, caller, filter);
  if (ref.ref() == "previous") return Before(db, caller, Latest(db, caller, filter));
  return Named(db, caller, ref.ref(), filter);
}

ResolvedBaseline ResolveBaseline(storage::Database& db, const access::Caller& caller,
                                 const std::string& ref, const v1::Run& current,
                                 const v1::GitContext& git) {
  if (ref.empty()) throw Invalid("Name a baseline, such as previous.");
  RunFilter filter = FinishedLike(current);
  // A run that is yet to be measured times its baseline's sources again, with its own timer.
  if (current.id() == 0 && !current.posted()) filter.timer.reset();
  if (ref == "latest") return {Latest(db, caller, filter)};
  if (ref == "previous") {
    const bool has_place = current.id() != 0 || current.repeat_of() != 0;
    return {Before(db, caller, has_place ? current : Latest(db, caller, filter))};
  }
  const v1::Run run = Named(db, caller, ref, filter);
  if (!ref.starts_with("branch:")) return {run};
  if (!git.commit().empty()) return NearestOnBranch(db, run, filter, git);
  return {run, fmt::format("The current run has no commit, so {} is that branch's newest run, {}.",
                           ref, run.id())};
}

void RequireEnded(const v1::Run& run) {
  if (HasEnded(run.state())) return;
  throw Error(Code::kFailedPrecondition,
              "Run {0} has not ended yet. `gpubench watch {0}` waits for it.", run.id());
}

void RequireComparable(const v1::Run& baseline, const v1::Run& current, bool force) {
  RequireEnded(baseline);
  if (baseline.id() == current.id()) {
    throw Error(Code::kFailedPrecondition,
                "Both sides are run {}. For the one before it, write previous.", current.id());
  }
  const auto describe = [](const v1::Run& run) {
    const std::string timer = DescribeTimer(run.config().timer());
    return fmt::format("{}{} on {}", Word(run.config().mode()),
                       timer.empty() ? "" : " by the " + timer, run.device_model());
  };
  if (force || describe(baseline) == describe(current)) return;
  throw Error(Code::kFailedPrecondition, "Run {} was measured {}, and {} {}. {}", baseline.id(),
              describe(baseline), current.id() == 0 ? "this" : fmt::format("run {}", current.id()),
              describe(current),
              current.id() == 0 ? "If they are one model, name it with --device."
                                : "Use --remeasure to measure both alike, or --force.");
}

}  // namespace gpubench::records
