#include <google/protobuf/util/time_util.h>

#include "client/format/csv.h"
#include "client/format/report.h"
#include "client/format/table.h"
#include "client/format/text.h"
#include "proto/common/describe.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

using google::protobuf::util::TimeUtil;

Cell StateCell(const v1::Token& token) {
  if (token.has_revoked()) return {"revoked " + LocalTime(token.revoked()), Colour::kRed};
  if (!token.has_expires()) return {"works"};
  if (token.expires() <= TimeUtil::GetCurrentTime())
    return {"expired " + LocalTime(token.expires()), Colour::kYellow};
  return {"works until " + LocalTime(token.expires())};
}

std::string TokensTable(const v1::ListTokensResponse& response, const Style& style) {
  if (response.tokens().empty()) return "No tokens. `gpubench admin token create` makes one.\n";
  Table table({{"name"},
               {"user"},
               {"role"},
               {"project", Column::Kind::kWrapping},
               {"created", Column::Kind::kText, 1},
               {"by", Column::Kind::kText, 1},
               {"state"}});
  for (const v1::Token& token : response.tokens()) {
    table.Add({{token.name()},
               {token.user()},
               {Word(token.role())},
               {token.project()},
               {LocalTime(token.created())},
               {token.created_by()},
               StateCell(token)});
  }
  return table.Render(style);
}

std::string TokensCsv(const v1::ListTokensResponse& response) {
  Csv csv("name,user,role,project,created,created_by,expires,revoked");
  for (const v1::Token& token : response.tokens()) {
    csv.Text(token.name()).Text(token.user()).Text(Word(token.role())).Text(token.project());
    csv.Text(TimeUtil::ToString(token.created())).Text(token.created_by());
    csv.Text(token.has_expires() ? TimeUtil::ToString(token.expires()) : "");
    csv.Text(token.has_revoked() ? TimeUtil::ToString(token.revoked()) : "").EndRow();
  }
  return csv.text();
}

}  // namespace

Report TokensReport(const v1::ListTokensResponse& response) {
  return {.message = response,
          .table = [&](const Style& style) { return TokensTable(response, style); },
          .csv = [&] { return TokensCsv(response); }};
}

}  // namespace gpubench::client
