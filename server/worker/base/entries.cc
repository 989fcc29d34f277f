#include "server/worker/base/entries.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "proto/common/digest.h"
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

std::set<std::string> ReadOwnWords() {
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

const std::set<std::string>& OwnWords() {
  static const std::set<std::string> kWords = ReadOwnWords();
  return kWords;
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

}  // namespace gpubench::worker
