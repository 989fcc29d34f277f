// What a result file comes to, as text that a test can state.
#pragma once

#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "proto/common/file.h"
#include "proto/common/words.h"
#include "server/importers/import.h"
#include "tests/support.h"

namespace gpubench::importers {

using Lines = std::vector<std::string>;

// `options` is in text format.
inline std::vector<v1::CaseResult> Read(const std::string& content,
                                        const std::string& options = "") {
  Findings findings;
  auto results = Import("f", content, Parse<v1::ImportOptions>(options), findings);
  Conclude(findings, Parse<v1::ImportOptions>(options));
  return results;
}

inline std::string Notices(const std::string& content, const std::string& options = "") {
  Findings findings;
  Import("f", content, Parse<v1::ImportOptions>(options), findings);
  return fmt::to_string(fmt::join(Conclude(findings, Parse<v1::ImportOptions>(options)), "\n"));
}

// "name: time 1e-06 s lower, hits 3" for each case, or "name: crashed, message".
inline Lines Describe(const std::vector<v1::CaseResult>& results) {
  Lines lines;
  for (const v1::CaseResult& result : results) {
    Lines parts;
    if (result.status() != v1::CASE_STATUS_OK) parts = {Word(result.status()), result.message()};
    for (const v1::Metric& metric : result.metrics()) {
      parts.push_back(fmt::format(
          "{} {:.6g}{}{}{}", metric.name(), metric.value(), metric.unit().empty() ? "" : " ",
          metric.unit(), metric.better() == v1::BETTER_NONE ? "" : " " + Word(metric.better())));
    }
    lines.push_back(fmt::format("{}: {}", result.name(), fmt::join(parts, ", ")));
  }
  return lines;
}

inline Lines Cases(const std::string& content, const std::string& options = "") {
  return Describe(Read(content, options));
}

inline std::string Refusal(const std::string& content, const std::string& options = "") {
  return ErrorOf([&] { Read(content, options); });
}

// One of the small files that stand for each format.
inline std::string Example(const std::string& name) {
  return ReadFile(GPUBENCH_SOURCE_DIR "/tests/fuzz/seeds/results/" + name);
}

}  // namespace gpubench::importers
