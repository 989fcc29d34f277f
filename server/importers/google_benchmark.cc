// Google Benchmark's JSON and CSV: a row for each repetition, and then rows of their statistics.
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "proto/common/text.h"
#include "server/importers/formats.h"

namespace gpubench::importers {
namespace {

// The keys and columns that are neither a time nor a counter.
constexpr auto kOwnKeys = std::to_array<std::string_view>(
    {"name", "family_index", "per_family_instance_index", "run_name", "run_type", "repetitions",
     "repetition_index", "threads", "aggregate_name", "aggregate_unit", "iterations", "real_time",
     "cpu_time", "time_unit", "label", "error_occurred", "error_message", "skipped",
     "skip_message"});

struct Line {
  // Without the suffix of a statistic.
  std::string name;
  // Tells benchmarks of one name apart, where the file can.
  std::string identity;
  // Such as "mean"; empty for a repetition.
  std::string statistic;
  double repetitions = 0;
  // Which repetition it is, where the file says.
  std::optional<double> index;
  v1::CaseStatus status = v1::CASE_STATUS_OK;
  std::string message;
  // Times are in seconds.
  std::vector<std::pair<std::string, double>> values;
};

using Names = std::set<std::string>;

// For the files that mark a statistic only by its suffix. Statistics never come alone, unlike a
// benchmark that is called reduce_mean.
void SplitSuffix(const Names& names, Line& line) {
  static const RE2 kStatistic("(?s)(.+)_(mean|median|stddev|cv|BigO|RMS)");
  std::string name;
  std::string statistic;
  if (!RE2::FullMatch(line.name, kStatistic, &name, &statistic)) return;
  const auto has = [&](const char* suffix) { return names.contains(name + suffix); };
  const bool fit = statistic == "BigO" || statistic == "RMS";
  if (fit ? !has("_BigO") : !has("_mean") || !has("_stddev")) return;
  line.name = name;
  line.statistic = statistic;
}

bool IsFit(const Line& line) { return line.statistic == "BigO" || line.statistic == "RMS"; }

std::optional<double> SecondsIn(const std::string& time_unit) {
  // Files from before there was a choice are in nanoseconds.
  if (time_unit.empty() || time_unit == "ns") return 1e-9;
  const Unit unit = UnitOf(time_unit);
  return unit.name == "s" ? std::optional(unit.scale) : std::nullopt;
}

class Reader {
 public:
  Reader(Cases& cases, std::string device) : cases_(cases), device_(std::move(device)) {}

  void Add(const Line& line) {
    Benchmark& benchmark = Find(line);
    if (line.statistic.empty()) {
      benchmark.has_repetitions = true;
    } else {
      // With repetitions, it only matters which there are.
      benchmark.statistics.emplace(line.statistic, benchmark.has_repetitions ? Line() : line);
      return;
    }
    if (line.status != v1::CASE_STATUS_OK) return benchmark.item->Miss(line.status, line.message);
    for (const auto& [name, value] : line.values)
      ReadingOf(benchmark, name).values.push_back(value);
  }

  // A benchmark without repetitions gets its values from their statistics.
  void Finish() {
    for (Benchmark& benchmark : benchmarks_) {
      if (benchmark.has_repetitions) continue;
      const auto mean = benchmark.statistics.find("mean");
      const auto centre =
          mean != benchmark.statistics.end() ? mean : benchmark.statistics.find("median");
      if (centre == benchmark.statistics.end()) {
        throw Invalid("{} has statistics, but no mean or median and no repetition.",
                      benchmark.item->result.name());
      }
      for (const auto& [name, value] : centre->second.values)
        ReadingOf(benchmark, name).values = {value};
      const auto spread = benchmark.statistics.find("stddev");
      if (spread == benchmark.statistics.end()) continue;
      for (const auto& [name, value] : spread->second.values) {
        ReadingOf(benchmark, name).deviation = value;
        ReadingOf(benchmark, name).count = spread->second.repetitions;
      }
    }
  }

 private:
  struct Benchmark {
    Case* item;
    bool has_repetitions = false;
    std::map<std::string, Line> statistics = {};
  };

  Benchmark& Find(const Line& line) {
    Benchmark*& known = by_identity_[{line.name, line.identity}];
    // Statistics end a benchmark's rows, so a row after them starts another of the same name.
    const bool ended =
        known != nullptr && (line.statistic.empty() ? !known->statistics.empty()
                                                    : known->statistics.contains(line.statistic));
    const bool apart = line.identity.empty() && line.statistic.empty() &&
                       (line.index ? line.index == 0 : known != last_);
    if (known == nullptr || ended || apart) {
      known = &benchmarks_.emplace_back(Benchmark{&cases_.AddNumbered(line.name)});
      if (!device_.empty())
        known->item->result.mutable_conditions()->mutable_device()->set_model(device_);
    }
    return *(last_ = known);
  }

  Reading& ReadingOf(Benchmark& benchmark, const std::string& name) {
    static const Unit kSeconds = UnitOf("s");
    if (name == "time") return benchmark.item->Read(name, kSeconds);
    // It says little of a GPU, and otherwise repeats the time.
    if (name == "cpu_time") return benchmark.item->Read(name, kSeconds, v1::METRIC_KIND_DERIVED);
    const auto [unit, is_new] = units_.try_emplace(name);
    if (is_new && name.ends_with("_per_second")) unit->second = UnitInName(name);
    return benchmark.item->Read(name, unit->second);
  }

  Cases& cases_;
  std::string device_;
  std::deque<Benchmark> benchmarks_;
  std::map<std::pair<std::string, std::string>, Benchmark*> by_identity_;
  std::map<std::string, Unit> units_;
  Benchmark* last_ = nullptr;
};

void AddCounter(const std::string& name, double value, Line& line) {
  line.values.emplace_back(name == "time" ? "time_counter" : name, value);
}

// Whether it says itself if it is a statistic.
bool IsMarked(Json row) {
  return row["run_type"].Text() == "iteration" || (row["aggregate_name"] && row["run_name"]);
}

Line LineOf(Json row, const Names& names) {
  Line line{.name = row["name"].Text(),
            .repetitions = row["repetitions"].Number().value_or(0),
            .index = row["repetition_index"].Number()};
  if (line.name.empty()) throw row.Wrong("this benchmark has no name.");
  if (row["family_index"])
    line.identity = row["family_index"].Text() + "/" + row["per_family_instance_index"].Text();
  if (row["aggregate_name"] && row["run_name"]) {
    line.name = row["run_name"].Text();
    line.statistic = row["aggregate_name"].Text();
  } else if (!IsMarked(row)) {
    SplitSuffix(names, line);
  }
  if (row["error_occurred"].IsTrue() || row["skipped"].IsTrue()) {
    line.status = row["skipped"].IsTrue() ? v1::CASE_STATUS_SKIPPED : v1::CASE_STATUS_CRASHED;
    line.message = row["error_message"].Text() + row["skip_message"].Text();
    return line;
  }
  if (IsFit(line)) return line;
  const std::optional<double> seconds = SecondsIn(row["time_unit"].Text());
  if (!seconds) throw row["time_unit"].Wrong("this is no unit of time.");
  line.values = {{"time", *seconds * row["real_time"].RequireNumber("real_time", row)}};
  if (row["cpu_time"])
    line.values.emplace_back("cpu_time", *seconds * row["cpu_time"].RequireNumber("cpu_time", row));
  for (const auto& [name, value] : row.NumbersBut(kOwnKeys)) AddCounter(name, value, line);
  return line;
}

}  // namespace

bool IsGoogleBenchmark(Json document) { return document["benchmarks"].IsArray(); }

void ReadGoogleBenchmark(Json document, Cases& cases) {
  // Google Benchmark names no device, but a program can add one to the context.
  const Json context = document["context"];
  Reader reader(cases, (context["device"] ? context["device"] : context["gpu_name"]).Text());
  std::vector<Json> rows = document["benchmarks"].Items();
  // Random interleaving must not change which of two benchmarks of one name is the second.
  std::ranges::stable_sort(rows, {}, [](Json row) {
    const auto index = [&](const char* key) { return std::fmax(row[key].Number().value_or(0), 0); };
    return std::pair(index("family_index"), index("per_family_instance_index"));
  });
  Names names;
  for (const Json row : rows) {
    if (!IsMarked(row)) names.insert(row["name"].Text());
  }
  for (const Json row : rows) {
    if (const Line line = LineOf(row, names); !IsFit(line)) reader.Add(line);
  }
  reader.Finish();
}

bool IsGoogleBenchmarkHeader(const Row& row) {
  return row.Find({"name"}) && row.Find({"real_time"}) && row.Find({"time_unit"});
}

void ReadGoogleBenchmarkCsv(const Sheet& sheet, Cases& cases) {
  const Row& header = sheet.header();
  const auto name = header.Find({"name"});
  const auto real_time = header.Find({"real_time"});
  const auto cpu_time = header.Find({"cpu_time"});
  const auto iterations = header.Find({"iterations"});
  const auto time_unit = header.Find({"time_unit"});
  const auto error = header.Find({"error_occurred"});
  const auto message = header.Find({"error_message"});
  std::map<std::size_t, std::string> counters;
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    const Row title{.cells = {header[i]}};
    const auto is = [&](std::string_view key) { return title.Find({key}).has_value(); };
    if (header[i].empty() || std::ranges::any_of(kOwnKeys, is)) continue;
    counters[i] = is("bytes_per_second")   ? "bytes_per_second"
                  : is("items_per_second") ? "items_per_second"
                                           : header[i];
  }

  Names names;
  for (const Row& row : sheet.rows()) names.insert(row[name]);
  Reader reader(cases, "");
  std::string repeated;
  for (const Row& row : sheet.rows()) {
    // A line of the program's own.
    if (row.cells.size() == 1) continue;
    Line line{.name = row[name]};
    SplitSuffix(names, line);
    // Repetitions are always followed by their statistics.
    if (!names.contains(line.name + "_mean") && row[error].empty()) line.index = 0;
    // A statistic that the program defines has any suffix, and follows the usual ones.
    if (line.statistic.empty() && !repeated.empty() && line.name.starts_with(repeated + "_") &&
        row[iterations] == (&row)[-1][iterations]) {
      continue;
    }
    repeated = line.statistic.empty() ? "" : line.name;
    if (IsFit(line)) continue;
    if (row[real_time].empty() || Lower(row[error]) == "true") {
      if (row[error].empty()) throw row.Wrong("it has neither a real_time nor an error.");
      line.status = Lower(row[error]) == "true" ? v1::CASE_STATUS_CRASHED : v1::CASE_STATUS_SKIPPED;
      line.message = row[message];
      reader.Add(line);
      continue;
    }
    const std::optional<double> seconds = SecondsIn(row[time_unit]);
    if (!seconds || row[time_unit].empty()) throw row.Wrong("its time_unit is no unit of time.");
    line.repetitions = sheet.NumberAt(row, iterations).value_or(0);
    line.values = {{"time", *seconds * sheet.NumberAt(row, real_time).value_or(NAN)}};
    if (const auto value = sheet.NumberAt(row, cpu_time))
      line.values.emplace_back("cpu_time", *seconds * *value);
    for (const auto& [column, counter] : counters) {
      const std::optional<Amount> amount = sheet.AmountAt(row, column);
      if (amount && amount->rest.empty()) AddCounter(counter, amount->value, line);
    }
    reader.Add(line);
  }
  reader.Finish();
}

}  // namespace gpubench::importers
