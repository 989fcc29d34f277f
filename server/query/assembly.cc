// A run's machine code, and the difference between its two sides.
#include <re2/re2.h>

#include <map>
#include <set>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/query/line_diff.h"
#include "server/query/queries.h"
#include "server/records/paging.h"
#include "server/records/refs.h"
#include "storage/profiles.h"

namespace gpubench::query {
namespace {

using TextOfKernel = const std::string& (v1::KernelCode::*)() const;

// What says where something lies, and not what is done. Each match gives way to its group.
const RE2& Incidental() {
  static const RE2 kPattern(
      // SASS: addresses, the hint that a register is read again, and the table of addresses.
      R"((^ +/\*)[0-9a-f]+|\.reuse|(c\[0x4\]\[)0x[0-9a-f]+)"
      // The compiler's own names, and the counts of PTX's registers.
      R"(|(__internal_|__local_depot|callseq )\d+|(_GLOBAL__N_|_INTERNAL)_\w+|\w+_param_|<\d+>;$)",
      RE2::Latin1);
  return kPattern;
}

// How registers and labels are compared: by their kinds alone, or numbered in the order of their
// first use. The first shows a change with little around it. Only the second shows that an
// instruction has other operands.
enum class Names : std::uint8_t { kByKind, kByFirstUse };

class Renumbering {
 public:
  explicit Renumbering(Names names) : names_(names) {}

  std::string operator()(const std::string& line) {
    static const RE2 kName(
        R"((.*?)(\b(?:U?[RP]|S?B)|\.L_(?:x_)?|\$L__BB|%(?:r[dsq]?|fd?|p|hh?))(\d[\d_]*)\b)",
        RE2::Latin1);
    re2::StringPiece rest(line);
    std::string result;
    for (std::string before, kind, number; RE2::Consume(&rest, kName, &before, &kind, &number);) {
      const std::size_t place = places_.emplace(kind + number, places_.size()).first->second;
      result += fmt::format("{}{}{}", before, kind, names_ == Names::kByKind ? 0 : place);
    }
    return result.append(rest.data(), rest.size());
  }

 private:
  const Names names_;
  std::map<std::string, std::size_t> places_;
};

// A side's lines without the quotes, as they are shown and as they are compared.
class Listing {
 public:
  Listing(const v1::Assembly& assembly, TextOfKernel text_of, Names names) : renumber_(names) {
    for (const v1::KernelCode& kernel : assembly.kernels()) {
      std::string quote;
      Add(kernel.name() + ":", quote, {});
      const std::vector<std::string> lines = Split((kernel.*text_of)(), '\n');
      const std::set<std::string> returns = ReturnAddresses(lines);
      for (const std::string& line : lines) {
        if (line.starts_with("//")) {
          quote = line;
        } else {
          Add(line, line.starts_with(' ') ? quote : "", returns);
        }
      }
    }
  }

  const std::string& compared() const { return compared_; }
  const std::string& line(int index) const { return lines_.at(index).first; }
  const std::string& quote(int index) const { return lines_.at(index).second; }

 private:
  // Before a call, a MOV puts the address after that call into a register.
  static std::set<std::string> ReturnAddresses(const std::vector<std::string>& lines) {
    static const RE2 kCall(R"(^ +/\*([0-9a-f]{1,8})\*/.* CALL\b)");
    std::set<std::string> addresses;
    for (const std::string& line : lines) {
      if (std::uint64_t address = 0; RE2::PartialMatch(line, kCall, RE2::Hex(&address)))
        addresses.insert(fmt::format("{:#x}", address + 16));
    }
    return addresses;
  }

  void Add(std::string line, const std::string& quote, const std::set<std::string>& returns) {
    lines_.emplace_back(line, quote);
    const std::size_t last = line.rfind(' ') + 1;
    if (line.find("MOV") != std::string::npos && returns.contains(line.substr(last)))
      line.erase(last);
    RE2::GlobalReplace(&line, Incidental(), R"(\1\2\3\4)");
    compared_ += renumber_(line) + "\n";
  }

  Renumbering renumber_;
  // Each with the source that it comes from.
  std::vector<std::pair<std::string, std::string>> lines_;
  std::string compared_;
};

std::string DifferenceOf(const v1::Disassembly& both, TextOfKernel text_of,
                         Names names = Names::kByKind) {
  const Listing before(both.baseline(), text_of, names);
  const Listing now(both.current(), text_of, names);
  std::string text;
  std::string last_quote;
  for (const DiffLine& line : DiffLines(before.compared(), now.compared())) {
    if (line.follows_gap) text += "@@\n";
    const Listing& side = line.sign == '-' ? before : now;
    const int index = line.sign == '-' ? line.old_index : line.new_index;
    // The sides number their lines differently.
    std::string quote = line.sign == ' ' ? "" : side.quote(index);
    if (!quote.empty() && line.sign == '-') quote.insert(2, " (was)");
    if (!quote.empty() && quote != last_quote) text += fmt::format(" {}\n", last_quote = quote);
    text += fmt::format("{}{}\n", line.sign, side.line(index));
  }
  return text.empty() && names == Names::kByKind ? DifferenceOf(both, text_of, Names::kByFirstUse)
                                                 : text;
}

}  // namespace

void Queries::ReadAssembly(const access::Caller& caller, const v1::ReadAssemblyRequest& request,
                           const std::function<void(const v1::ReadAssemblyResponse&)>& send) {
  const v1::Run run = records::ResolveRun(db_, caller, request.run());
  v1::Disassembly both;
  for (const v1::Side side : {v1::SIDE_CURRENT, v1::SIDE_BASELINE}) {
    const std::optional<std::string> stored = storage::FindProfile(db_, run.id(), side);
    if (!stored || run.config().goal() != v1::GOAL_DISASSEMBLE) continue;
    v1::Assembly& own =
        side == v1::SIDE_CURRENT ? *both.mutable_current() : *both.mutable_baseline();
    if (!own.ParseFromString(*stored))
      throw Error(Code::kInternal, "The machine code of run {} is damaged.", run.id());
  }
  if (!both.has_current() && !both.has_baseline())
    throw Error(Code::kNotFound, "Run {} has no machine code. Make it with `gpubench asm`.",
                run.id());
  if (both.has_current() && both.has_baseline()) {
    both.set_sass_difference(DifferenceOf(both, &v1::KernelCode::sass));
    both.set_ptx_difference(DifferenceOf(both, &v1::KernelCode::ptx));
  }
  records::SendBytes<v1::ReadAssemblyResponse>(both.SerializeAsString(), send);
}

}  // namespace gpubench::query
