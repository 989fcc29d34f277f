#include "client/format/csv.h"

#include <fmt/format.h>

#include "client/format/text.h"

namespace gpubench::client {

Csv& Csv::Text(std::string_view text) {
  std::string field = PrintableLines(text);
  const std::size_t first = field.find_first_not_of(" \t\n");
  if (first != std::string::npos && field.find_first_of("=+-@") == first)
    field = fmt::format("'{}", field);
  // Some spreadsheets also split at semicolons and tabs, where a formula could then start.
  if (field.find_first_of(",;\t\"\n") == std::string::npos) {
    text_ += field + ',';
    return *this;
  }
  text_ += '"';
  for (const char c : field) text_.append(c == '"' ? 2 : 1, c);
  text_ += "\",";
  return *this;
}

Csv& Csv::Number(double number, bool present) {
  text_ += present ? fmt::format("{},", number) : ",";
  return *this;
}

Csv& Csv::Bounds(const v1::Interval& interval, bool present) {
  return Number(interval.low(), present).Number(interval.high(), present);
}

Csv& Csv::Note(const std::string& message,
               const google::protobuf::RepeatedPtrField<v1::Warning>& warnings) {
  std::vector<std::string> parts = {message};
  for (const v1::Warning& warning : warnings) parts.push_back(warning.message());
  return Text(Join(parts, " "));
}

void Csv::EndRow() { text_.back() = '\n'; }

}  // namespace gpubench::client
