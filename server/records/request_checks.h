// Checks on the fields that several calls share. Each throws an Error, by default
// with kInvalidArgument.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "proto/common/units.h"
#include "storage/runs.h"

namespace gpubench::records {

using Labels = google::protobuf::Map<std::string, std::string>;
using Names = google::protobuf::RepeatedPtrField<std::string>;

// `what` is such as "branch".
void CheckLength(std::string_view what, const std::string& text);

// Without its ancestors, which only resolving needs.
v1::GitContext CheckedGit(v1::GitContext git);

Labels CheckedLabels(const Labels& labels);

// Since 1970.
std::int64_t CheckedMicroseconds(const google::protobuf::Timestamp& date);

Seconds CheckedAge(const google::protobuf::Duration& age);

// Of a SubmitRun or a PostRun.
void CheckRequestId(const std::string& id);

// The same for equal messages, in whatever order their maps happen to be.
std::string DigestOf(const google::protobuf::MessageLite& message);

// The run that this request has already made, if any. Throws an Error with kFailedPrecondition if
// its id came with another request.
std::optional<v1::Run> Repeated(storage::Database& db, const std::string& caller,
                                const storage::Request& request);

// Throws Error unless `threshold` is a fraction that could be meant.
void CheckThreshold(double threshold);

// Of DiffRunsRequest.fail_on. `metrics` are those that the run has, besides gpubench's own.
void CheckFailOn(const Names& fail_on, std::set<std::string> metrics);

// For a request's field in which empty means any.
inline std::optional<std::string> IfSet(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace gpubench::records
