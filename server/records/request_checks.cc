#include "server/records/request_checks.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/text.h"

namespace gpubench::records {
namespace {

using google::protobuf::util::TimeUtil;

constexpr std::size_t kMaxNameBytes = 300;
constexpr int kMaxAncestors = 2000;
constexpr std::size_t kMaxLabels = 50;
constexpr std::size_t kMaxKeyBytes = 100;
constexpr std::size_t kMaxRequestIdBytes = 128;

}  // namespace

void CheckLength(std::string_view what, const std::string& text) {
  if (text.size() > kMaxNameBytes)
    throw Invalid("The {} may have {} bytes at most.", what, kMaxNameBytes);
}

v1::GitContext CheckedGit(v1::GitContext git) {
  constexpr std::size_t kMaxSubjectBytes = 200;
  CheckLength("commit", git.commit());
  CheckLength("branch", git.branch());
  if (git.ancestors_size() > kMaxAncestors)
    throw Invalid("Send {} ancestors at most.", kMaxAncestors);
  git.clear_ancestors();
  git.set_subject(ValidUtf8(git.subject().substr(0, kMaxSubjectBytes)));
  return git;
}

Labels CheckedLabels(const Labels& labels) {
  if (labels.size() > kMaxLabels) throw Invalid("A run may have {} labels at most.", kMaxLabels);
  for (const auto& [key, value] : labels) {
    if (key.empty() || key.size() > kMaxKeyBytes)
      throw Invalid("A label's key has 1 to {} bytes.", kMaxKeyBytes);
    CheckLength("value of a label", value);
  }
  return labels;
}

std::int64_t CheckedMicroseconds(const google::protobuf::Timestamp& date) {
  if (date.seconds() < 0 || date.seconds() > TimeUtil::kTimestampMaxSeconds || date.nanos() < 0 ||
      date.nanos() > 999'999'999) {
    throw Invalid("A date must lie between the years 1970 and 9999.");
  }
  return TimeUtil::TimestampToMicroseconds(date);
}

Seconds CheckedAge(const google::protobuf::Duration& age) {
  const Seconds seconds(static_cast<double>(age.seconds()) + age.nanos() * 1e-9);
  if (age.nanos() < 0 || age.nanos() > 999'999'999 || seconds <= Seconds(0) ||
      seconds > std::chrono::years(100)) {
    throw Invalid("An age or a lifetime is above zero, and at most a century.");
  }
  return seconds;
}

void CheckRequestId(const std::string& id) {
  if (id.size() > kMaxRequestIdBytes)
    throw Invalid("A request id may have {} bytes at most.", kMaxRequestIdBytes);
}

std::optional<v1::Run> Repeated(storage::Database& db, const std::string& caller,
                                const storage::Request& request) {
  const std::optional<storage::Request> earlier = storage::FindRequest(db, caller, request.id);
  if (!earlier) return std::nullopt;
  if (earlier->digest != request.digest) {
    throw Error(Code::kFailedPrecondition,
                "That request id made run {}, from another spec. Use a new id.", earlier->run_id);
  }
  return storage::FindRun(db, earlier->run_id);
}

void CheckThreshold(double threshold) {
  const bool fits = threshold >= 0 && threshold <= 100;
  if (!fits) throw Invalid("A threshold must be from 0% to 10000%.");
}

std::string DigestOf(const google::protobuf::MessageLite& message) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    (void)message.SerializeToCodedStream(&coded);
  }
  return Digest(bytes);
}

void CheckFailOn(const Names& fail_on, std::set<std::string> metrics) {
  constexpr int kMostNames = 50;
  if (fail_on.size() > kMostNames) throw Invalid("--fail-on takes {} names at most.", kMostNames);
  std::vector<std::string> known = {"terms",  "outputs",      "removed",   "inconclusive",
                                    "memory", "registers",    "spills",    "shared_memory",
                                    "time",   "compile_time", "bandwidth", "bandwidth_share",
                                    "flops",  "speedup"};
  for (const std::string& name : known) metrics.erase(name);
  known.insert(known.end(), metrics.begin(), metrics.end());
  for (const std::string& name : fail_on) {
    if (std::ranges::count(known, name) == 0)
      throw Invalid("--fail-on: {}", UnknownName("name", name, "names", known));
  }
}

}  // namespace gpubench::records
