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

void EndCulprit(CaseState& culprit, const pool::Outcome& outcome, const std::string& lateness) {
  culprit.Log(outcome.log);
  if (outcome.end == End::kReplied) {
    culprit.End(outcome.reply.failure());
    if (culprit.result.status() == v1::CASE_STATUS_CRASHED)
      culprit.End(v1::CASE_STATUS_CRASHED, culprit.result.message() + LastWords(outcome.log));
  } else if (outcome.end == End::kTimedOut) {
    culprit.End(v1::CASE_STATUS_TIMED_OUT, lateness);
  } else {
    culprit.was_killed = outcome.exit.signal == SIGKILL;
    const bool bad_access = outcome.exit.signal == SIGSEGV || outcome.exit.signal == SIGBUS;
    culprit.End(v1::CASE_STATUS_CRASHED,
                fmt::format("It ended its process with {}.{}{}", outcome.exit.Describe(),
                            bad_access ? " Look for an access outside a buffer." : "",
                            LastWords(outcome.log)));
  }
}

}  // namespace gpubench::measure
