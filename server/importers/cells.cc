#include "server/importers/cells.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "proto/common/text.h"

namespace gpubench::importers {
namespace {

bool IsRound(double number) {
  return std::fmod(number, 16) == 0 || (std::abs(number) < 1 && std::fmod(number, 0.0625) == 0) ||
         PlainNumber(fmt::format("{:.1e}", number)) == number;
}

}  // namespace

std::optional<Amount> MeasurementAt(const Sheet& sheet, const Row& row, std::size_t column) {
  static const RE2 kSpread(R"(\s*\(?(?:±|\+/?-)\s*[\d.,eE+-]+\s*%?\)?\s*)");
  std::optional<Amount> amount = sheet.AmountAt(row, column);
  if (!amount || amount->rest.empty()) return amount;
  RE2::Replace(&amount->rest, kSpread, " ");
  const std::vector<std::string> words = Split(amount->rest, ' ');
  // As in "1.5 ms ± 0.1 ms".
  amount->rest = words.size() == 2 && IsKnownUnit(words[1]) ? words[0] : Join(words, " ");
  if (amount->rest == "×") amount->rest = "x";
  return amount;
}

bool IsBlank(const std::string& cell) {
  static const RE2 kBlank("(?i)|-+|—|n/?a|nan|none|null");
  return RE2::FullMatch(cell, kBlank);
}

std::optional<bool> AnswerIn(const std::string& cell) {
  static const RE2 kYes(R"((?i)true|yes|y|1(?:\.0*)?|✓|✔|✅)");
  static const RE2 kNo(R"((?i)false|no|n|0(?:\.0*)?|✗|✘|❌)");
  if (RE2::FullMatch(cell, kYes)) return true;
  return RE2::FullMatch(cell, kNo) ? std::optional(false) : std::nullopt;
}

std::optional<v1::CaseStatus> StatusIn(const std::string& cell, v1::CaseStatus failure) {
  static const std::array<std::pair<RE2, v1::CaseStatus>, 7> kWords = {{
      {"(?i)ok|pass(?:ed)?|success(?:ful)?|succeeded|correct|valid|verified|done|completed?|"
       "not[ _](?:verified|run|checked)|unverified|unchecked",
       v1::CASE_STATUS_OK},
      {"(?is)(?:skip|unsupported|not[ _]supported|invalid_problem|misaligned_operand).*",
       v1::CASE_STATUS_SKIPPED},
      {"(?is)(?:wrong|incorrect|mismatch|invalid).*", v1::CASE_STATUS_WRONG_RESULT},
      {"(?is)time(?:d[ _])?out.*", v1::CASE_STATUS_TIMED_OUT},
      {"(?is)compil.*(?:error|fail).*", v1::CASE_STATUS_COMPILE_ERROR},
      {R"((?is).*(?:\boom\b|out[ _]of[ _]|error|exception|crash).*|internal)",
       v1::CASE_STATUS_CRASHED},
      {"(?is)fail.*", v1::CASE_STATUS_UNSPECIFIED},
  }};
  for (const auto& [pattern, status] : kWords) {
    if (RE2::FullMatch(cell, pattern))
      return status == v1::CASE_STATUS_UNSPECIFIED ? failure : status;
  }
  return std::nullopt;
}

Contents Survey(const Sheet& sheet, std::size_t column) {
  constexpr std::size_t kMostRows = 2000;
  Contents contents;
  std::set<double> distinct;
  for (const Row& row : sheet.rows().first(std::min(sheet.rows().size(), kMostRows))) {
    if (row[column].empty() || row.IsRemark()) continue;
    if (!PlainNumber(row[column]) && IsBlank(row[column])) {
      ++contents.blanks;
      continue;
    }
    std::optional<Amount> amount;
    try {
      amount = MeasurementAt(sheet, row, column);
    } catch (const Error&) {
      // Such as "1,234". If the column turns out to hold values, reading it names the cause.
      amount = Amount();
    }
    if (!amount || !(amount->rest.empty() || amount->rest == "x" || amount->rest == "%" ||
                     IsKnownUnit(amount->rest))) {
      const std::optional<v1::CaseStatus> status = StatusIn(row[column], v1::CASE_STATUS_CRASHED);
      ++contents.texts;
      contents.answers += AnswerIn(row[column]) ? 1 : 0;
      if (status) ++(status == v1::CASE_STATUS_OK ? contents.successes : contents.failures);
      continue;
    }
    const double number = amount->value;
    ++contents.numbers;
    if (!std::isfinite(number)) continue;
    distinct.insert(number);
    contents.largest = std::max(contents.largest, number);
    contents.ragged += std::fmod(number, 8) == 0 ? 0 : 1;
    contents.fractions += number != std::floor(number) ? 1 : 0;
    contents.odd += IsRound(number) ? 0 : 1;
    if (!amount->rest.empty() && UnitOf(amount->rest).better != v1::BETTER_NONE)
      contents.unit = UnitOf(amount->rest);
  }
  contents.recurs = 2 * distinct.size() <= contents.numbers;
  return contents;
}

}  // namespace gpubench::importers
