#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "client/format/csv.h"
#include "client/format/diff_rows.h"
#include "client/format/report.h"
#include "client/format/table.h"
#include "client/format/text.h"
#include "proto/common/describe.h"
#include "proto/common/quantity.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

constexpr auto kNumber = Column::Kind::kNumber;
constexpr int kListedPoints = 10;

const v1::ChangePoint* ChangeAt(const v1::History& history, int index) {
  const auto found = std::ranges::find(history.changes(), static_cast<std::uint32_t>(index),
                                       &v1::ChangePoint::index);
  return found == history.changes().end() ? nullptr : &*found;
}

// One bar for each run, over as many lines as it takes, with a "^" under each change point.
std::string Sparkline(const v1::History& history, const Style& style) {
  constexpr std::array kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  // A flat series must look flat, and not have its noise blown up to the full height.
  constexpr double kLeastSpan = 0.05;
  const auto [lowest, highest] =
      std::ranges::minmax_element(history.points(), {}, &v1::HistoryPoint::value);
  const double low = lowest->value();
  const double span = std::max(highest->value() - low, kLeastSpan * std::abs(low));
  const int per_line = style.width > 0 ? static_cast<int>(style.width) : 100;
  std::string text;
  for (int first = 0; first < history.points_size(); first += per_line) {
    std::string marks;
    std::size_t marked = 0;
    for (int i = first; i < std::min(first + per_line, history.points_size()); ++i) {
      const double height = span > 0 ? (history.points(i).value() - low) / span : 0;
      text +=
          kBars[std::clamp<long>(std::lround(height * (kBars.size() - 1)), 0, kBars.size() - 1)];
      if (const v1::ChangePoint* change = ChangeAt(history, i)) {
        marks.append(i - first - marked, ' ')
            .append(Paint("^", ColourOf(change->verdict()), style));
        marked = i - first + 1;
      }
    }
    text += '\n' + (marks.empty() ? "" : marks + '\n');
  }
  return text +
         Paragraph(fmt::format("{}, oldest first. Lowest {}, highest {}.",
                               Count(history.points_size(), "run"), Quantity(low, history.unit()),
                               Quantity(highest->value(), history.unit())),
                   style);
}

// Empty unless several commits could have made the change. A shallow clone may not know how many.
std::string BisectCommandFor(const v1::History& history, const v1::ChangePoint& change) {
  const v1::GitContext& before = history.points().at(change.index() - 1).git();
  const v1::GitContext& after = history.points().at(change.index()).git();
  const bool may_be_several = change.commits() == 0 && after.shallow() &&
                              !before.commit().empty() && before.commit() != after.commit();
  if (change.commits() < 2 && !may_be_several) return "";
  std::vector<std::string> words = {"gpubench", "bisect", before.commit().substr(0, 12),
                                    after.commit().substr(0, 12)};
  const std::vector<std::string> parts = Split(history.case_name(), '/');
  if (!parts.empty()) words.push_back(parts[0]);
  if (parts.size() > 1) words.insert(words.end(), {"--variant", parts[1]});
  for (const std::string& axis : Split(parts.size() > 2 ? parts[2] : "", ',')) {
    if (axis.find('=') != std::string::npos) words.insert(words.end(), {"--axis", axis});
  }
  if (history.mode() == v1::MODE_WARM) words.insert(words.end(), {"--mode", "warm"});
  if (history.timer() == v1::TIMER_KERNEL) words.insert(words.end(), {"--timer", "kernel"});
  std::ranges::transform(words, words.begin(), ShellWord);
  return "  " + Printable(Join(words, " ")) + "\n";
}

std::string Changes(const v1::History& history, const Style& style) {
  if (history.changes().empty()) return "No lasting change was found.\n";
  std::string commands;
  Table table({{"changed in"},
               {"commits", Column::Kind::kWrapping},
               {"before", kNumber},
               {"after", kNumber},
               {"change", kNumber},
               {"verdict"}});
  for (const v1::ChangePoint& change : history.changes()) {
    const v1::HistoryPoint& before = history.points().at(change.index() - 1);
    const v1::HistoryPoint& after = history.points().at(change.index());
    const Colour colour = ColourOf(change.verdict());
    table.Add({{fmt::format("run {}", after.run_id())},
               {Join({CommitRange(before.git(), after.git()),
                      change.commits() == 1 ? after.git().subject() : "",
                      change.commits() > 1 ? "(" + Count(change.commits(), "commit") + ")" : ""},
                     " ")},
               {Quantity(change.before(), history.unit())},
               {Quantity(change.after(), history.unit())},
               {change.has_change() ? Change(change.change()) : "", colour},
               {Word(change.verdict()), colour}});
    commands += BisectCommandFor(history, change);
  }
  return table.Render(style) + (commands.empty() ? "" : "\nTo find the commit:\n" + commands);
}

std::string NewestPoints(const v1::History& history, const Style& style) {
  Table table({{"run", kNumber},
               {"submitted", Column::Kind::kText, 1},
               {history.metric(), kNumber},
               {""},
               {"commit", Column::Kind::kWrapping},
               {"subject", Column::Kind::kWrapping, 3},
               {"then named", Column::Kind::kWrapping, 2}});
  const int first = std::max(0, history.points_size() - kListedPoints);
  for (int i = history.points_size() - 1; i >= first; --i) {
    const v1::HistoryPoint& point = history.points(i);
    table.Add({{std::to_string(point.run_id())},
               {LocalTime(point.created())},
               {Quantity(point.value(), history.unit())},
               {Margin(point.interval(), point.value()), Colour::kDim},
               {DescribeGit(point.git())},
               {point.git().subject()},
               {point.case_name() == history.case_name() ? "" : point.case_name()}});
  }
  return table.Render(style) +
         (first > 0 ? fmt::format("`--format csv` also lists the {}.\n", Count(first, "older run"))
                    : "");
}

std::string HistoryTable(const v1::History& history, const Style& style) {
  const std::string direction =
      history.better() == v1::BETTER_NONE ? "" : Word(history.better()) + " is better";
  std::string title =
      Paint(Paragraph(history.case_name(), style), Colour::kBold, style) +
      Paragraph(Join({Join({history.metric(), direction}, ", "), history.project(),
                      history.device_model(), Word(history.mode()), DescribeTimer(history.timer())},
                     " · "),
                style);
  if (history.points().empty()) return title;
  return Join(
      {title, Sparkline(history, style), Changes(history, style), NewestPoints(history, style)},
      "\n");
}

std::string HistoryCsv(const v1::History& history) {
  Csv csv("run,created,commit,branch,dirty,case,metric,unit,value,low,high,change,verdict,subject");
  for (int i = 0; i < history.points_size(); ++i) {
    const v1::HistoryPoint& point = history.points(i);
    const v1::ChangePoint* found = ChangeAt(history, i);
    const v1::ChangePoint& change = found != nullptr ? *found : v1::ChangePoint::default_instance();
    csv.Number(point.run_id()).Text(google::protobuf::util::TimeUtil::ToString(point.created()));
    csv.Text(point.git().commit()).Text(point.git().branch());
    csv.Text(point.git().dirty() ? "true" : "false").Text(point.case_name());
    csv.Text(history.metric()).Text(history.unit()).Number(point.value());
    csv.Bounds(point.interval(), point.has_interval());
    csv.Number(change.change(), change.has_change()).Text(Word(change.verdict()));
    csv.Text(point.git().subject()).EndRow();
  }
  return csv.text();
}

}  // namespace

Report HistoryReport(const v1::GetHistoryResponse& response) {
  return {.message = response,
          .table = [&](const Style& style) { return HistoryTable(response.history(), style); },
          .csv = [&] { return HistoryCsv(response.history()); }};
}

}  // namespace gpubench::client
