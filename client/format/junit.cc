#include "client/format/junit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "client/format/diff_rows.h"
#include "client/format/text.h"
#include "proto/common/describe.h"
#include "proto/common/quantity.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

struct Test {
  enum class Result : std::uint8_t { kPassed, kFailed, kSkipped };

  std::string name;
  Result result = Result::kPassed;
  // The status or the verdict.
  std::string type;
  // Why it did not pass.
  std::string message = {};
  std::vector<std::string> output = {};
  double seconds = 0;
};

std::string Xml(std::string_view text) {
  std::string xml = PrintableLines(text);
  // The last two are valid UTF-8, but not allowed in XML in any form.
  for (const auto& [from, to] :
       {std::pair("&", "&amp;"), std::pair("<", "&lt;"), std::pair(">", "&gt;"),
        std::pair("\"", "&quot;"), std::pair("\xEF\xBF\xBE", "\\ufffe"),
        std::pair("\xEF\xBF\xBF", "\\uffff")}) {
    xml = Replace(xml, from, to);
  }
  return xml;
}

std::string Element(std::string_view indent, std::string_view tag,
                    const std::vector<std::string>& lines) {
  const std::string text = Xml(Join(lines, "\n"));
  return text.empty() ? "" : fmt::format("{0}<{1}>{2}</{1}>\n", indent, tag, text);
}

std::string TestCase(const Test& test) {
  std::string body;
  const std::string summary =
      Join({test.type, test.message.substr(0, test.message.find('\n'))}, ": ");
  if (test.result == Test::Result::kFailed) {
    body = fmt::format("      <failure type=\"{}\" message=\"{}\">{}</failure>\n", Xml(test.type),
                       Xml(summary), Xml(test.message));
  } else if (test.result == Test::Result::kSkipped) {
    body = fmt::format("      <skipped message=\"{}\"/>\n", Xml(summary));
  }
  return fmt::format(
      "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.9f}\">\n{}{}    </testcase>\n",
      Xml(Printable(test.name.substr(0, test.name.find('/')))), Xml(Printable(test.name)),
      test.seconds, body, Element("      ", "system-out", test.output));
}

std::string Document(const v1::Run& run, const std::vector<Test>& tests,
                     const std::vector<std::string>& notices) {
  const auto count = [&](Test::Result result) {
    return std::ranges::count(tests, result, &Test::result);
  };
  const std::string totals = fmt::format(R"(tests="{}" failures="{}" errors="0")", tests.size(),
                                         count(Test::Result::kFailed));
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gpubench\" {0}>\n"
      "  <testsuite name=\"{1}\" {0} skipped=\"{2}\">\n",
      totals, Xml(Printable(Join({run.project(), run.device_model()}, " on "))),
      count(Test::Result::kSkipped));
  for (const Test& test : tests) xml += TestCase(test);
  return xml + Element("    ", "system-out", notices) + "  </testsuite>\n</testsuites>\n";
}

void AddWarnings(const google::protobuf::RepeatedPtrField<v1::Warning>& warnings, Test& test) {
  for (const v1::Warning& warning : warnings)
    test.output.push_back("Warning: " + warning.message());
}

Test::Result ResultOf(const v1::CaseDiff& diff, bool strict) {
  if (diff.fails_gate()) return Test::Result::kFailed;
  // A daemon of release 0.1.0 does not set that field.
  switch (diff.verdict()) {
    case v1::VERDICT_REGRESSED:
    case v1::VERDICT_BROKEN:
      return Test::Result::kFailed;
    case v1::VERDICT_INCONCLUSIVE:
    case v1::VERDICT_REMOVED:
      return strict ? Test::Result::kFailed : Test::Result::kSkipped;
    case v1::VERDICT_FAILING:
    case v1::VERDICT_SKIPPED:
      return Test::Result::kSkipped;
    default:
      return Test::Result::kPassed;
  }
}

}  // namespace

std::string ResultsJunit(const v1::GetRunResponse& response) {
  std::vector<Test> tests;
  for (const v1::CaseResult& result : response.results()) {
    Test test = {.name = result.name(), .type = Word(result.status()), .message = result.message()};
    if (IsFailure(result.status())) test.result = Test::Result::kFailed;
    if (result.status() == v1::CASE_STATUS_SKIPPED) test.result = Test::Result::kSkipped;
    for (const v1::Metric& metric : result.metrics()) {
      if (metric.kind() == v1::METRIC_KIND_TIME) test.seconds = metric.value();
      test.output.push_back(Join({metric.name() + ":", Quantity(metric.value(), metric.unit()),
                                  Margin(metric.interval(), metric.value())},
                                 " "));
    }
    AddWarnings(result.warnings(), test);
    test.output.push_back(result.log());
    tests.push_back(std::move(test));
  }
  const v1::Run& run = response.run();
  if (run.state() != v1::RUN_STATE_FINISHED) {
    tests.push_back({"run", Test::Result::kFailed, Word(run.state()), DescribeOutcome(run)});
  }
  return Document(run, tests, {run.notices().begin(), run.notices().end()});
}

std::string DiffJunit(const v1::DiffRunsResponse& response, bool strict,
                      const std::vector<std::string>& notices) {
  std::vector<Test> tests;
  for (const v1::CaseDiff& diff : response.cases()) {
    const std::string type = Word(diff.verdict());
    Test test = {.name = diff.name(),
                 .result = ResultOf(diff, strict),
                 .type = type,
                 .output = DescribeMetrics(diff)};
    std::vector<std::string> causes = {diff.message()};
    // These come first, since the first line is the headline, and they say what a time is worth.
    for (const v1::Warning& warning : diff.warnings()) {
      if (warning.kind() == v1::Warning::KIND_TERMS ||
          warning.kind() == v1::Warning::KIND_OUTPUTS_DIFFER ||
          warning.kind() == v1::Warning::KIND_CONDITIONS)
        causes.push_back(warning.message());
    }
    for (const std::string& line : test.output) {
      if (line.ends_with(", " + type)) causes.push_back(line.substr(0, line.rfind(", ")));
    }
    test.message = Join(causes, "\n");
    test.output.insert(test.output.begin(), "Verdict: " + type);
    for (const v1::MetricDiff& metric : diff.metrics()) {
      if (metric.kind() == v1::METRIC_KIND_TIME) test.seconds = metric.current();
    }
    AddWarnings(diff.warnings(), test);
    tests.push_back(std::move(test));
  }
  const v1::Gate& gate = response.summary().gate();
  if (!gate.passed() && std::ranges::count(tests, Test::Result::kFailed, &Test::result) == 0) {
    tests.push_back({"gate", Test::Result::kFailed, "gate", DescribeGate(gate)});
  }
  return Document(response.summary().current(), tests, notices);
}

}  // namespace gpubench::client
