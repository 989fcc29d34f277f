#include "server/build/listing.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <filesystem>
#include <set>

#include "proto/common/text.h"

namespace gpubench::build {
namespace {

using Lines = std::vector<std::string>;

// Gathers a listing, with a quote before each run of instructions that come from one line.
class Writer {
 public:
  explicit Writer(Quoter& quoter) : quoter_(quoter) {}

  // For inlined code, this is called for each place, from the innermost outwards. The first that is
  // in the suite is quoted.
  void From(const std::string& path, std::size_t line) {
    if (is_quoted_ || line == 0) return;
    const std::optional<std::string> quote = quoter_.Quote(path, line);
    is_quoted_ = quote.has_value();
    next_ = quote.value_or(
        fmt::format("// {}:{}", std::filesystem::path(path).filename().string(), line));
  }

  void StartPlace() { is_quoted_ = false; }

  void Instruction(const std::string& text) {
    if (next_ != last_) text_ += (last_ = next_) + "\n";
    StartPlace();
    text_ += "    " + text + "\n";
  }

  void Label(const std::string& text) { text_ += text + "\n"; }
  std::string text() const { return ValidUtf8(text_); }

 private:
  Quoter& quoter_;
  std::string text_;
  std::string next_;
  std::string last_;
  bool is_quoted_ = false;
};

// `symbol`, and then the functions that it names, directly or not, as `call` finds them.
Lines WithCallees(const std::map<std::string, Lines>& functions, const std::string& symbol,
                  const RE2& call) {
  Lines lines;
  Lines order = {symbol};
  for (std::size_t next = 0; next < order.size() && functions.contains(symbol); ++next) {
    for (const std::string& line : functions.at(order[next])) {
      lines.push_back(line);
      std::string callee;
      if (RE2::PartialMatch(line, call, &callee) && functions.contains(callee) &&
          std::ranges::count(order, callee) == 0)
        order.push_back(callee);
    }
  }
  return lines;
}

// "LDG.128" for LDG.E.128.CONSTANT.
std::string KindOf(const std::string& opcode) {
  static const std::set<std::string> kMoves = {"LD", "LDG", "LDGSTS", "LDL", "LDS",
                                               "ST", "STG", "STL",    "STS"};
  static const RE2 kWidth(R"(\.[US]?(8|16|64|128|256)(?:\.|$))");
  std::string kind = opcode.substr(0, opcode.find('.'));
  if (!kMoves.contains(kind)) return kind;
  std::string width = "32";
  RE2::PartialMatch(opcode, kWidth, &width);
  return kind + "." + width;
}

}  // namespace

std::optional<std::string> Quoter::Quote(const std::string& path, std::size_t line) {
  constexpr std::size_t kMaxQuoteBytes = 300;
  const auto [known, is_new] = files_.try_emplace(path);
  auto& [file, lines] = known->second;
  if (is_new) {
    const std::string whole = "/" + std::filesystem::path(path).lexically_normal().string();
    for (const v1::File& own : sources_.files()) {
      if (whole.ends_with("/" + own.path()) &&
          (file == nullptr || own.path().size() > file->path().size()))
        file = &own;
    }
    if (file != nullptr) boost::split(lines, read_(file->digest()), boost::is_any_of("\n"));
  }
  if (file == nullptr || line > lines.size()) return std::nullopt;
  return fmt::format("// {}:{}: {}", file->path(), line,
                     ValidUtf8(boost::trim_copy(lines[line - 1]).substr(0, kMaxQuoteBytes)));
}

std::string SassOf(const std::string& disassembly, const std::string& symbol, Quoter& quoter) {
  static const RE2 kSection(R"(\s*\.section\s+\.text\.([^,]+),.*)", RE2::Latin1);
  static const RE2 kNamed(R"(`\(([^)]+)\))", RE2::Latin1);
  static const RE2 kPlace(R"re(//## File "([^"]*)", line (\d+))re", RE2::Latin1);
  static const RE2 kInstruction(R"(\s*(/\*[0-9a-f]+\*/)\s*(.*?)\s*;.*)", RE2::Latin1);
  std::map<std::string, Lines> functions;
  std::string current;
  for (std::string& line : Split(disassembly, '\n')) {
    if (line.starts_with("//----")) current.clear();
    if (!RE2::FullMatch(line, kSection, &current)) functions[current].push_back(std::move(line));
  }
  Writer writer(quoter);
  for (std::string& line : WithCallees(functions, symbol, kNamed)) {
    boost::erase_all(line, "$" + symbol + "$");
    boost::replace_all(line, "(" + symbol + ")", "(kernel)");
    std::string first;
    std::string second;
    std::size_t number = 0;
    if (RE2::PartialMatch(line, kPlace, &first, &number)) {
      writer.From(first, number);
    } else if (RE2::FullMatch(line, kInstruction, &first, &second)) {
      // It only pads the code.
      if (second != "NOP") writer.Instruction(fmt::format("{}  {}", first, second));
    } else if (line.ends_with(':') && !line.starts_with(".text.") && line != symbol + ":") {
      writer.Label(line);
    }
  }
  return writer.text();
}

std::string PtxOf(const std::string& ptx, const std::string& symbol, Quoter& quoter) {
  static const RE2 kFunction(R"(^[. a-z]*\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+))",
                             RE2::Latin1);
  static const RE2 kCallee(R"(^\s*(?:call\S*\s+(?:\([^)]*\),\s*)?)?([\w$]+)[,;])", RE2::Latin1);
  static const RE2 kFile(R"re(\.file\s+(\d+)\s+"([^"]*)")re", RE2::Latin1);
  static const RE2 kPlace(R"(^\s*\.loc\s+(\d+)\s+(\d+)(?:.*inlined_at\s+(\d+)\s+(\d+))?)");
  static const RE2 kDebugLabel(R"(\$L__(?:tmp|func_begin|func_end)\d+:)");
  static const RE2 kComment(R"(\s*//.*)", RE2::Latin1);
  std::map<std::string, Lines> functions;
  std::map<std::string, std::string> paths;
  std::string current;
  std::ptrdiff_t depth = 0;
  for (std::string& line : Split(ptx, '\n')) {
    std::string number;
    std::string path;
    if (RE2::PartialMatch(line, kFile, &number, &path)) paths[number] = path;
    // A definition replaces a declaration.
    if (RE2::PartialMatch(line, kFunction, &current)) functions[current].clear();
    RE2::Replace(&line, kComment, "");
    functions[current].push_back(line);
    // Inline assembly has braces of its own.
    depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
    if (depth == 0 && (line.ends_with('}') || line == ";")) current.clear();
  }
  Writer writer(quoter);
  for (const std::string& line : WithCallees(functions, symbol, kCallee)) {
    std::array<std::string, 4> place;
    const std::string text = boost::replace_all_copy(boost::trim_copy(line), "\t", " ");
    if (RE2::PartialMatch(line, kPlace, place.data(), &place[1], &place[2], &place[3])) {
      writer.StartPlace();
      for (std::size_t i = 0; i < place.size() && !place[i].empty(); i += 2)
        writer.From(paths[place[i]], std::strtoul(place[i + 1].c_str(), nullptr, 10));
    } else if (!text.empty() && text == line && !RE2::FullMatch(line, kDebugLabel)) {
      writer.Label(line);
    } else if (!text.empty() && text != line) {
      writer.Instruction(text);
    }
  }
  return writer.text();
}

void CountInstructions(const std::string& sass, std::map<std::string, std::uint32_t>& counts) {
  static const RE2 kOpcode(R"(^ +/\*[0-9a-f]+\*/ +(?:@\S+ +)?([A-Z][\w.]{0,60}))");
  for (const std::string& line : Split(sass, '\n')) {
    if (std::string opcode; RE2::PartialMatch(line, kOpcode, &opcode)) ++counts[KindOf(opcode)];
  }
}

}  // namespace gpubench::build
