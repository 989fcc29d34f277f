#include "server/worker/base/entries.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <sstream>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/common/entry_names.h"
#include "server/worker/base/host_compiler.h"
#include "server/worker/base/overloads.h"
#include "server/worker/base/workspace.h"
#include "server/worker/runtime/exports.h"

namespace gpubench::worker {
namespace {

using Names = google::protobuf::RepeatedPtrField<std::string>;
using Usages = google::protobuf::RepeatedPtrField<wire::Usage>;

std::vector<Named> NamedOf(const Names& names, const Usages& usages) {
  std::vector<Named> all;
  for (int i = 0; i < names.size(); ++i) {
    Named& named = all.emplace_back(names[i], i < usages.size() ? usages[i] : wire::Usage());
    const std::string digest = Digest(named.name + '\n' + named.usage.SerializeAsString());
    named.key = std::stoull(digest.substr(0, 16), nullptr, 16);
  }
  return all;
}

// For those of the half, bfloat16 and fp8 types that the entries name.
std::string TypeIncludes(const wire::BuildSpec& spec) {
  std::string lines;
  const std::vector<Named> entries = AllEntriesOf(spec);
  for (const auto& [type, header] : {std::pair{"__half", "cuda_fp16.h"},
                                     {"__nv_bfloat16", "cuda_bf16.h"},
                                     {"__nv_fp8", "cuda_fp8.h"}}) {
    const auto names_it = [name = type](const Named& entry) {
      return entry.name.find(name) != std::string::npos;
    };
    if (std::ranges::any_of(entries, names_it)) lines += fmt::format("#include <{}>\n", header);
  }
  return lines;
}

std::string PickingCode(const Named& entry, const std::vector<Signature>& signatures) {
  std::string code;
  for (std::size_t i = 0; i < signatures.size(); ++i) {
    const Signature& signature = signatures[i];
    // Two templates may then have the same parameters, and neither is unused.
    std::vector<std::string> deduced = signature.deduced;
    deduced.insert(deduced.begin(), "int = 0");
    code += fmt::format(
        "template <{}> GPUBENCH_CONSTEXPR auto "
        "gpubench_pick_{:x}(::gpubench::thunk::OverloadRank<{}>, "
        "{} (*gpubench_address)({})) {{ return gpubench_address; }}\n",
        fmt::join(deduced, ", "), entry.key, kHighestRank - i, signature.result,
        fmt::join(signature.parameters, ", "));
  }
  return code;
}

// Writes the code that describes what one Usage names. Its members are numbered in preorder.
class MemberWriter {
 public:
  MemberWriter(const Named& named, std::string_view storage) : named_(named), storage_(storage) {}

  // `member` is a thunk::MemberAt.
  void Write(const std::string& member, const wire::Usage& usage) {
    const int number = next_++;
    const std::string own = fmt::format("gpubench_member_{:x}_{}", named_.key, number);
    std::vector<std::string> braces(std::max(usage.members_size(), 1) + 1, "{}");
    code_ += fmt::format(
        "using {0} = {1};\n"
        "template <typename gpubench_0> GPUBENCH_CONSTEXPR auto {0}_has_more(int) -> "
        "decltype(gpubench_0{{{2}}}, true) {{ return true; }}\n"
        "template <typename> GPUBENCH_CONSTEXPR bool {0}_has_more(long) {{ return false; }}\n"
        "{3} ::gpubench::thunk::LayoutRecord {4}_{5} = "
        "::gpubench::thunk::DescribeMember<{0}>({6:#x}, {5}, {0}_has_more<{0}::MemberType>(0));\n",
        own, member, fmt::join(braces, ", "), storage_, RecordsName(named_), number, named_.key);
    for (int i = 0; i < usage.members_size(); ++i) {
      Write(usage.is_list()
                ? fmt::format("::gpubench::thunk::ElementOfArray<{}::MemberType, {}>", own, i)
                : FieldOf(own, usage.members(i).field()),
            usage.members(i));
    }
  }

  const std::string& code() const { return code_; }

 private:
  std::string FieldOf(const std::string& owner, const std::string& field) {
    const std::string finder = fmt::format("{}_field_{}", owner, next_);
    code_ += fmt::format(
        "template <typename gpubench_0, typename gpubench_1 = decltype(gpubench_0::{1}), typename "
        "= decltype(&gpubench_0::{1})> "
        "GPUBENCH_CONSTEXPR auto {0}(int) {{ "
        "return ::gpubench::thunk::MemberAt<gpubench_1, GPUBENCH_OFFSET(gpubench_0, {1})>(); }}\n"
        "template <typename> GPUBENCH_CONSTEXPR auto {0}(long) {{ "
        "return ::gpubench::thunk::MemberAt<::gpubench::thunk::MissingMember>(); }}\n",
        finder, field);
    return fmt::format("decltype({}<{}::MemberType>(0))", finder, owner);
  }

  const Named& named_;
  std::string_view storage_;
  int next_ = thunk::kFirstMember;
  std::string code_;
};

class RecordReader {
 public:
  RecordReader(std::string_view image, std::uint64_t key) {
    const std::string_view wanted(reinterpret_cast<const char*>(&key), sizeof key);
    for (std::size_t at = image.find(wanted); at != std::string_view::npos;
         at = image.find(wanted, at + 1)) {
      thunk::LayoutRecord record{};
      image.copy(reinterpret_cast<char*>(&record), sizeof record, at);
      records_.emplace(record.number, record);
    }
  }

  wire::Layout Read(int number) const {
    const auto found = records_.find(number);
    if (found == records_.end()) throw Error(Code::kInternal, "A build lacks one of its records.");
    const thunk::LayoutRecord& record = found->second;
    wire::Layout layout;
    layout.set_kind(static_cast<wire::Layout::Kind>(record.kind));
    if (record.type >= 0) layout.set_type(static_cast<wire::Type>(record.type));
    layout.set_size(record.size);
    layout.set_offset(record.offset);
    layout.set_has_more_fields(record.has_more_fields != 0);
    std::string_view name(record.name, ::strnlen(record.name, sizeof record.name));
    if (name.ends_with(']')) name.remove_suffix(1);
    layout.set_name(ValidUtf8(name));
    return layout;
  }

  // In the order of MemberWriter::Write().
  wire::Layout ReadNext(const wire::Usage& usage) {
    const int number = next_++;
    wire::Layout layout = Read(number);
    std::vector<thunk::LayoutRecord> members;
    for (const wire::Usage& member : usage.members()) {
      const int own = next_;
      *layout.add_members() = ReadNext(member);
      members.push_back(records_.at(own));
    }
    // The compiler can count only an aggregate's fields.
    if (!members.empty() && records_.at(number).is_aggregate == 0)
      layout.set_has_more_fields(HasGaps(records_.at(number), std::move(members)));
    return layout;
  }

 private:
  // Whether the members leave more of the whole than padding would.
  static bool HasGaps(const thunk::LayoutRecord& whole, std::vector<thunk::LayoutRecord> members) {
    std::ranges::sort(members, {}, &thunk::LayoutRecord::offset);
    unsigned end = 0;
    for (const thunk::LayoutRecord& member : members) {
      if (member.offset >= end + member.alignment) return true;
      end = member.offset + member.size;
    }
    return whole.size >= end + whole.alignment;
  }
  std::map<int, thunk::LayoutRecord> records_;
  int next_ = thunk::kFirstMember;
};

}  // namespace

std::vector<Named> EntriesOf(const wire::BuildSpec& spec) {
  return NamedOf(spec.entries(), spec.entry_usages());
}

std::vector<Named> SymbolsOf(const wire::BuildSpec& spec) {
  return NamedOf(spec.symbols(), spec.symbol_usages());
}

std::vector<Named> AllEntriesOf(const wire::BuildSpec& spec) {
  std::vector<Named> all;
  const auto add = [&](const wire::BuildSpec& part) {
    for (Named& entry : EntriesOf(part)) {
      if (std::ranges::count(all, entry.key, &Named::key) == 0) all.push_back(std::move(entry));
    }
  };
  add(spec);
  std::ranges::for_each(spec.siblings(), add);
  return all;
}

std::set<std::string> OwnWords() {
  // Not the words of comments and directives, nor those that begin with an underscore.
  static const RE2 kWord(R"(//.*|#.*|GPUBENCH\w+|([A-Za-z]\w*)|\w+)");
  std::set<std::string> words;
  for (const char* header : {"exports.h", "describe.h", "thunk.h"}) {
    const std::string text = ReadFile(RuntimeFolder() / header);
    re2::StringPiece rest(text);
    for (std::string word; RE2::FindAndConsume(&rest, kWord, &word);) words.insert(word);
  }
  words.erase("");
  return words;
}

std::string IncludeOwn(const char* header, const wire::BuildSpec& spec) {
  std::set<std::string> macros = OwnWords();
  for (const wire::Define& define : spec.defines()) macros.insert(define.name());
  static const RE2 kDefine(R"(^-D(\w+))");
  for (const std::string& option : HostOptions(spec)) {
    if (std::string name; RE2::PartialMatch(option, kDefine, &name)) macros.insert(name);
  }
  // These are meant for the standard library.
  std::erase_if(macros,
                [](const std::string& name) { return name == "NDEBUG" || name.starts_with('_'); });
  std::string before;
  std::string after;
  for (const std::string& macro : macros) {
    before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", macro);
    after += fmt::format("#pragma pop_macro(\"{}\")\n", macro);
  }
  // NVRTC has no such pragmas.
  return fmt::format(
      "#ifndef __CUDACC_RTC__\n{}#endif\n#include \"{}\"\n#ifndef __CUDACC_RTC__\n{}#endif\n",
      before, (RuntimeFolder() / header).string(), after);
}

std::string AddressOf(const Named& entry) {
  return fmt::format("gpubench_pick_{:x}(::gpubench::thunk::OverloadRank<{}>(), &{})", entry.key,
                     kHighestRank, WithoutParameters(entry.name));
}

std::string RecordsName(const Named& named) {
  return fmt::format("gpubench_records_{:016x}", named.key);
}

std::string DescribingCode(const wire::BuildSpec& spec, const BlobReader& blobs,
                           std::string_view storage) {
  constexpr std::string_view kOwnLines = "#line 1 \"<gpubench>\"\n";
  std::string code =
      fmt::format("{}{}{}", kOwnLines, TypeIncludes(spec), IncludeOwn("describe_cuda.h", spec));
  for (const Named& entry : AllEntriesOf(spec)) {
    const std::string type = fmt::format("gpubench_type_{:x}", entry.key);
    code += fmt::format("{}{}#line 1 \"<entry>\"\nusing {} = decltype({});\n{}", kOwnLines,
                        PickingCode(entry, SignaturesFor(entry, spec, blobs)), type,
                        AddressOf(entry), kOwnLines);
    code += fmt::format(
        "{0} decltype(::gpubench::thunk::DescribeParameters(0, {2}())) {1} = "
        "::gpubench::thunk::DescribeParameters({3:#x}, {2}());\n",
        storage, RecordsName(entry), type, entry.key);
    MemberWriter writer(entry, storage);
    for (int i = 0; i < entry.usage.members_size(); ++i) {
      if (!entry.usage.members(i).members().empty())
        writer.Write(fmt::format("::gpubench::thunk::ParameterOf<{}, {}>", i, type),
                     entry.usage.members(i));
    }
    code += writer.code();
  }
  for (const Named& symbol : SymbolsOf(spec)) {
    const std::string type = fmt::format("gpubench_variable_{:x}", symbol.key);
    if (code.find(type) != std::string::npos) continue;
    MemberWriter writer(symbol, storage);
    writer.Write(fmt::format("::gpubench::thunk::MemberAt<{}>", type), symbol.usage);
    code += fmt::format("#line 1 \"<symbol>\"\nusing {} = decltype({});\n{}{}", type, symbol.name,
                        kOwnLines, writer.code());
  }
  return code;
}

void ReadLayouts(const wire::BuildSpec& spec, wire::Artifact& artifact) {
  for (const Named& entry : EntriesOf(spec)) {
    RecordReader reader(artifact.image(), entry.key);
    wire::Layout& function = *artifact.add_entry_layouts();
    for (int i = 0; reader.Read(i).kind() != wire::Layout::KIND_MISSING; ++i) {
      const bool is_compound =
          i < entry.usage.members_size() && !entry.usage.members(i).members().empty();
      *function.add_members() =
          is_compound ? reader.ReadNext(entry.usage.members(i)) : reader.Read(i);
    }
  }
  for (const Named& symbol : SymbolsOf(spec)) {
    wire::Layout& variable = *artifact.add_symbol_layouts() =
        RecordReader(artifact.image(), symbol.key).ReadNext(symbol.usage);
    variable.set_name(symbol.name);
  }
}

std::string WithoutOwnCode(const std::string& log, const wire::BuildSpec& spec) {
  static const RE2 kOwn(R"(<gpubench>[:(]|<gpubench>/(?:describe\w*|thunk)\.h|gpubench::thunk|)"
                        R"(gpubench_(?:pick|type|member|records|entry|symbol|variable|marker)_)");
  static const RE2 kError(R"(\berror\b[^:]*: )");
  static const RE2 kUnchosen(R"(^<entry>.*\berror\b.*gpubench_pick_([0-9a-f]+))");
  std::string kept;
  bool is_own = false;
  bool has_error = false;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    // An indented line belongs to the one before it.
    is_own = RE2::PartialMatch(line, kOwn) || (is_own && line.starts_with(' '));
    if (std::uint64_t key = 0; !has_error && RE2::PartialMatch(line, kUnchosen, RE2::Hex(&key))) {
      const std::vector<Named> entries = AllEntriesOf(spec);
      const auto entry = std::ranges::find(entries, key, &Named::key);
      return fmt::format(
          "{}{} in {} names no one function that suits `kind` and `pass`. If it is a template, "
          "give "
          "all its arguments, as in k<float, 4>. If it is overloaded, pass what one of the "
          "overloads "
          "takes, or give that one's parameters, as in entry = \"k(const float*, int)\".\n",
          kept, entry != entries.end() ? entry->name : "The entry", spec.source());
    }
    if (!has_error && line.starts_with("<gpubench>/describe_cuda.h") &&
        RE2::PartialMatch(line, kError)) {
      return fmt::format(
          "{}{} ends in the middle of a declaration. Look for a bracket that is never closed, or "
          "for a missing semicolon.\n",
          kept, spec.source());
    }
    // Without any other error, even one in that code says more than none.
    is_own &= has_error || !RE2::PartialMatch(line, kError);
    has_error |= RE2::PartialMatch(line, kError);
    // The thunk names an entry or a symbol several times.
    if (!is_own && !(line.starts_with('<') && kept.find(line) != std::string::npos))
      kept += line + "\n";
  }
  return kept;
}

}  // namespace gpubench::worker
