#include "server/importers/import.h"

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/importers/formats.h"
#include "server/importers/layout.h"

namespace gpubench::importers {
namespace {

constexpr std::size_t kMaxColumns = 5000;

using Documents = std::vector<Json>;

template <void (*kRead)(Json, Cases&)>
void Each(const Documents& documents, Cases& cases) {
  for (const Json document : documents) kRead(document, cases);
}

// A log line such as {"elapsed": 3} looks just like folly's map, which spans several lines.
void ReadLoneFolly(const Documents& documents, Cases& cases) {
  Documents wanted = documents;
  if (wanted.size() > 1) std::erase_if(wanted, [](Json document) { return document.OnOneLine(); });
  if (wanted.empty()) {
    throw Invalid("several lines look like folly's results. Post the file without its log lines.");
  }
  Each<ReadFolly>(wanted, cases);
}

struct JsonFormat {
  v1::InputFormat name;
  bool (*fits)(Json);
  void (*read)(const Documents&, Cases&);
};

// The most particular first.
constexpr auto kJsonFormats = std::to_array<JsonFormat>({
    {v1::INPUT_FORMAT_NVBENCH, IsNvbench, Each<ReadNvbench>},
    {v1::INPUT_FORMAT_PYTEST_BENCHMARK, IsPytestBenchmark, Each<ReadPytestBenchmark>},
    {v1::INPUT_FORMAT_GOOGLE_BENCHMARK, IsGoogleBenchmark, Each<ReadGoogleBenchmark>},
    {v1::INPUT_FORMAT_PYTORCH, IsPytorch, ReadPytorch},
    {v1::INPUT_FORMAT_HELION, IsPytorch, ReadPytorch},
    {v1::INPUT_FORMAT_HYPERFINE, IsHyperfine, Each<ReadHyperfine>},
    {v1::INPUT_FORMAT_GITHUB_ACTION_BENCHMARK, IsNamedValues, Each<ReadNamedValues>},
    {v1::INPUT_FORMAT_TRITONBENCH, IsTritonbench, Each<ReadTritonbench>},
    {v1::INPUT_FORMAT_FOLLY, IsFolly, ReadLoneFolly},
});

bool Allows(v1::InputFormat wanted, v1::InputFormat format) {
  return wanted == v1::INPUT_FORMAT_UNSPECIFIED || wanted == format;
}

// The documents of each format that the text has, by its place in kJsonFormats.
std::map<std::size_t, Documents> Sort(const JsonText& json, v1::InputFormat wanted) {
  std::map<std::size_t, Documents> sorted;
  for (const Json document : json.documents()) {
    const auto format = std::ranges::find_if(kJsonFormats, [&](const JsonFormat& each) {
      return Allows(wanted, each.name) && each.fits(document);
    });
    if (format != kJsonFormats.end()) sorted[format - kJsonFormats.begin()].push_back(document);
  }
  return sorted;
}

bool ReadSheet(std::string_view text, Cases& cases, Findings& findings) {
  const v1::InputFormat wanted = cases.options().format();
  if (Allows(wanted, v1::INPUT_FORMAT_GOOGLE_BENCHMARK)) {
    auto sheet = FindSheet(text, [](auto rows) { return IsGoogleBenchmarkHeader(rows[0]); });
    if (!sheet) sheet = GoogleConsoleSheet(text);
    if (sheet) ReadGoogleBenchmarkCsv(*sheet, cases);
    if (sheet) return true;
  }
  auto sheet = FindSheet(text, [&](auto rows) { return IsToolHeader(rows[0], wanted); });
  const bool is_a_tools = sheet.has_value();
  if (!sheet && Allows(wanted, v1::INPUT_FORMAT_TABLE)) {
    // This header is sure enough to be looked for below lines that could pass for a table.
    sheet = FindSheet(text, [](auto rows) {
      return rows[0].Find({"name", "case", "benchmark"}) && rows[0].Find({"value"});
    });
    if (!sheet) sheet = FindSheet(text, IsTableHeader);
  }
  if (!sheet) return false;
  if (sheet->rows().empty()) throw sheet->header().Wrong("no results follow this header.");
  if (sheet->header().cells.size() > kMaxColumns)
    throw sheet->header().Wrong("a table may have {} columns at most.", kMaxColumns);
  findings.has_table = true;
  ReadTable(*sheet, is_a_tools ? ToolLayout(*sheet, cases.options()) : InferLayout(*sheet, cases),
            cases);
  return true;
}

// Flattened, it is several times as fast.
[[gnu::flatten]] void RequireText(std::string_view content) {
  namespace utf = boost::locale::utf;
  for (const char *at = content.data(), *end = at + content.size(); at != end;) {
    const char* start = at;
    const utf::code_point code = utf::utf_traits<char>::decode(at, end);
    if (code != 0 && code != utf::illegal && code != utf::incomplete) continue;
    throw Invalid("line {} is not UTF-8 text. Save the file as UTF-8, and do not compress it.",
                  1 + std::ranges::count(content.substr(0, start - content.data()), '\n'));
  }
}

void Read(std::string_view text, Cases& cases, Findings& findings) {
  const v1::InputFormat wanted = cases.options().format();
  RequireText(text);
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos)
    throw Invalid("it is empty. Did the benchmark fail before it wrote anything?");

  const JsonText json(wanted == v1::INPUT_FORMAT_TABLE ? "" : text);
  std::map<std::size_t, Documents> sorted = Sort(json, wanted);
  // Beside anything else, what looks like folly's is a log line.
  const bool only_a_line = std::ranges::all_of(json.documents(), &Json::OnOneLine);
  if (sorted.size() > 1) sorted.erase(kJsonFormats.size() - 1);
  const bool only_folly = sorted.contains(kJsonFormats.size() - 1);
  if ((sorted.empty() || only_folly) && only_a_line && ReadSheet(text, cases, findings)) return;
  for (const auto& [format, documents] : sorted) kJsonFormats.at(format).read(documents, cases);
  if (!sorted.empty()) return;
  if (wanted != v1::INPUT_FORMAT_UNSPECIFIED)
    throw Invalid("it is not in the format {}. Leave --input-format out.", Word(wanted));
  throw Invalid(
      "{} Post the results of Google Benchmark, nvbench, pytest-benchmark, hyperfine, folly, "
      "PyTorch or tritonbench, or a table with a header such as name,value,unit.",
      json.documents().empty() ? "it has neither JSON nor a table of numbers."
                               : "its JSON has no results in a known format.");
}

}  // namespace

std::vector<v1::CaseResult> Import(const std::string& file_name, std::string_view content,
                                   const v1::ImportOptions& options, Findings& findings) {
  try {
    Cases cases(options, file_name, findings);
    Read(content, cases, findings);
    return cases.Finish();
  } catch (const Error& error) {
    throw Error(error.code(), "{}: {}", file_name, error.what());
  }
}

}  // namespace gpubench::importers
