// The tables of known programs.
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "proto/common/text.h"
#include "server/importers/cells.h"
#include "server/importers/formats.h"
#include "server/importers/headings.h"
#include "server/importers/layout.h"

namespace gpubench::importers {
namespace {

constexpr auto kDerived = v1::METRIC_KIND_DERIVED;

// Builds a layout from patterns for whole titles, in any letter case.
class Description {
 public:
  Description(Sheet& sheet, const std::string& writer) : sheet(sheet) {
    layout.writer = writer;
    layout.columns.resize(sheet.header().cells.size());
  }

  // The first such column from `start` on.
  Place Find(const std::string& pattern, std::size_t start = 0) const {
    const RE2 title("(?i)" + pattern);
    for (std::size_t i = start; i < layout.columns.size(); ++i) {
      if (RE2::FullMatch(sheet.header()[i], title)) return i;
    }
    return std::nullopt;
  }

  Place Detail(const std::string& pattern, std::size_t start = 0) {
    const Place place = Find(pattern, start);
    if (place) layout.columns[*place].role = Role::kDetail;
    return place;
  }

  void Set(const std::string& pattern, const Column& column) {
    for (Place at = Find(pattern); at; at = Find(pattern, *at + 1)) layout.columns[*at] = column;
  }

  void Name(const std::string& pattern, Spelling spelling) {
    Set(pattern, {.role = Role::kName, .spelling = spelling});
  }

  // A unit in the title's brackets goes before `unit`. Without such a column, the result is unused.
  Column& Value(const std::string& pattern, const std::string& metric, const char* unit,
                v1::MetricKind kind = v1::METRIC_KIND_SIGNAL) {
    const Place place = Find(pattern);
    const Unit own = TitleOf(sheet.header()[place]).unit;
    Column& column = place ? layout.columns[*place] : unused_;
    column = Column{.role = Role::kValue, .metric = metric, .unit = own, .kind = kind};
    if (own.name.empty()) column.unit = UnitOf(unit);
    return column;
  }

  Sheet& sheet;
  Layout layout;

 private:
  Column unused_;
};

void Own(Description& table) {
  table.layout.is_own = true;
  table.Name("case", Spelling::kBare);
  table.Set("status", {.role = Role::kStatus});
  table.layout.message = table.Detail("note");
  Column& value = table.Value("value", "", "");
  value.metric_from = table.Detail("metric");
  value.unit_from = table.Detail("unit");
  value.low = table.Detail("low");
  value.high = table.Detail("high");
}

// The problem's arguments follow Status. From op_class on, they describe the operation.
void Cutlass(Description& table) {
  const std::size_t bytes = table.Find("Bytes|Runtime").value_or(0);
  const std::size_t kernel = table.Find("op_class").value_or(bytes);
  for (std::size_t i = table.Find("Status").value_or(0) + 1; i < bytes; ++i)
    table.layout.columns[i] = {.role = i < kernel ? Role::kName : Role::kApart,
                               .spelling = Spelling::kTitled};
  // The columns of --tags.
  for (std::size_t i = 0; i < table.Find("Problem").value_or(0); ++i)
    table.layout.columns[i].role = Role::kApart;
  table.Name("Provider|Operation", Spelling::kFolder);
  table.Set("Disposition|Status", {.role = Role::kStatus});
  table.Value("Runtime", "time", "ms");
  // The profiler divides by 2^30.
  table.Value("GB/s", "bandwidth", "GiB/s", kDerived);
  table.Value("GFLOPs", "flops", "GFLOP/s", kDerived);
}

// A row is a launch on the raw page, and one metric of a launch on the others.
void NsightCompute(Description& table) {
  table.sheet.AssumeDecimalPoint();
  table.layout.is_profile = true;
  table.layout.metric_names = {{"Duration", "time"}, {"gpu__time_duration.sum", "time"}};
  table.Name("Kernel Name", Spelling::kBare);
  table.Set("(?:Block|Grid) Size", {.role = Role::kApart});
  Column& value = table.Value("Metric Value", "", "");
  value.metric_from = table.Detail("Metric Name");
  value.unit_from = table.Detail("Metric Unit");
  if (value.metric_from) return;
  table.layout.has_units_row = table.sheet.rows()[0][0].empty();
  for (Place at = table.Find(".*__.*"); at; at = table.Find(".*__.*", *at + 1))
    table.layout.columns[*at] = {.role = Role::kValue, .metric = table.sheet.header()[at]};
  table.Set("device__.*", {});
  table.layout.device = table.Detail("device__attribute_display_name");
}

void NsightSystems(Description& table) {
  table.Name("Name|Kernel Name|Operation|Range", Spelling::kBare);
  table.Set("Category|Style|NVTX Range|(?:Grid|Block)XYZ|(?:Grd|Blk)[XYZ]|Bytes.*",
            {.role = Role::kApart});
  Column& time = table.Value(R"((?:Avg|Average|Duration) ?(?:\(\w+\))?)", "", "ns");
  time.count = table.Detail("Instances|Num Calls|Calls|Count|Operations");
  time.deviation = table.Detail("StdDev.*");
}

// The axes of later benchmarks follow the summaries of the first. Only summaries have fractions or
// a unit.
void Nvbench(Description& table) {
  for (std::size_t i = 0; i < table.layout.columns.size(); ++i) {
    const bool is_axis = i < table.Find("Skipped") || (table.sheet.rows()[0][i].empty() &&
                                                       Survey(table.sheet, i).fractions == 0 &&
                                                       !table.sheet.header()[i].ends_with(')'));
    if (is_axis) table.layout.columns[i] = {.role = Role::kName, .spelling = Spelling::kTitled};
  }
  table.Set(R"(Samples|Noise.*|BWUtil.*|.* \(pow2\))", {});
  table.Name("Benchmark", Spelling::kFolder);
  table.layout.device = table.Detail("Device Name");
  table.Set(
      "Skipped",
      {.role = Role::kStatus, .if_yes = v1::CASE_STATUS_SKIPPED, .if_no = v1::CASE_STATUS_OK});
  const std::string gpu = R"(GPU Time \(sec\))";
  const std::string cpu = R"(CPU Time \(sec\))";
  const bool has_gpu = table.Find(gpu).has_value();
  table.Value(cpu, "cpu_time", "s", kDerived);
  table.Value(R"(Batch GPU \(sec\))", has_gpu || table.Find(cpu) ? "batch_time" : "time", "s");
  Column& time = table.Value(has_gpu ? gpu : cpu, "time", "s");
  time.count = table.Detail("Samples");
  time.relative_deviation = table.Detail("Noise", table.Find(has_gpu ? gpu : cpu).value_or(0));
  table.Value("GlobalMem BW.*", "bandwidth", "B/s", kDerived);
  table.Value("Elem/s.*", "items_per_second", "items/s", kDerived);
}

void Liger(Description& table) {
  table.layout.metric_names = {{"speed", "time"}};
  table.Name("kernel_name|kernel_provider|kernel_operation_mode", Spelling::kFolder);
  table.Set(
      "x_value",
      {.role = Role::kName, .spelling = Spelling::kTitled, .title_from = table.Detail("x_name")});
  table.Name("extra_benchmark_config_str", Spelling::kBare);
  Column& median = table.Value("y_value_50", "", "");
  median.metric_from = table.Detail("metric_name");
  median.unit_from = table.Detail("metric_unit");
  // The project gathers the results of several GPUs in one file.
  const Place gpu = table.layout.device = table.Detail("gpu_name");
  const auto rows = table.sheet.rows();
  if (std::ranges::any_of(
          rows, [&](const Row& row) { return !row.IsRemark() && row[gpu] != rows[0][gpu]; }))
    table.Name("gpu_name", Spelling::kBare);
}

void Hyperfine(Description& table) {
  table.Name("command", Spelling::kBare);
  table.Value("mean", "time", "s");
}

// Its columns are such as "triton_softmax-latency". Those before the first give the shape.
void Tritonbench(Description& table) {
  static const RE2 kParts(R"((?s)(.+)-(\w+))");
  bool has_value = false;
  for (std::size_t i = 0; i < table.layout.columns.size(); ++i) {
    Column& column = table.layout.columns[i];
    std::string metric;
    if (i > 0 && RE2::FullMatch(table.sheet.header()[i], kParts, &column.variant, &metric)) {
      column.role = Role::kValue;
      std::tie(column.metric, column.unit) = TritonbenchMetric(Lower(metric));
      has_value = true;
    } else if (!has_value && !table.sheet.header()[i].empty()) {
      column = {.role = Role::kName, .spelling = Spelling::kTitledIfNumber};
    }
  }
}

struct Tool {
  v1::InputFormat format;
  const char* writer;
  // Patterns, each of which some title must fit.
  std::vector<std::string> titles;
  void (*describe)(Description&);
};

const Tool* ToolOf(const Row& header, v1::InputFormat wanted) {
  static const std::array kTools = {
      Tool{v1::INPUT_FORMAT_TABLE,
           "gpubench",
           {"run", "case", "status", "metric", "value", "low"},
           Own},
      Tool{v1::INPUT_FORMAT_CUTLASS,
           "the CUTLASS profiler",
           {"Operation", "Disposition", "Status", "Runtime"},
           Cutlass},
      Tool{v1::INPUT_FORMAT_NCU,
           "Nsight Compute",
           {"Kernel Name", "Metric Value|.*__.*"},
           NsightCompute},
      Tool{
          v1::INPUT_FORMAT_NSYS,
          "Nsight Systems",
          {R"(Time ?\(%\)|Total \(\w+\)|CorrId)", R"((?:Avg|Average|Duration) ?(?:\(\w+\))?)",
           "Instances|Num Calls|Calls|Count|Operations|CorrId", "Name|Kernel Name|Operation|Range"},
          NsightSystems},
      Tool{v1::INPUT_FORMAT_NVBENCH, "nvbench", {"Benchmark", "Device Name", "Skipped"}, Nvbench},
      Tool{
          v1::INPUT_FORMAT_LIGER, "Liger", {"kernel_provider", "metric_name", "y_value_50"}, Liger},
      Tool{v1::INPUT_FORMAT_HYPERFINE,
           "hyperfine",
           {"command", "mean", "stddev", "user", "system"},
           Hyperfine},
      Tool{v1::INPUT_FORMAT_TRITONBENCH,
           "tritonbench",
           {"(?s).+-(?:latency|gbps|tflops|speedup|accuracy)"},
           Tritonbench}};
  // Each line at a file's start is tried as a header, so the patterns are compiled once.
  static const std::map<std::string, RE2> kPatterns = [] {
    std::map<std::string, RE2> patterns;
    for (const Tool& tool : kTools) {
      for (const std::string& title : tool.titles) patterns.try_emplace(title, "(?i)" + title);
    }
    return patterns;
  }();
  const auto has = [&](const std::string& pattern) {
    return std::ranges::any_of(header.cells, [&](const std::string& cell) {
      return RE2::FullMatch(cell, kPatterns.at(pattern));
    });
  };
  const auto* tool = std::ranges::find_if(kTools, [&](const Tool& one) {
    return (wanted == v1::INPUT_FORMAT_UNSPECIFIED || wanted == v1::INPUT_FORMAT_TABLE ||
            wanted == one.format) &&
           header.cells.size() > 1 && std::ranges::all_of(one.titles, has);
  });
  return tool == kTools.end() ? nullptr : tool;
}

}  // namespace

bool IsToolHeader(const Row& header, v1::InputFormat wanted) {
  return ToolOf(header, wanted) != nullptr && std::ranges::none_of(header.cells, IsBareNumber);
}

Layout ToolLayout(Sheet& sheet, const v1::ImportOptions& options) {
  const Tool& tool = *ToolOf(sheet.header(), options.format());
  Description table(sheet, tool.writer);
  tool.describe(table);
  const Choices choices(sheet.header(), options);
  for (std::size_t i = 0; i < table.layout.columns.size(); ++i) {
    Column& column = table.layout.columns[i];
    const Role role = choices.RoleOf(i, column.role);
    if (role == Role::kValue && column.role != role) {
      const std::string& title = sheet.header()[i];
      column = {.metric = TitleOf(title).name,
                .unit = HeadingOf(title, /*has_fractions=*/true).unit};
    }
    column.role = role;
  }
  return table.layout;
}

}  // namespace gpubench::importers
