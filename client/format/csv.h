// CSV that scripts read back exactly and that spreadsheets do not execute.
#pragma once

#include <google/protobuf/repeated_ptr_field.h>

#include <string>
#include <string_view>

#include "gpubench/v1/result.pb.h"

namespace gpubench::client {

// Builds the text field by field, with the quoting of RFC 4180 and "\n" line ends.
class Csv {
 public:
  explicit Csv(std::string_view header) : text_(std::string(header) + '\n') {}

  // Made printable, and with "'" before what a spreadsheet would take for a formula.
  Csv& Text(std::string_view text);
  // The shortest digits that read back as the same double; an empty field unless `present`.
  Csv& Number(double number, bool present = true);
  // Two fields, low and high; both empty unless `present`.
  Csv& Bounds(const v1::Interval& interval, bool present);
  // One field with a case's message, then its warnings.
  Csv& Note(const std::string& message,
            const google::protobuf::RepeatedPtrField<v1::Warning>& warnings);
  void EndRow();

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace gpubench::client
