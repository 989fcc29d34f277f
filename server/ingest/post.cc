#include "server/ingest/post.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/limits.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/common/throttle.h"
#include "server/importers/import.h"
#include "server/ingest/restore.h"
#include "server/ingest/shards.h"
#include "server/records/refs.h"
#include "server/records/request_checks.h"

namespace gpubench::ingest {
namespace {

using google::protobuf::util::TimeUtil;
using Results = std::vector<v1::CaseResult>;

constexpr std::uint32_t kMaxShards = 1000;
constexpr std::size_t kMostRunsListed = 1000;
constexpr const char* kUnknownDevice = "unknown";

void CheckSpec(const v1::PostSpec& spec) {
  records::CheckLength("project's name", spec.project());
  records::CheckLength("device's name", spec.device());
  records::CheckLength("key", spec.key());
  records::CheckLength("baseline's name", spec.against().ref());
  records::CheckedGit(spec.git());
  records::CheckedLabels(spec.labels());
  // A run in the future would stay the newest of its branch.
  if (records::CheckedMicroseconds(spec.date()) >
      TimeUtil::TimestampToMicroseconds(TimeUtil::GetCurrentTime() +
                                        TimeUtil::HoursToDuration(24))) {
    throw Invalid("The date {} is in the future.", TimeUtil::ToString(spec.date()));
  }
  if (spec.against().has_sources())
    throw Invalid("A post is compared with a stored run, not with sources.");
  const v1::Shard& shard = spec.shard();
  if (spec.key().empty() == spec.has_shard())
    throw Invalid("--key and --shard go together. Give both.");
  if (spec.has_shard() &&
      (shard.index() < 1 || shard.index() > shard.count() || shard.count() > kMaxShards))
    throw Invalid("A shard is I/N, with I from 1 to N, and N at most {}.", kMaxShards);
}

// A misspelt name would leave its metric out of the gate.
void CheckMetricNames(const v1::PostSpec& spec, const Results& results) {
  std::set<std::string> metrics;
  for (const v1::CaseResult& result : results) {
    for (const v1::Metric& metric : result.metrics()) metrics.insert(metric.name());
  }
  if (!metrics.empty()) records::CheckFailOn(spec.against().fail_on(), metrics);
  for (const auto& [name, better] : spec.options().better()) {
    if (!name.empty() && !metrics.empty() && !metrics.contains(name))
      throw Invalid("--better: {}",
                    UnknownName("metric", name, "metrics", {metrics.begin(), metrics.end()}));
  }
}

void CheckCount(const Results& results) {
  if (results.size() > importers::kMaxCases)
    throw Invalid("A run may have {} cases at most.", importers::kMaxCases);
}

// The spec's, or else that of all the devices that the cases name.
std::string ModelOf(const v1::PostSpec& spec, const Results& results) {
  if (!spec.device().empty()) return spec.device();
  std::set<std::string> models;
  for (const v1::CaseResult& result : results) models.insert(result.conditions().device().model());
  models.erase("");
  return models.empty() ? kUnknownDevice : fmt::to_string(fmt::join(models, " + "));
}

void Count(const Results& results, v1::Progress& progress) {
  progress.set_total(results.size());
  progress.set_done(results.size());
  progress.set_failed(std::ranges::count_if(results, IsFailure, &v1::CaseResult::status));
  progress.set_skipped(
      std::ranges::count(results, v1::CASE_STATUS_SKIPPED, &v1::CaseResult::status));
}

v1::PostRunResponse ResponseOf(const std::vector<v1::Run>& runs) {
  v1::PostRunResponse response;
  for (const v1::Run& run : runs) {
    spdlog::info("run={} user={:?} posted: {} cases of {:?}", run.id(), run.owner(),
                 run.progress().total(), run.project());
    if (std::cmp_less(response.runs_size(), kMostRunsListed)) *response.add_runs() = run;
  }
  return response;
}

}  // namespace

void Post::Begin(const v1::PostRunRequest& first) {
  records::CheckRequestId(first.request_id());
  CheckSpec(first.spec());
  request_ = {first.request_id(), records::DigestOf(first.spec())};
  spec_ = first.spec();
  intake_.data.RequireRoom();
}

void Post::Add(const v1::PostRunRequest& piece) {
  if (!spec_) Begin(piece);
  if (!piece.file_name().empty()) {
    if (files_++ > 0) EndFile();
    file_name_ = Abridge(piece.file_name(), 300);
    file_.emplace(intake_.data.scratch());
  }
  if (ended_ || (files_ == 0 && !piece.data().empty()))
    throw Invalid("Data must follow a `file_name`, and none may follow `last`.");
  bytes_ += piece.data().size();
  if (bytes_ > kMaxResultBytes)
    throw Invalid("A post may have 512 MiB at most. Send it in parts, with --key and --shard.");
  share_.Take(piece.data().size());
  if (file_) file_->Append(piece.data());
  ended_ = piece.last();
}

void Post::EndFile() {
  if (IsExport(file_->Content()))
    throw Invalid("{} is an export. Post it alone, and without --input-format.", file_name_);
  static Throttle throttle;
  const std::scoped_lock turn(throttle);
  request_.digest = Digest(request_.digest + Digest(file_->Content()));
  const std::string stem = std::filesystem::path(file_name_).stem();
  for (v1::CaseResult& result :
       importers::Import(file_name_, file_->Content(), spec_->options(), findings_)) {
    if (spec_->name_by_file()) {
      result.set_name(stem + "/" + result.name());
      result.set_kernel(stem);
    }
    if (const auto [origin, is_new] = origins_.emplace(result.name(), file_name_); !is_new) {
      throw Invalid(
          "Both {} and {} have {}. --name-by-file tells the cases of different files apart.",
          origin->second, file_name_, result.name());
    }
    results_.push_back(std::move(result));
  }
  file_.reset();
  CheckCount(results_);
}

v1::PostRunResponse Post::Finish() {
  if (!ended_)
    throw Invalid("The post broke off before a message with `last`, so nothing was stored.");
  if (files_ == 0) throw Invalid("The post has no file. Start one with `file_name`.");
  // Whoever names a format does not expect runs that choose their own project and branch.
  if (files_ == 1 && IsExport(file_->Content()) &&
      spec_->options().format() == v1::INPUT_FORMAT_UNSPECIFIED)
    return StoreExport();
  spec_->set_project(caller_.Within(spec_->project()).value_or("default"));
  EndFile();
  const std::vector<std::string> notices = importers::Conclude(findings_, spec_->options());
  v1::PostRunResponse response = spec_->dry_run() ? Preview() : Store();
  response.mutable_notices()->Assign(notices.begin(), notices.end());
  return response;
}

v1::PostRunResponse Post::Preview() {
  constexpr std::size_t kMostBytes = std::size_t{3} << 20;
  spec_->clear_against();
  storage::WholeRun whole = RunOf(std::move(results_));
  v1::PostRunResponse response;
  v1::GetRunResponse& preview = *response.mutable_preview();
  *preview.mutable_run() = whole.run;
  std::size_t bytes = 0;
  for (v1::CaseResult& result : whole.current) {
    result.clear_turns();
    bytes += result.ByteSizeLong();
    if (bytes > kMostBytes) {
      preview.mutable_run()->add_notices(fmt::format(
          "These are only the first {}.", gpubench::Count(preview.results_size(), "case")));
      break;
    }
    *preview.add_results() = std::move(result);
  }
  return response;
}

v1::PostRunResponse Post::Store() {
  if (const auto run = records::Repeated(intake_.db, caller_.name(), request_))
    return ResponseOf({*run});
  if (spec_->has_shard()) return StoreShard();
  std::vector<storage::WholeRun> runs;
  runs.push_back(RunOf(std::move(results_)));
  return ResponseOf(storage::InsertWholeRuns(intake_.db, std::move(runs)));
}

v1::PostRunResponse Post::StoreExport() {
  if (spec_->has_against() || spec_->has_shard() || spec_->has_date() || !spec_->device().empty() ||
      !spec_->labels().empty() || spec_->dry_run()) {
    throw Invalid(
        "{} is an export, whose runs are stored as they are. Leave out --against, --shard, "
        "--date, --device, --label and --dry-run.",
        file_name_);
  }
  const std::vector<v1::Run> runs = Restore(intake_, caller_, file_name_, file_->Content());
  v1::PostRunResponse response = ResponseOf(runs);
  response.set_exported_runs(runs.size());
  return response;
}

v1::PostRunResponse Post::StoreShard() {
  const v1::Shard& place = spec_->shard();
  storage::Shard shard{
      Digest(fmt::format("{:?} {:?} {:?} {:?} {}", caller_.name(), spec_->project(), spec_->key(),
                         spec_->git().commit(), place.count())),
      place.index()};
  shard.results.mutable_run()->set_device_model(ModelOf(*spec_, results_));
  for (v1::CaseResult& result : results_) *shard.results.add_results() = std::move(result);

  // Shards are stored one at a time. Otherwise the last two could each find the other missing.
  const MutexLock lock(intake_.shards_mutex);
  Assembly all = Assemble(intake_.db, shard, *spec_);
  CheckCount(all.results);
  v1::PostRunResponse waiting;
  waiting.mutable_missing_shards()->Assign(all.missing.begin(), all.missing.end());
  std::vector<storage::WholeRun> runs;
  if (all.missing.empty())
    runs.emplace_back(RunOf(std::move(all.results))).request = {"shards " + all.identity};
  const std::vector<v1::Run> stored = storage::InsertWholeRuns(intake_.db, std::move(runs), &shard);
  return stored.empty() ? waiting : ResponseOf(stored);
}

storage::WholeRun Post::RunOf(Results results) const {
  CheckMetricNames(*spec_, results);
  storage::WholeRun whole{
      .request = request_, .sender = caller_.name(), .current = std::move(results)};
  v1::Run& run = whole.run;
  run.set_posted(true);
  run.set_state(v1::RUN_STATE_FINISHED);
  run.set_project(spec_->project());
  run.set_owner(caller_.name());
  run.set_device_model(ModelOf(*spec_, whole.current));
  records::CheckLength("device's name", run.device_model());
  run.mutable_config()->set_mode(v1::MODE_COLD);
  run.mutable_config()->set_goal(v1::GOAL_MEASURE);
  *run.mutable_git() = records::CheckedGit(spec_->git());
  *run.mutable_labels() = spec_->labels();
  *run.mutable_created() = spec_->has_date() ? spec_->date() : TimeUtil::GetCurrentTime();
  *run.mutable_ended() = run.created();
  Count(whole.current, *run.mutable_progress());
  std::uint32_t position = 0;
  for (v1::CaseResult& result : whole.current) result.set_position(position++);
  if (run.device_model() == kUnknownDevice) {
    run.add_notices(
        "The files name no device. If you post from several kinds of machine, keep them "
        "apart with --device.");
  }
  *whole.spec.mutable_git() = spec_->git();
  if (spec_->has_against()) AddBaseline(whole);
  return whole;
}

void Post::AddBaseline(storage::WholeRun& whole) const {
  const v1::Against& against = spec_->against();
  v1::Baseline baseline;
  baseline.set_ref(against.ref());
  try {
    const records::ResolvedBaseline newest =
        records::ResolveBaseline(intake_.db, caller_, against.ref(), whole.run, spec_->git());
    const records::ResolvedBaseline found = records::FullestOfCommit(
        intake_.db, against.ref(), newest.run, whole.run, records::NamesOf(whole.current));
    records::RequireComparable(found.run, whole.run, /*force=*/false);
    baseline.set_run_id(found.run.id());
    *baseline.mutable_git() = found.run.git();
    for (const std::string& notice : {newest.notice, found.notice}) {
      if (!notice.empty()) baseline.add_notices(notice);
    }
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) throw;
    if (!against.allow_missing()) {
      throw Error(Code::kNotFound,
                  "{} Nothing was stored. To post without a baseline, add "
                  "--allow-missing-baseline.",
                  error.what());
    }
    baseline.add_notices(records::NoBaseline(error));
  }
  *whole.run.mutable_baseline() = baseline;
}

}  // namespace gpubench::ingest
