#include "tests/fuzz/targets.h"

#include <cmath>
#include <set>
#include <stdexcept>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/importers/import.h"
#include "server/suite/expression.h"
#include "server/suite/kernel_list.h"
#include "server/suite/planner.h"
#include "tests/server/analysis/diff_of.h"

namespace gpubench::fuzz {
namespace {

void Require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

void Results(std::string_view input) {
  importers::Findings findings;
  const std::vector<v1::CaseResult> results = importers::Import("f", input, {}, findings);
  std::set<std::string> names;
  for (const v1::CaseResult& result : results) {
    Require(names.insert(result.name()).second, "two cases have one name");
    Require(v1::CaseResult().ParseFromString(result.SerializeAsString()),
            "a case cannot be stored");
    Require((result.status() == v1::CASE_STATUS_OK) == !result.metrics().empty(),
            "a failed case has metrics");
    for (const v1::Metric& metric : result.metrics())
      Require(std::isfinite(metric.value()), "a value is not finite");
  }
  const v1::DiffRunsResponse diff = analysis::DiffOf(results, results, {});
  for (const v1::CaseDiff& item : diff.cases()) {
    Require(item.verdict() != v1::VERDICT_REGRESSED && item.verdict() != v1::VERDICT_IMPROVED,
            "a file differs from itself");
  }
}

void Expression(std::string_view input) {
  const suite::Node node = suite::ParseExpression(input);
  const suite::Lookup lookup = [](const std::string& name) -> suite::Value {
    if (name == "dtype") return "f32";
    return static_cast<double>(name.size());
  };
  const suite::Value value = suite::Evaluate(node, lookup);
  Require(!std::holds_alternative<double>(value) || std::isfinite(std::get<double>(value)),
          "a value is not finite");
  suite::CompileFormula(node, lookup);
}

void KernelList(std::string_view input) {
  v1::KernelList list;
  list.set_content(std::string(input));
  for (const suite::Pattern& pattern : suite::ReadKernelList(list))
    Require(!pattern.text.empty() && pattern.text == ValidUtf8(pattern.text), "a name is no text");
}

void Suite(std::string_view input) {
  const std::map<std::string, std::string> contents = {{Digest(input), std::string(input)},
                                                       {Digest(""), ""}};
  v1::Sources sources;
  sources.add_suites("gpubench.toml");
  for (const char* path : {"gpubench.toml", "k.cu"}) {
    v1::File& file = *sources.add_files();
    file.set_path(path);
    file.set_digest(Digest(file.path() == "k.cu" ? "" : input));
  }
  suite::Target target;
  target.device.set_arch("sm_90");
  target.device.set_memory_bytes(1 << 30);
  const auto read = [&](const std::string& digest) { return contents.at(digest); };
  Require(!suite::MakePlan(sources, read, {}, target).groups.empty(), "a plan is empty");
}

template <void (*kRead)(std::string_view)>
bool Takes(std::string_view input) {
  try {
    kRead(input);
    return true;
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    return false;
  }
}

}  // namespace

const std::map<std::string, Target>& Targets() {
  static const std::map<std::string, Target> targets = {{"results", Takes<Results>},
                                                        {"expressions", Takes<Expression>},
                                                        {"kernel_lists", Takes<KernelList>},
                                                        {"suites", Takes<Suite>}};
  return targets;
}

}  // namespace gpubench::fuzz
