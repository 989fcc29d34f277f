// A diff's cases as rows, which its table, Markdown and JUnit share.
#pragma once

#include <span>
#include <string>

#include "client/format/notes.h"
#include "client/format/report.h"
#include "client/format/table.h"
#include "gpubench/v1/diff.pb.h"

namespace gpubench::client {

using CaseDiffs = std::span<const v1::CaseDiff* const>;

Colour ColourOf(v1::Verdict verdict);

// A row for each case and, below it, for each of its metrics that is worth one.
Table DiffRows(CaseDiffs cases, const MoreMetrics& more, Notes& notes);

// What the arrows in those rows mean. Empty if they have none.
std::string ArrowLegend(CaseDiffs cases);

// "time: 12.4 µs → 11.1 µs, -10.5% ±0.2%, improved", for each metric of those rows.
std::vector<std::string> DescribeMetrics(const v1::CaseDiff& diff);

}  // namespace gpubench::client
