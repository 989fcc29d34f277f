// Finds the layout of a table whose writer is unknown. docs/result-files.md states the rules.
#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <utility>

#include "proto/common/text.h"
#include "server/importers/cells.h"
#include "server/importers/headings.h"
#include "server/importers/layout.h"
#include "server/importers/values.h"

namespace gpubench::importers {
namespace {

class Inference {
 public:
  Inference(const Sheet& sheet, Cases& cases)
      : sheet_(sheet), header_(sheet.header()), cases_(cases), choices_(header_, cases.options()) {
    for (std::size_t i = 0; i < header_.cells.size(); ++i) {
      Clues& clues = clues_.emplace_back(Clues{.contents = Survey(sheet, i)});
      clues.heading = HeadingOf(header_[i], clues.contents.fractions > 0);
      if (clues.heading.unit.name.empty() && !clues.contents.unit.name.empty() && i > 0) {
        clues.heading.topic = Topic::kMeasurement;
        clues.heading.unit = clues.contents.unit;
      }
    }
    layout_.columns.resize(clues_.size());
  }

  Layout Run() {
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      if (const std::optional<Role> role = ClearRole(i)) {
        RoleAt(i) = *role;
      } else {
        unclear_.insert(i);
      }
    }
    if (!TakeValueColumn()) GuessUnclear();
    for (std::size_t i = 0; i < clues_.size(); ++i) RoleAt(i) = choices_.RoleOf(i, RoleAt(i));
    if (layout_.With(Role::kName).empty() && RoleAt(0) == Role::kIgnored &&
        !choices_.roles.contains(0))
      RoleAt(0) = Role::kName;
    DescribeValues(sheet_, clues_, choices_, cases_, layout_);
    if (!choices_.lists_names) FindWhatTellsRowsApart();
    if (layout_.With(Role::kValue).empty())
      throw header_.Wrong("no column seems to hold measurements. Name one with --value-columns.");
    std::erase_if(doubts_, [&](std::size_t i) {
      return choices_.roles.contains(i) || (choices_.lists_names && choices_.lists_values);
    });
    if (!doubts_.empty()) throw Doubt();
    RequireUnits(sheet_, clues_, cases_, layout_);
    DescribeStatuses();
    return layout_;
  }

 private:
  Role& RoleAt(std::size_t column) { return layout_.columns[column].role; }

  bool HasTimeWithUnit() const {
    return std::ranges::any_of(clues_,
                               [](const Clues& one) { return one.heading.unit.name == "s"; });
  }

  // As perf_report's are: they stand before its variants, which all have their unit in brackets.
  bool IsBeforeBrackets(std::size_t column) const {
    const auto first =
        std::find_if(header_.cells.begin() + 1, header_.cells.end(), HasBracketedUnit);
    return first != header_.cells.end() && std::cmp_less(column, first - header_.cells.begin()) &&
           std::all_of(first, header_.cells.end(), HasBracketedUnit);
  }

  bool IsStatus(std::size_t i) const {
    const Heading& heading = clues_[i].heading;
    const Contents& cells = clues_[i].contents;
    const bool has_outcomes =
        cells.numbers == 0 && cells.texts > 0 &&
        cells.successes + cells.failures + (heading.could_be_check ? cells.answers : 0) ==
            cells.texts;
    return heading.topic == Topic::kStatus ||
           (has_outcomes && heading.topic != Topic::kNote &&
            (cells.successes > 0 || heading.could_be_check)) ||
           (cells.numbers == 0 && header_.Find({"error", "exception"}) == i);
  }

  // Empty for numbers or failures whose title does not say what they are.
  std::optional<Role> ClearRole(std::size_t i) const {
    const Heading& heading = clues_[i].heading;
    const Contents& cells = clues_[i].contents;
    const bool is_text =
        cells.numbers == 0 || (cells.fractions == 0 && cells.texts > cells.failures);
    const bool has_unit = heading.unit.better != v1::BETTER_NONE && !heading.unit.name.empty();
    if (header_[i].empty()) return i == 0 && is_text ? Role::kName : Role::kIgnored;
    if (heading.topic == Topic::kRepetition || heading.topic == Topic::kDate) return Role::kIgnored;
    if (i == 0) {
      const bool is_measured =
          heading.topic == Topic::kMeasurement && !is_text &&
          (has_unit || heading.says_time || (cells.fractions > 0 && cells.odd > 0));
      return is_measured ? Role::kValue : Role::kName;
    }
    if (has_unit) return Role::kValue;
    if (IsStatus(i)) return Role::kStatus;
    // Such as the version in "cuda_runtime".
    if (heading.says_time && !heading.subject.empty() && cells.fractions == 0 && !is_text &&
        HasTimeWithUnit())
      return Role::kIgnored;
    if (heading.topic == Topic::kMeasurement && cells.numbers > 0) return Role::kValue;
    if (heading.topic == Topic::kCircumstance || heading.topic == Topic::kCount) {
      const bool is_chosen = heading.topic == Topic::kCircumstance || cells.odd == 0;
      return is_chosen && IsBeforeBrackets(i) ? Role::kName : Role::kIgnored;
    }
    if (heading.topic == Topic::kNote) return Role::kIgnored;
    if (cells.numbers == 0 && cells.texts == cells.failures) return std::nullopt;
    return is_text ? std::optional(Role::kName) : std::nullopt;
  }

  // A column called "value" has a row for each value, perhaps with its metric and unit.
  bool TakeValueColumn() {
    const auto title = std::ranges::find_if(header_.cells, [](const std::string& cell) {
      return Lower(TitleOf(cell).name) == "value";
    });
    const Place name = header_.Find({"name", "case", "benchmark"});
    Place metric = header_.Find({"metric"});
    if (metric && choices_.roles.contains(*metric)) metric.reset();
    const Place unit = header_.Find({"unit", "units", "time_unit"});
    const std::size_t place = title - header_.cells.begin();
    const bool is_long = title != header_.cells.end() && (name || metric || unit);
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      const bool takes_unit = is_long ? i == place
                                      : clues_[i].heading.unit.name.empty() &&
                                            RoleAt(i) == Role::kValue &&
                                            clues_[i].heading.unit.better != v1::BETTER_NONE;
      if (takes_unit && unit && !choices_.roles.contains(*unit)) {
        layout_.columns[i].unit_from = unit;
        RoleAt(*unit) = Role::kDetail;
        unclear_.erase(*unit);
      }
    }
    if (!is_long) return false;
    Column& value = layout_.columns[place];
    value.metric_from = metric;
    value.low = header_.Find({"low"});
    value.high = header_.Find({"high"});
    const auto assign = [&](Place column, Role role) {
      if (column) RoleAt(*column) = role;
      if (column) unclear_.erase(*column);
    };
    assign(place, Role::kValue);
    clues_[place].heading = {.topic = Topic::kMeasurement, .unit = TitleOf(*title).unit};
    clues_[place].is_long = true;
    for (const Place detail : {metric, value.low, value.high}) assign(detail, Role::kDetail);
    if (!name) return false;
    assign(name, Role::kName);
    layout_.columns[*name].spelling = Spelling::kBare;
    // Names that tell all rows apart need no more.
    std::set<std::string> seen;
    for (const Row& row : sheet_.rows()) {
      if (!seen.insert(row[name] + '\0' + row[metric] + '\0' + (metric ? "" : row[unit])).second)
        return false;
    }
    for (const std::size_t i : layout_.With(Role::kName))
      assign(i, i == name ? Role::kName : Role::kIgnored);
    return true;
  }

  void GuessUnclear() {
    const std::vector<std::size_t> values = layout_.With(Role::kValue);
    const auto first = std::ranges::find_if(values, [&](std::size_t i) {
      const Heading& heading = clues_[i].heading;
      return heading.unit.name != "x" &&
             (!heading.unit.name.empty() || heading.says_time ||
              heading.unit.better == v1::BETTER_HIGHER || heading.statistic != Statistic::kNone ||
              clues_[i].is_long || heading.subject == "cycles");
    });
    if (first == values.end()) return GuessWithoutUnits();
    for (const std::size_t i : unclear_) RoleAt(i) = GuessBesideValues(i, i < *first);
  }

  Role GuessBesideValues(std::size_t i, bool is_before) {
    constexpr double kMostDevices = 16;
    const Heading& heading = clues_[i].heading;
    const Contents& cells = clues_[i].contents;
    if (cells.failures > 0 && cells.numbers == 0) return Role::kStatus;
    if (IsBeforeBrackets(i) && (cells.fractions == 0 || cells.odd == 0)) return Role::kName;
    // Such as "None" in each row.
    if (cells.numbers == 0)
      return is_before && cells.blanks > 0 && heading.topic != Topic::kMeasurement ? Role::kName
                                                                                   : Role::kIgnored;
    if (heading.topic == Topic::kParameter) return Role::kName;
    if (header_.Find({"device", "gpu"}) == i && cells.fractions == 0 &&
        cells.largest < kMostDevices)
      return Role::kIgnored;
    if (!is_before) return Role::kValue;
    const bool is_whole = cells.fractions == 0;
    if (is_whole ? cells.odd == 0 || cells.recurs : cells.odd == 0 && cells.recurs)
      return Role::kName;
    doubts_.insert(i);
    return is_whole ? Role::kName : Role::kValue;
  }

  // As in "M,N,K,Triton,Torch": the sizes come first, and the variants follow.
  void GuessWithoutUnits() {
    const auto has_fractions = [&](std::size_t i) { return clues_[i].contents.fractions > 0; };
    bool has_value = false;
    for (auto at = unclear_.begin(); at != unclear_.end(); ++at) {
      const Heading& heading = clues_[*at].heading;
      const Contents& cells = clues_[*at].contents;
      const bool is_last = std::next(at) == unclear_.end();
      const bool is_size = heading.topic == Topic::kParameter &&
                           (has_value ? header_[*at].size() > 1 && cells.fractions == 0 : !is_last);
      // Timings are seldom whole numbers where those beside them are not.
      const bool could_be_size = !has_value && cells.numbers > 0 && cells.fractions == 0 &&
                                 cells.ragged == 0 && !IsWrittenAsFraction(*at) &&
                                 std::any_of(at, unclear_.end(), has_fractions);
      RoleAt(*at) = is_size || could_be_size ? Role::kName : Role::kValue;
      if (could_be_size && !is_size) doubts_.insert(*at);
      has_value |= RoleAt(*at) == Role::kValue;
    }
  }

  // But Triton writes its sizes with six zeros.
  bool IsWrittenAsFraction(std::size_t column) const {
    const std::string& cell = sheet_.rows()[0][column];
    return cell.find('.') != std::string::npos && !cell.ends_with(".000000");
  }

  bool CouldName(std::size_t i, const std::vector<std::size_t>& values) const {
    const Heading& heading = clues_[i].heading;
    const Contents& cells = clues_[i].contents;
    const Role role = layout_.columns[i].role;
    if (heading.topic == Topic::kRepetition) return cells.numbers == 0;
    if (role == Role::kIgnored)
      return !header_[i].empty() && heading.topic != Topic::kDate &&
             heading.topic != Topic::kMeasurement;
    if (role != Role::kValue) return role == Role::kDetail && heading.topic == Topic::kCount;
    // Such as "shared_mem_kb", unless the table numbers its repetitions.
    const bool is_numbered =
        header_.Find({"run", "trial", "rep", "repeat", "repetition", "iter", "iteration"})
            .has_value();
    return cells.odd == 0 && values.size() > 1 && !clues_[i].is_long && !heading.says_time &&
           heading.unit.name != "s" && heading.unit.better != v1::BETTER_HIGHER &&
           (unclear_.contains(i)
                ? i != values.back() || MetricIn(layout_.columns[i].unit) == "value"
                : !is_numbered);
  }

  // Rows of one name would pass for repetitions.
  void FindWhatTellsRowsApart() {
    std::vector<std::size_t> key = layout_.With(Role::kName);
    const std::vector<std::size_t> values = layout_.With(Role::kValue);
    for (const std::size_t i : values) {
      if (const Place metric = layout_.columns[i].metric_from) key.push_back(*metric);
    }
    for (std::size_t i = 0; i < clues_.size(); ++i) {
      if (!CouldName(i, values) || choices_.roles.contains(i)) continue;
      std::map<std::string, std::string_view> first;
      const bool differs = std::ranges::any_of(sheet_.rows(), [&](const Row& row) {
        std::string name;
        for (const std::size_t part : key) name += row[part] + '\0';
        return !row.IsRemark() && first.try_emplace(name, row[i]).first->second != row[i];
      });
      if (!differs) continue;
      RoleAt(i) = Role::kName;
      key.push_back(i);
      doubts_.insert(i);
    }
  }

  Error Doubt() const {
    std::vector<std::string> titles;
    titles.reserve(doubts_.size());
    for (const std::size_t i : doubts_) titles.push_back(header_[i]);
    return header_.Wrong(
        "it is not clear whether {} should be a part of a case's name. This reading seems best; "
        "add "
        "it, or correct it: {}",
        Join(titles, " and "), FlagsFor(header_, layout_));
  }

  void DescribeStatuses() {
    static const RE2 kFailure("(?i).*(?:failed|oom|error|exception|code|exit.?status)");
    static const RE2 kRun("(?i).*(?:status|success|ok)");
    layout_.message = header_.Find({"note", "message", "error_message", "error_msg", "reason"});
    for (const std::size_t i : layout_.With(Role::kStatus)) {
      Column& status = layout_.columns[i];
      const std::string title = Lower(header_[i]);
      if (title.ends_with("skipped") || RE2::FullMatch(title, kFailure)) {
        status.if_yes =
            title.ends_with("skipped") ? v1::CASE_STATUS_SKIPPED : v1::CASE_STATUS_CRASHED;
        status.if_no = v1::CASE_STATUS_OK;
      } else if (!RE2::FullMatch(title, kRun)) {
        status.if_no = v1::CASE_STATUS_WRONG_RESULT;
      } else if (title.ends_with("status") && clues_[i].contents.numbers > 0) {
        throw header_.Wrong(
            "0 and 1 in {} could each mean success. Call it success or exit_code, or leave it out "
            "with --ignore-columns {}.",
            header_[i], i + 1);
      }
      // "triton_correct" says nothing of the other variants.
      for (const std::size_t value : layout_.With(Role::kValue)) {
        const std::string& subject = clues_[value].heading.subject;
        if (!subject.empty() && Lower(subject) == title.substr(0, title.find_last_of("_- ")))
          status.variant = layout_.columns[value].variant;
      }
    }
  }

  const Sheet& sheet_;
  const Row& header_;
  Cases& cases_;
  const Choices choices_;
  std::vector<Clues> clues_;
  Layout layout_;
  // The columns without a clear role, and those of them for which two are likely.
  std::set<std::size_t> unclear_;
  std::set<std::size_t> doubts_;
};

}  // namespace

bool IsTableHeader(std::span<const Row> rows) {
  const auto& titles = rows[0].cells;
  if (titles.size() < 2 || rows.size() < 2 || std::ranges::any_of(titles, IsBareNumber))
    return false;
  const auto has_values = [](const Row& row) {
    return row.cells.size() > 1 &&
           std::any_of(row.cells.begin() + 1, row.cells.end(), StartsAsNumber);
  };
  if (has_values(rows[1])) return true;
  // The first rows may have failed in every variant. They then start with a shape, or have no
  // titles.
  const auto is_shape = [](const Row& row) {
    return StartsAsNumber(row[0]) || row[0].starts_with('(');
  };
  const auto has_title = [](const Row& row) {
    return std::ranges::any_of(row.cells, [](const std::string& cell) {
      return cell.size() < 100 &&
             (Lower(cell) == "value" || !HeadingOf(cell, /*has_fractions=*/true).unit.name.empty());
    });
  };
  if (is_shape(rows[0])) return false;
  const auto below = rows.subspan(1, std::min<std::size_t>(rows.size() - 1, 100));
  if (is_shape(rows[1]) && std::ranges::any_of(below, has_values)) return true;
  const auto first = std::ranges::find_if(below, has_values);
  return (first == below.end() ? rows[1].cells.size() > 1 : first->cells.size() <= titles.size()) &&
         has_title(rows[0]) && std::none_of(below.begin(), first, has_title);
}

Layout InferLayout(const Sheet& sheet, Cases& cases) { return Inference(sheet, cases).Run(); }

}  // namespace gpubench::importers
