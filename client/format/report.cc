#include "client/format/report.h"

#include "client/format/markdown.h"
#include "proto/common/error.h"
#include "proto/common/json.h"

namespace gpubench::client {
namespace {

std::string Json(const google::protobuf::Message& message) {
  // Without default values, a time of zero or a gate that failed would be missing.
  auto options = WithDefaultValues();
  options.add_whitespace = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw Error(Code::kInternal, "Cannot write JSON: {}", status.ToString());
  return json;
}

std::string FencedLines(const std::string& text) {
  std::vector<std::size_t> ends = {0};
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n') ends.push_back(i);
  }
  return FitMarkdown(ends.size() - 1, "line",
                     [&](std::size_t count) { return Fenced(text.substr(0, ends[count])); });
}

}  // namespace

Format ParseFormat(std::string_view name) {
  if (name == "table") return Format::kTable;
  if (name == "csv") return Format::kCsv;
  if (name == "json") return Format::kJson;
  if (name == "markdown") return Format::kMarkdown;
  if (name == "junit") return Format::kJunit;
  if (name == "html") return Format::kHtml;
  if (name == "header") return Format::kHeader;
  throw Invalid(R"("{}" is not a format. Choose table, csv, json, markdown, junit or html.)", name);
}

std::string Render(const Report& report, Format format, const Style& style) {
  switch (format) {
    case Format::kTable:
      return report.table(style);
    case Format::kCsv:
      return report.csv();
    case Format::kMarkdown:
      return report.markdown ? report.markdown() : FencedLines(report.table({}));
    case Format::kJunit:
      return report.junit();
    case Format::kHtml:
      return report.html();
    case Format::kHeader:
      if (report.header) return report.header();
      throw Invalid("Only a run of `gpubench tune` has a header.");
    case Format::kJson:
      break;
  }
  return Json(report.message);
}

}  // namespace gpubench::client
