// What stands below a table of cases: footnotes, and failures in full.
#pragma once

#include <google/protobuf/repeated_ptr_field.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "client/format/text.h"
#include "gpubench/v1/result.pb.h"

namespace gpubench::client {

// Collects the cases' messages and warnings, and says each text once.
class Notes {
 public:
  // Gives the marks for the case's row, such as "[1][3]". The message becomes a footnote, unless
  // `status` is a failure.
  std::string Add(const std::string& name, v1::CaseStatus status, const std::string& message,
                  const google::protobuf::RepeatedPtrField<v1::Warning>& warnings);

  // Blocks of text, each of which ends with a line end.
  std::string Footnotes(const Style& style) const;
  std::string Failures(const Style& style) const;
  // Both, with long texts abridged.
  std::string Markdown() const;

 private:
  using Failure = std::pair<v1::CaseStatus, std::string>;

  std::string Mark(const std::string& text);
  // The cases that failed so; of many, the first few and a count.
  std::vector<std::string> NamesOf(const Failure& failure) const;

  std::vector<std::string> footnotes_;
  std::map<std::string, std::size_t> numbers_;
  std::vector<Failure> failures_;
  std::map<Failure, std::vector<std::string>> failed_cases_;
};

// One paragraph for each notice.
std::string Notices(const std::vector<std::string>& notices, const Style& style);
// Likewise, but of a bounded size.
std::string MarkdownNotices(const std::vector<std::string>& notices);

}  // namespace gpubench::client
