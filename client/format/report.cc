#include "client/format/report.h"

#include <google/protobuf/util/json_util.h>

#include "proto/error.h"

namespace gpubench::client {
namespace {

std::string Json(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  // Otherwise a value of zero, or a gate that failed, would be missing.
  options.always_print_primitive_fields = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw Error(Code::kInternal, "Cannot write JSON: {}", status.ToString());
  return json;
}

}  // namespace

Format ParseFormat(std::string_view name) {
  if (name == "table") return Format::kTable;
  if (name == "csv") return Format::kCsv;
  if (name == "json") return Format::kJson;
  throw Invalid(R"("{}" is not a format. Choose table, csv or json.)", name);
}

std::string Render(const Report& report, Format format, const Style& style) {
  switch (format) {
    case Format::kTable:
      return report.table(style);
    case Format::kCsv:
      return report.csv();
    case Format::kJson:
      break;
  }
  return Json(report.message);
}

}  // namespace gpubench::client
