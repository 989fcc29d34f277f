#include "server/measure/blame.h"

#include <fmt/format.h>

#include <csignal>

#include "proto/common/text.h"

namespace gpubench::measure {
namespace {

using End = pool::Outcome::End;

std::string LastWords(const std::string& log) {
  constexpr std::size_t kBytes = 400;
  std::string tail = log.substr(0, log.find_last_not_of('\n') + 1);
  if (tail.size() > kBytes) {
    tail.erase(0, tail.size() - kBytes);
    tail.erase(0, tail.find('\n') + 1);
  }
  return tail.empty() ? "" : "\nIts last output:\n" + ValidUtf8(tail);
}

}  // namespace

v1::CaseStatus StatusOf(wire::Failure::Kind kind) {
  switch (kind) {
    case wire::Failure::KIND_UNSUPPORTED:
      return v1::CASE_STATUS_SKIPPED;
    case wire::Failure::KIND_MISMATCH:
      return v1::CASE_STATUS_COMPILE_ERROR;
    case wire::Failure::KIND_BLOCKED:
      return v1::CASE_STATUS_TIMED_OUT;
    case wire::Failure::KIND_WRONG:
      return v1::CASE_STATUS_WRONG_RESULT;
    default:
      return v1::CASE_STATUS_CRASHED;
  }
}

void EndCulprit(CaseState& culprit, const pool::Outcome& outcome, const std::string& lateness) {
  culprit.Log(outcome.log);
  if (outcome.end == End::kReplied) {
    const v1::CaseStatus status = StatusOf(outcome.reply.failure().kind());
    culprit.End(status, outcome.reply.failure().message() +
                            (status == v1::CASE_STATUS_CRASHED ? LastWords(outcome.log) : ""));
  } else if (outcome.end == End::kTimedOut) {
    culprit.End(v1::CASE_STATUS_TIMED_OUT, lateness);
  } else {
    const bool bad_access = outcome.exit.signal == SIGSEGV || outcome.exit.signal == SIGBUS;
    culprit.End(v1::CASE_STATUS_CRASHED,
                fmt::format("It ended its process with {}.{}{}", outcome.exit.Describe(),
                            bad_access ? " Look for an access outside a buffer." : "",
                            LastWords(outcome.log)));
  }
}

}  // namespace gpubench::measure
