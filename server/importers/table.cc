// From a table and its layout to cases.
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/analysis/statistics.h"
#include "server/analysis/stopping.h"
#include "server/importers/cells.h"
#include "server/importers/headings.h"
#include "server/importers/layout.h"

namespace gpubench::importers {
namespace {

// Of the 200 that a case may have.
constexpr std::size_t kMostProfileMetrics = 150;

// gpubench puts a quote before text that a spreadsheet would run.
std::string Unguarded(const std::string& cell) {
  const bool guarded =
      cell.starts_with('\'') && cell.find_first_of("=+-@") == cell.find_first_not_of(" \t\n", 1);
  return guarded && cell.size() > 1 ? cell.substr(1) : cell;
}

// Makes gpubench's own metrics count as they did when it measured them.
v1::MetricKind OwnKindOf(const std::string& metric, const Unit& unit) {
  static const RE2 kDerived("bandwidth|bandwidth_share|flops|speedup");
  static const RE2 kResource("memory|registers|spills|shared_memory");
  if (RE2::FullMatch(metric, kDerived)) return v1::METRIC_KIND_DERIVED;
  // With another unit, an error is a suite's own signal.
  if (RE2::FullMatch(metric, kResource) || (metric == "error" && unit.name == "tolerance"))
    return v1::METRIC_KIND_RESOURCE;
  return metric == "compile_time" ? v1::METRIC_KIND_COMPILE_TIME : v1::METRIC_KIND_SIGNAL;
}

class TableReader {
 public:
  TableReader(const Sheet& sheet, const Layout& layout, Cases& cases)
      : sheet_(sheet), header_(sheet.header()), layout_(layout), cases_(cases) {
    for (const std::size_t i : layout.With(Role::kValue)) {
      const std::string& variant = layout.columns[i].variant;
      if (!values_.contains(variant)) variants_.push_back(variant);
      values_[variant].push_back(i);
    }
  }

  void Run() {
    std::map<std::string, std::set<std::size_t>> differing = DifferingColumns();
    for (const Row& row : rows_) {
      if (row.IsRemark() || IsSummary(row)) continue;
      RequireSameTable(row);
      std::string name = NameOf(row);
      for (const std::size_t i : std::set(differing[name]))
        name += "," + header_[i] + "=" + Join(Split(row[i], ' '), " ");
      for (const std::string& variant : variants_) {
        const std::string whole = Join({variant, name}, "/");
        Case*& item = by_name_[whole];
        if (item == nullptr) item = &cases_.AddNumbered(whole.empty() ? "all" : whole);
        ReadRow(row, variant, *item);
      }
    }
    for (const auto& [name, item] : by_name_) {
      // Its other rows cannot make up for it.
      if (IsFailure(item->result.status())) item->readings.clear();
      // Its other values must not pass for all that there is.
      if (!item->readings.empty() && lacking_time_.contains(item))
        item->Read("time", UnitOf("s")).fault = "its cell is empty.";
      if (item->readings.empty() && item->misses == 0)
        item->Miss(v1::CASE_STATUS_SKIPPED, "Its cell is empty.");
    }
    cases_.Say(Describe());
  }

 private:
  // For each name, the columns that must be added to it to tell its rows apart.
  std::map<std::string, std::set<std::size_t>> DifferingColumns() const {
    std::map<std::string, std::set<std::size_t>> differing;
    std::map<std::string, const Row*> first;
    for (const Row& row : rows_) {
      if (apart_.empty() || row.IsRemark()) continue;
      const std::string name = NameOf(row);
      const Row& other = *first.try_emplace(name, &row).first->second;
      for (const std::size_t i : apart_) {
        if (row[i] != other[i]) differing[name].insert(i);
      }
    }
    return differing;
  }

  bool IsSummary(const Row& row) const {
    const std::string first = Lower(row[0]);
    return (first == "average" || first == "geomean") &&
           layout_.columns[0].spelling != Spelling::kBare;
  }

  void RequireSameTable(const Row& row) const {
    if (std::ranges::any_of(row.cells, StartsAsNumber)) return;
    if ((!row[0].empty() && Lower(row[0]) == Lower(header_[0])) ||
        std::ranges::any_of(row.cells, HasBracketedUnit))
      throw row.Wrong("another table starts here. Put each into a file of its own.");
  }

  // Triton writes 1024 as 1024.000000, and a spreadsheet saves that as 1024, 1,024 or 1.024E+03.
  std::string SideAt(const Row& row, std::size_t column) const {
    if (!StartsAsNumber(row[column])) return row[column];
    try {
      const double side = sheet_.NumberAt(row, column).value_or(NAN);
      return std::abs(side) < 1e15 && side == std::floor(side) ? fmt::format("{:.0f}", side)
                                                               : row[column];
    } catch (const Error&) {
      // Any text can be a shape.
      return row[column];
    }
  }

  std::string NameOf(const Row& row) const {
    static const RE2 kAnswer("(?i)true|false|yes|no|none");
    std::vector<std::string> folders;
    std::vector<std::string> parts;
    for (const std::size_t i : names_) {
      const Column& column = layout_.columns[i];
      if (row[i].empty()) continue;
      if (column.spelling == Spelling::kFolder || column.spelling == Spelling::kBare) {
        (column.spelling == Spelling::kFolder ? folders : parts).push_back(Unguarded(row[i]));
        continue;
      }
      const std::string side = SideAt(row, i);
      const bool is_titled =
          StartsAsNumber(side) || column.spelling == Spelling::kTitled ||
          (column.spelling == Spelling::kTitledIfNumberOrAnswer && RE2::FullMatch(side, kAnswer));
      const std::string& title = column.title_from ? row[column.title_from] : header_[i];
      parts.push_back(Join({is_titled ? title : "", side}, "="));
    }
    if (!names_.empty() && folders.empty() && parts.empty())
      throw row.Wrong("it has no name, since its {} is empty.", header_[names_[0]]);
    folders.push_back(Join(parts, ","));
    return Join(folders, "/");
  }

  v1::CaseStatus StatusAt(const Row& row, std::size_t place) const {
    const Column& column = layout_.columns[place];
    if (IsBlank(row[place])) return v1::CASE_STATUS_OK;
    if (const std::optional<bool> answer = AnswerIn(row[place]))
      return *answer ? column.if_yes : column.if_no;
    const bool tells_failures = column.if_no == v1::CASE_STATUS_OK;
    if (const auto status = StatusIn(row[place], tells_failures ? column.if_yes : column.if_no))
      return *status;
    if (tells_failures) return column.if_yes;
    throw row.Wrong(
        R"("{}" is no status. Write ok, skipped, crashed or wrong_result, or leave the column out with --ignore-columns {}.)",
        Abridge(row[place], 100), place + 1);
  }

  void ReadRow(const Row& row, const std::string& variant, Case& item) {
    if (!row[layout_.device].empty())
      item.result.mutable_conditions()->mutable_device()->set_model(row[layout_.device]);
    bool has_run = true;
    for (const std::size_t i : statuses_) {
      const std::string& own = layout_.columns[i].variant;
      const v1::CaseStatus status =
          own.empty() || own == variant ? StatusAt(row, i) : v1::CASE_STATUS_OK;
      if (status == v1::CASE_STATUS_OK) continue;
      has_run = false;
      item.Miss(status, row[layout_.message].empty()
                            ? fmt::format("Its {} is {}.", header_[i], row[i])
                            : Unguarded(row[layout_.message]));
    }
    for (const std::size_t i : values_.at(variant)) {
      if (has_run) ReadValue(row, i, item);
    }
  }

  Unit UnitAt(const Row& row, std::size_t place, const std::optional<Amount>& amount) const {
    const Column& column = layout_.columns[place];
    const std::string& written =
        layout_.has_units_row ? sheet_.rows()[0][place] : row[column.unit_from];
    Unit unit = written.empty() ? column.unit : UnitOf(Unguarded(written));
    if (!amount || amount->rest.empty()) return unit;
    Unit own = UnitOf(amount->rest);
    const bool is_unit = IsKnownUnit(amount->rest) || own.name == "x" || own.name == "%";
    if (unit.name.empty() ? !is_unit : own.name != unit.name)
      throw row.Wrong(R"("{}" is not a number in the unit of its column.)",
                      Abridge(row[place], 100));
    if (own.better == v1::BETTER_NONE) own.better = unit.better;
    return own;
  }

  void ReadValue(const Row& row, std::size_t place, Case& item) {
    const Column& column = layout_.columns[place];
    std::optional<Amount> amount;
    if (!layout_.is_profile || IsBareNumber(row[place])) amount = MeasurementAt(sheet_, row, place);
    std::string metric = column.metric_from ? Unguarded(row[column.metric_from]) : column.metric;
    if (layout_.metric_names.contains(metric)) metric = layout_.metric_names.at(metric);
    const bool is_only_shown = layout_.is_profile && metric != "time";
    if (row[place].empty() && (metric == "time" || (metric.empty() && column.unit.name == "s")))
      lacking_time_.insert(&item);
    if (row[place].empty() || (is_only_shown && (!amount || metric.empty()))) return;

    Unit unit = UnitAt(row, place, amount);
    if (unit.better == v1::BETTER_NONE && column.metric_from)
      unit.better = UnitInName(metric).better;
    if (!column.is_settled) {
      cases_.CompareWithGeneralUnit(unit, Join({header_[place], row[column.unit_from]}, " "));
      unit = cases_.UnitFor(metric.empty() ? "value" : metric, unit);
    }
    if (amount && metric.empty() && unit.name.empty() && !cases_.HasDirection("value")) {
      throw row.Wrong("nothing says what {} is. Give its unit, as in --unit ms, or else --better.",
                      Abridge(row[place], 100));
    }
    if (metric.empty()) metric = MetricIn(unit);
    if (const Reading* known = item.Find(metric); known != nullptr && known->unit.name != unit.name)
      metric += " (" + unit.name + ")";
    if (is_only_shown && item.readings.size() >= kMostProfileMetrics &&
        item.Find(metric) == nullptr) {
      is_cut_ = true;
      return;
    }
    const v1::MetricKind kind = layout_.is_own  ? OwnKindOf(metric, unit)
                                : is_only_shown ? v1::METRIC_KIND_DERIVED
                                                : column.kind;
    Reading& reading = item.Read(metric, unit, kind);
    reading.is_settled = true;
    if (!amount) reading.fault = row[place];
    if (!amount) return;
    const double scale = unit.scale / reading.unit.scale;
    reading.values.push_back(amount->value * scale);
    has_repetitions_ |= reading.values.size() > 1 && !is_only_shown;
    reading.count = 0;
    if (reading.values.size() == 1) ReadSpread(row, column, amount->value, reading);
  }

  void ReadSpread(const Row& row, const Column& column, double value, Reading& reading) const {
    const auto number = [&](Place place) {
      return IsBareNumber(row[place]) ? sheet_.NumberAt(row, place).value_or(NAN) : NAN;
    };
    reading.count = number(column.count);
    reading.deviation =
        column.deviation ? number(column.deviation) : value * number(column.relative_deviation);
    if (row[column.low].empty() || row[column.high].empty()) return;
    // The file does not say how many rounds gave the interval, and there were no fewer than this.
    reading.count = analysis::kMinRounds;
    const double t = analysis::Uncertainty{1, reading.count - 1}.HalfWidth();
    reading.deviation =
        (number(column.high) - number(column.low)) / 2 / t * std::sqrt(reading.count);
  }

  std::string Describe() const {
    constexpr std::size_t kMostShown = 12;
    std::vector<std::string> parts;
    for (const auto& [role, label] : {std::pair{Role::kName, "names"},
                                      {Role::kValue, "values"},
                                      {Role::kStatus, "status"},
                                      {Role::kIgnored, "left out"}}) {
      std::vector<std::string> titles;
      for (const std::size_t i : layout_.With(role)) {
        const Column& column = layout_.columns[i];
        const bool lacks_direction =
            role == Role::kValue && column.is_settled && column.unit.better == v1::BETTER_NONE &&
            !cases_.HasDirection(column.metric.empty() ? "value" : column.metric);
        if (!header_[i].empty())
          titles.push_back(Abridge(header_[i], 100) + (lacks_direction ? " [no direction]" : ""));
      }
      if (titles.size() > kMostShown + 1) {
        titles[kMostShown] = fmt::format("and {} more", titles.size() - kMostShown);
        titles.resize(kMostShown + 1);
      }
      if (!titles.empty()) parts.push_back(fmt::format("{}: {}", label, Join(titles, ", ")));
    }
    return fmt::format(
        "read as {} table, with {}.{}{}", layout_.writer.empty() ? "a" : layout_.writer + "'s",
        Join(parts, "; "), has_repetitions_ ? " Rows of one name are repetitions." : "",
        is_cut_
            ? fmt::format(" A case keeps its time and its first {} metrics.", kMostProfileMetrics)
            : "");
  }

  const Sheet& sheet_;
  const Row& header_;
  const Layout& layout_;
  Cases& cases_;
  const std::span<const Row> rows_ = sheet_.rows().subspan(layout_.has_units_row ? 1 : 0);
  const std::vector<std::size_t> names_ = layout_.With(Role::kName);
  const std::vector<std::size_t> apart_ = layout_.With(Role::kApart);
  const std::vector<std::size_t> statuses_ = layout_.With(Role::kStatus);
  // In the table's order, and their columns.
  std::vector<std::string> variants_;
  std::map<std::string, std::vector<std::size_t>> values_;
  std::map<std::string, Case*> by_name_;
  std::set<Case*> lacking_time_;
  bool has_repetitions_ = false;
  bool is_cut_ = false;
};

}  // namespace

void ReadTable(const Sheet& sheet, const Layout& layout, Cases& cases) {
  TableReader(sheet, layout, cases).Run();
}

}  // namespace gpubench::importers
