#include "server/worker/base/siblings.h"

#include <fmt/ranges.h>
#include <sys/resource.h>

#include <set>

#include "proto/common/digest.h"
#include "server/worker/base/entries.h"

namespace gpubench::worker {

Seconds ProcessorTime() {
  Seconds total{};
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    ::getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      total += std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
    }
  }
  return total;
}

wire::BuildResult FinishEach(
    const wire::BuildSpec& spec,
    const std::function<wire::BuildResult(const wire::BuildSpec& one)>& finish) {
  wire::BuildSpec one = spec;
  one.clear_siblings();
  std::set<std::uint64_t> keys;
  for (const Named& entry : AllEntriesOf(spec)) keys.insert(entry.key);
  const std::string shared_by =
      spec.siblings().empty() ? "" : Digest(fmt::to_string(keys)).substr(0, 16);
  const auto finish_as = [&](const wire::BuildSpec& part) {
    *one.mutable_entries() = part.entries();
    *one.mutable_entry_usages() = part.entry_usages();
    const Seconds start = ProcessorTime();
    wire::BuildResult result = finish(one);
    result.set_seconds((ProcessorTime() - start).count());
    result.set_shared_with(spec.siblings_size());
    result.set_shared_by(shared_by);
    return result;
  };
  wire::BuildResult first = finish_as(spec);
  for (const wire::BuildSpec& sibling : spec.siblings()) *first.add_siblings() = finish_as(sibling);
  return first;
}

void AddSharedSeconds(Seconds total, wire::BuildResult& result) {
  double shared = total.count() - result.seconds();
  for (const wire::BuildResult& sibling : result.siblings()) shared -= sibling.seconds();
  result.set_seconds(result.seconds() + shared);
  for (wire::BuildResult& sibling : *result.mutable_siblings())
    sibling.set_seconds(sibling.seconds() + shared);
}

bool InitialisesTemplates(std::string_view object) {
  // The name of a guard variable. Those that go on with Z are of a function's own statics.
  constexpr std::string_view kGuard("\0_ZGV", 5);
  for (std::size_t at = object.find(kGuard); at != std::string_view::npos;
       at = object.find(kGuard, at + 1)) {
    const std::string_view name = object.substr(at + 1, object.find('\0', at + 1) - at - 1);
    if (!name.starts_with("_ZGVZ") && name.find('I') != std::string_view::npos) return true;
  }
  return false;
}

wire::BuildResult ResultOf(wire::BuildResult::Outcome outcome, const std::string& log) {
  wire::BuildResult result;
  result.set_outcome(outcome);
  result.set_log(log);
  return result;
}

}  // namespace gpubench::worker
