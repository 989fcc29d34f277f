// The words by which users know the contract's enum values.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/generated_enum_reflection.h>

#include <string>

#include "gpubench/v1/result.pb.h"
#include "gpubench/v1/run.pb.h"

namespace gpubench {

// The value's name in lower case, without its enum's prefix. Empty for an unspecified value, and
// the number for one that only a newer daemon knows.
std::string Word(const google::protobuf::EnumDescriptor& type, int value);

// "wrong_result" for CASE_STATUS_WRONG_RESULT, "f32" for TYPE_F32.
template <typename Enum>
std::string Word(Enum value) {
  return Word(*google::protobuf::GetEnumDescriptor<Enum>(), value);
}

// Whether a case with this status has failed. A skipped one has not.
constexpr bool IsFailure(v1::CaseStatus status) {
  return status != v1::CASE_STATUS_UNSPECIFIED && status != v1::CASE_STATUS_OK &&
         status != v1::CASE_STATUS_SKIPPED;
}

// Adds a warning to a CaseResult or a CaseDiff.
template <typename Message>
void Warn(Message& message, v1::Warning::Kind kind, const std::string& text) {
  v1::Warning& warning = *message.add_warnings();
  warning.set_kind(kind);
  warning.set_message(text);
}

// Whether a run in this state will never change again.
constexpr bool HasEnded(v1::RunState state) {
  return state != v1::RUN_STATE_QUEUED && state != v1::RUN_STATE_RUNNING;
}

// Whether a run with this goal takes samples.
constexpr bool IsTimed(v1::Goal goal) { return goal == v1::GOAL_MEASURE || goal == v1::GOAL_TUNE; }

}  // namespace gpubench
