#include "server/importers/values.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "proto/common/text.h"

namespace gpubench::importers {
namespace {

using AllClues = std::vector<Clues>;

bool AreOfOneMeasurement(const Heading& one, const Heading& other) {
  const auto fits = [](const Unit& a, const Unit& b) {
    return a.name.empty() || b.name.empty()
               ? a.better == b.better || a.better == v1::BETTER_NONE || b.better == v1::BETTER_NONE
               : a.name == b.name;
  };
  return Lower(one.subject) == Lower(other.subject) && fits(one.unit, other.unit);
}

// The value of which the column is a statistic, if there is one.
Place ValueOf(std::size_t column, const AllClues& clues, const std::vector<std::size_t>& values) {
  const Heading& own = clues[column].heading;
  Place best;
  for (const std::size_t i : values) {
    const Heading& other = clues[i].heading;
    // A bare "stddev" belongs to the value before it.
    const bool follows = own.subject.empty() && own.statistic >= Statistic::kLeast && i < column &&
                         other.statistic < Statistic::kLeast &&
                         (own.unit.name.empty() || own.unit.name == other.unit.name);
    const bool outranks = std::pair(other.statistic, i) < std::pair(own.statistic, column);
    if (outranks && (follows || AreOfOneMeasurement(own, other)) &&
        (!best || other.statistic < clues[*best].heading.statistic ||
         (i < column && other.statistic == clues[*best].heading.statistic)))
      best = i;
  }
  return own.statistic == Statistic::kNone ? std::nullopt : best;
}

void AttachStatistics(const AllClues& clues, const Choices& choices, Layout& layout) {
  const std::vector<std::size_t> values = layout.With(Role::kValue);
  const auto count =
      std::ranges::find(clues, Topic::kCount, [](const Clues& one) { return one.heading.topic; });
  for (std::size_t i = 0; i < clues.size(); ++i) {
    Column& column = layout.columns[i];
    const Place value = ValueOf(i, clues, values);
    if (!value || choices.roles.contains(i) ||
        (column.role != Role::kValue && column.role != Role::kIgnored))
      continue;
    column.role = Role::kDetail;
    const Unit& unit = clues[i].heading.unit;
    const bool is_in_same_unit =
        unit.name.empty() || unit.scale == clues[*value].heading.unit.scale;
    if (clues[i].heading.statistic != Statistic::kDeviation || count == clues.end() ||
        !is_in_same_unit)
      continue;
    layout.columns[*value].deviation = i;
    layout.columns[*value].count = count - clues.begin();
  }
}

// A --unit without a metric is for the columns that lack one and could have it. If some of those
// say that they are a time or a rate, it is for them alone.
void SetUnits(const Row& header, const AllClues& clues, Cases& cases, Layout& layout) {
  const std::vector<std::size_t> values = layout.With(Role::kValue);
  const Unit general = cases.GeneralUnit();
  const auto asks_for_it = [&](std::size_t i) {
    const Heading& heading = clues[i].heading;
    const bool is_time = general.name == "s";
    return heading.unit.name.empty() && heading.says_time == is_time &&
           (is_time ||
            (heading.unit.better != v1::BETTER_NONE &&
             (heading.unit.better == v1::BETTER_HIGHER) == (general.better == v1::BETTER_HIGHER)));
  };
  // Where all are such as "global_mem" and "shared_mem", those are variants.
  const bool has_plain = std::ranges::any_of(values, [&](std::size_t i) {
    return clues[i].heading.topic != Topic::kMeasurement || !clues[i].heading.unit.name.empty() ||
           clues[i].heading.subject.empty();
  });
  const bool is_asked_for = std::ranges::any_of(values, asks_for_it);
  for (const std::size_t i : values) {
    const Heading& heading = clues[i].heading;
    Column& column = layout.columns[i];
    column.unit = heading.unit;
    if (clues[i].is_long || column.unit_from) continue;
    const bool is_open = heading.topic != Topic::kMeasurement ||
                         (heading.subject.empty() && heading.unit.better == v1::BETTER_NONE) ||
                         (!has_plain && !heading.says_time);
    const bool is_named = cases.options().units().contains(header[i]);
    column.is_settled = true;
    cases.CompareWithGeneralUnit(heading.unit, header[i]);
    if (is_named || (is_asked_for ? asks_for_it(i) : is_open) || !heading.unit.name.empty())
      column.unit = cases.UnitFor(is_named ? header[i] : "value", heading.unit);
  }
}

// As perf_report writes it: the names stand first, and each other column has its unit in brackets
// or takes the options'. Histories go on only if such a table keeps a case for each column.
bool HasColumnForEachVariant(const Row& header, const AllClues& clues, const Cases& cases,
                             const Layout& layout) {
  static const RE2 kSide("[MNKmnk]");
  const std::size_t count = clues.size();
  std::size_t first = 1;
  while (first < count && !HasBracketedUnit(header[first])) ++first;
  if (first == count) first = 1;
  while (first + 1 < count && RE2::FullMatch(header[0], kSide) &&
         RE2::FullMatch(header[first], kSide))
    ++first;
  const Unit general = cases.GeneralUnit();
  for (std::size_t i = 0; i < count; ++i) {
    const Column& column = layout.columns[i];
    if (header[i].empty()) continue;
    if (column.role != (i < first ? Role::kName : Role::kValue) || clues[i].is_long) return false;
    if (i < first || HasBracketedUnit(header[i]) || !clues[i].contents.unit.name.empty()) continue;
    if (general.name.empty()
            ? !cases.HasDirection("value") || !(column.unit.name.empty() || column.unit.name == "x")
            : general.name != column.unit.name || general.scale != column.unit.scale)
      return false;
  }
  return true;
}

// A row has one time, one bandwidth and one FLOP rate. Where it has more, they are variants'.
void SetNames(const Row& header, const AllClues& clues, Layout& layout) {
  const std::vector<std::size_t> values = layout.With(Role::kValue);
  const auto is_main = [&](std::size_t i) {
    return MetricIn(layout.columns[i].unit) != "value" &&
           Lower(header[i]).find("compil") == std::string::npos;
  };
  std::set<std::string> units;
  bool has_variants = false;
  for (const std::size_t i : values)
    has_variants |= is_main(i) && !units.insert(layout.columns[i].unit.name).second;
  std::set<std::pair<std::string, std::string>> taken;
  for (const std::size_t i : values) {
    Column& column = layout.columns[i];
    const Heading& heading = clues[i].heading;
    if (clues[i].is_long) continue;
    if (heading.names_variant || (has_variants && is_main(i))) column.variant = heading.subject;
    const bool is_named_by_unit =
        is_main(i) || heading.names_variant || (column.unit_from && values.size() == 1);
    if (!is_named_by_unit || !taken.emplace(column.variant, MetricIn(column.unit)).second)
      column.metric = TitleOf(header[i]).name;
  }
}

}  // namespace

void DescribeValues(const Sheet& sheet, const AllClues& clues, const Choices& choices, Cases& cases,
                    Layout& layout) {
  const Row& header = sheet.header();
  for (const auto& [i, role] : choices.roles) {
    if (role == Role::kValue && clues[i].contents.numbers == 0 &&
        clues[i].contents.failures < clues[i].contents.texts)
      throw header.Wrong("--value-columns has {}, which holds no number.", header[i]);
  }
  AttachStatistics(clues, choices, layout);
  SetUnits(header, clues, cases, layout);
  if (!HasColumnForEachVariant(header, clues, cases, layout))
    return SetNames(header, clues, layout);
  for (std::size_t i = 0; i < clues.size(); ++i) {
    Column& column = layout.columns[i];
    column.spelling = Spelling::kTitledIfNumber;
    if (column.role == Role::kValue) column.variant = TitleOf(header[i]).name;
  }
}

void RequireUnits(const Sheet& sheet, const AllClues& clues, Cases& cases, const Layout& layout) {
  static const RE2 kPlain(R"(\w+)");
  const Row& header = sheet.header();
  std::vector<std::string> unclear;
  bool has_meaning = false;
  for (const std::size_t i : layout.With(Role::kValue)) {
    const Column& column = layout.columns[i];
    const bool is_told = !column.is_settled || !column.unit.name.empty() ||
                         cases.HasDirection(column.metric.empty() ? "value" : column.metric);
    if (!is_told && clues[i].heading.says_time) {
      const bool is_alone = cases.GeneralUnit().name.empty();
      throw header.Wrong("nothing says what unit {0} is in. Give it, as in --unit {1}{2}ms{1}.",
                         header[i], is_alone || RE2::FullMatch(header[i], kPlain) ? "" : "'",
                         is_alone ? "" : header[i] + "=");
    }
    const bool is_clear = is_told || column.unit.better != v1::BETTER_NONE;
    // A speedup stands beside the times that it is of.
    has_meaning |= is_clear && column.unit.name != "x";
    if (!is_clear) unclear.push_back(header[i]);
  }
  if (has_meaning || unclear.empty()) return;
  throw header.Wrong(
      "nothing says what the numbers of {} are. Give their unit, as in --unit ms, or else "
      "--better. "
      "The columns would be read as: {}",
      Join(unclear, ", "), FlagsFor(header, layout));
}

}  // namespace gpubench::importers
