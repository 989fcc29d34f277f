// The one model of every table: what each column is.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/importers/cases.h"
#include "server/importers/rows.h"

namespace gpubench::importers {

using Place = std::optional<std::size_t>;

enum class Role : std::uint8_t {
  kIgnored,
  kName,
  // A part of the name only where rows of one name differ in it, as in the grids of a kernel.
  kApart,
  kValue,
  // A value's statistic, unit or metric; or the device, or a failure's message.
  kDetail,
  kStatus,
};

// How a cell stands in a case's name.
enum class Spelling : std::uint8_t {
  // "N=1024", but "bf16".
  kTitledIfNumber,
  // Also "causal=True".
  kTitledIfNumberOrAnswer,
  kTitled,
  kBare,
  // "gemm/", before all others.
  kFolder,
};

struct Column {
  Role role = Role::kIgnored;

  // Of a name.
  Spelling spelling = Spelling::kTitledIfNumberOrAnswer;
  // Whose cell stands for the title.
  Place title_from;

  // Of a value or a status. The columns of a variant make a case of their own from each row.
  std::string variant;

  // Of a value. Without a metric, the unit gives its name.
  std::string metric;
  Unit unit;
  v1::MetricKind kind = v1::METRIC_KIND_SIGNAL;
  // Whether `unit` is final. Otherwise the options give one where the file has none.
  bool is_settled = false;
  Place metric_from, unit_from, count, deviation, relative_deviation, low, high;

  // Of a status: what "true" and "false" mean.
  v1::CaseStatus if_yes = v1::CASE_STATUS_OK;
  v1::CaseStatus if_no = v1::CASE_STATUS_CRASHED;
};

struct Layout {
  std::vector<std::size_t> With(Role role) const;

  std::vector<Column> columns;
  Place device, message;
  // The program that writes such tables, if it is known.
  std::string writer;
  // Our names for the writer's metrics.
  std::map<std::string, std::string> metric_names;
  // A profiler's metrics are so many that all but the time are only shown, as far as they fit.
  bool is_profile = false;
  // The first row below the header has the columns' units.
  bool has_units_row = false;
  // gpubench wrote it.
  bool is_own = false;
};

// The roles that the options give columns. Throws an Error for a column that is not there.
struct Choices {
  Choices(const Row& header, const v1::ImportOptions& options);

  // The role that the options leave a column, which would have `own` without them.
  Role RoleOf(std::size_t column, Role own) const;

  std::map<std::size_t, Role> roles;
  bool lists_names = false;
  bool lists_values = false;
};

// The flags that ask for these roles, for a shell.
std::string FlagsFor(const Row& header, const Layout& layout);

// The layout of a known program's table, which `options` may name and amend.
bool IsToolHeader(const Row& header, v1::InputFormat wanted);
Layout ToolLayout(Sheet& sheet, const v1::ImportOptions& options);

// Whether the first row is the header of any other table. Only the rows below it may show that.
bool IsTableHeader(std::span<const Row> rows);
// The layout that its titles and cells show. Throws an Error if they leave doubt.
Layout InferLayout(const Sheet& sheet, Cases& cases);

void ReadTable(const Sheet& sheet, const Layout& layout, Cases& cases);

}  // namespace gpubench::importers
