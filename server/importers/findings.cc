#include "server/importers/findings.h"

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"

namespace gpubench::importers {

std::vector<std::string> Conclude(const Findings& findings, const v1::ImportOptions& options) {
  constexpr std::size_t kMostNotices = 100;
  std::vector<std::string> notices = findings.notices;
  notices.resize(std::min(notices.size(), kMostNotices));
  const auto warn = [&](const std::string& flag, const char* reason) {
    notices.push_back(
        fmt::format("Warning: {} has no effect, since {}.", Abridge(flag, 300), reason));
  };
  for (const auto& [metric, unit] : options.units()) {
    if (findings.used_units.contains(metric)) continue;
    if (metric.empty() && !findings.other_unit.empty() && !findings.agrees_with_unit) {
      throw Invalid("--unit {} contradicts {}, which has another unit. Leave the flag out.", unit,
                    findings.other_unit);
    }
    warn("--unit " + Join({metric, unit}, "="),
         metric.empty() ? "no number lacks its unit" : "no metric of that name lacks its unit");
  }
  for (const auto& [metric, better] : options.better()) {
    if (!findings.used_directions.contains(metric))
      warn("--better " + Join({metric, Word(better)}, "="), "no such number lacks its direction");
  }
  if (!findings.has_table &&
      options.name_columns_size() + options.value_columns_size() + options.ignore_columns_size() >
          0)
    warn("naming columns", "no file is a table that leaves a choice");
  return notices;
}

}  // namespace gpubench::importers
