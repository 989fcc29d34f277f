#include "server/worker/base/overloads.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "server/common/entry_names.h"
#include "server/worker/base/host_compiler.h"

namespace gpubench::worker {
namespace {

using Types = std::vector<std::string>;

// The parameters, as they are written, of each definition that has the entry's name. Only the text
// says which function is `__global__`.
struct Definitions {
  std::vector<Types> of_kind;
  std::vector<Types> of_other_kind;
};

Definitions DefinitionsOf(const Named& entry, const wire::BuildSpec& spec,
                          const BlobReader& blobs) {
  static const RE2 kComment(R"(//.*|(?s:/\*.*?\*/))", RE2::Latin1);
  static const RE2 kWithCommasOrEmpty(R"(<[^<>]*>|^\s*void\s*$|^\s+$)", RE2::Latin1);
  const std::string name = BareName(entry.name);
  const RE2 definition(DefinitionPattern(name), RE2::Latin1);
  Definitions found;
  for (const v1::File& file : spec.files()) {
    if (blobs(file.digest()).find(name) == std::string_view::npos) continue;
    std::string content(blobs(file.digest()));
    RE2::GlobalReplace(&content, kComment, " ");
    re2::StringPiece rest(content);
    for (std::string head, list; RE2::FindAndConsume(&rest, definition, &head, &list);) {
      while (RE2::GlobalReplace(&list, kWithCommasOrEmpty, "") > 0) {
      }
      const bool is_kernel = head.find("__global__") != std::string::npos;
      const bool has_kind = is_kernel == (spec.kind() == wire::BuildSpec::KIND_KERNEL);
      (has_kind ? found.of_kind : found.of_other_kind).push_back(Split(list, ","));
    }
  }
  // A macro may hide `__global__`.
  if (found.of_kind.empty() && spec.kind() == wire::BuildSpec::KIND_KERNEL) return {};
  return found;
}

// A parameter's type, if that means the same anywhere in the file; otherwise empty.
std::string BuiltInTypeOf(const std::string& parameter) {
  static const RE2 kBuiltIn(
      R"(\s*((?:const\s+)?(?:unsigned|signed|long|short|int|char|bool|float|double|void|size_t|)"
      R"(u?int\d+_t|cudaStream_t)\b(?:\s|\*|(?:const|long|short|int|char)\b)*))"
      R"((?:__restrict(?:__)?\s*)?\w*\s*(?:=.*)?)");
  std::string type;
  return RE2::FullMatch(parameter, kBuiltIn, &type) ? type : "";
}

Types PassedTypes(const Named& entry) {
  Types passed;
  for (const wire::Usage& argument : entry.usage.members()) {
    // The source need not have declared CUDA's narrow floats.
    passed.push_back((argument.type().starts_with("__") ? "::gpubench::thunk::" : "") +
                     argument.type());
  }
  return passed;
}

// `passed`, with `const` where the definition has it.
Types QualifiedAs(const Types& written, Types passed) {
  for (std::size_t i = 0; i < passed.size(); ++i) {
    if (passed[i].ends_with('*') && written[i].find("const") < written[i].find_first_of("*["))
      passed[i].insert(0, "const ");
  }
  return passed;
}

// How many of the passed types the definition seems to take; -1 if it takes more or fewer.
int Agreement(const Types& written, const Named& entry) {
  if (std::ssize(written) != entry.usage.members_size()) return -1;
  int count = 0;
  for (int i = 0; i < entry.usage.members_size(); ++i) {
    const std::string& type = entry.usage.members(i).type();
    count += static_cast<int>(written[i].find(type.substr(0, type.find('*'))) != std::string::npos);
  }
  return count;
}

// Where a name has functions of both kinds, only types that fit a definition of the right kind.
std::vector<Types> TypesOfKind(std::vector<Types> definitions, const Named& entry) {
  std::ranges::stable_sort(definitions, std::greater(),
                           [&](const Types& written) { return Agreement(written, entry); });
  const Types passed = PassedTypes(entry);
  std::vector<Types> exact;
  std::vector<Types> loose;
  for (const Types& written : definitions) {
    Types& types = loose.emplace_back(written.size());
    std::ranges::transform(written, types.begin(), BuiltInTypeOf);
    if (written.size() != passed.size()) continue;
    Types& filled = exact.emplace_back(QualifiedAs(written, passed));
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (!types[i].empty()) filled[i] = types[i];
    }
  }
  exact.insert(exact.end(), loose.begin(), loose.end());
  return exact;
}

// `types` has an empty string for each parameter that may be of any type.
Signature SignatureOf(const std::vector<std::string>& types, bool returns_void) {
  Signature signature{.result = returns_void ? "void" : "gpubench_result", .parameters = types};
  if (!returns_void) signature.deduced.emplace_back("typename gpubench_result");
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!types[i].empty()) continue;
    signature.parameters[i] = fmt::format("gpubench_{}", i);
    signature.deduced.push_back("typename " + signature.parameters[i]);
  }
  return signature;
}

}  // namespace

std::vector<Signature> SignaturesFor(const Named& entry, const wire::BuildSpec& spec,
                                     const BlobReader& blobs) {
  // That also tells a kernel from the built-in functions of its name, such as `norm`.
  const bool returns_void = spec.kind() == wire::BuildSpec::KIND_KERNEL;
  std::vector<Signature> signatures;
  // Nothing can be deduced from overloaded templates, not even what they return.
  const auto add_exact = [&](const std::vector<std::string>& types) {
    signatures.push_back(SignatureOf(types, /*returns_void=*/true));
    if (!returns_void) signatures.push_back(SignatureOf(types, /*returns_void=*/false));
  };
  if (const std::size_t open = WithoutParameters(entry.name).size(); open < entry.name.size()) {
    add_exact({entry.name.substr(open + 1, entry.name.size() - open - 2) + " "});
    return signatures;
  }
  const Definitions definitions = DefinitionsOf(entry, spec, blobs);
  const Types passed = PassedTypes(entry);
  if (!definitions.of_other_kind.empty()) {
    std::ranges::for_each(TypesOfKind(definitions.of_kind, entry), add_exact);
    // For a definition that the text does not show.
    if (std::ranges::count(definitions.of_other_kind, passed.size(), &Types::size) == 0)
      add_exact(Types(passed.size()));
    signatures.resize(std::min(signatures.size(), kHighestRank));
    return signatures;
  }
  if (passed.empty()) add_exact({});
  // With a pack alone, overloads would leave that empty, and so choose a function without
  // parameters.
  Signature& any = signatures.emplace_back(SignatureOf({""}, returns_void));
  any.deduced.emplace_back("typename... gpubench_rest");
  any.parameters.emplace_back("gpubench_rest...");
  for (const Types& written : definitions.of_kind) {
    if (written.size() == passed.size()) add_exact(QualifiedAs(written, passed));
  }
  const std::vector<std::string> unknown(passed.size());
  signatures.push_back(SignatureOf(unknown, returns_void));
  for (std::size_t i = 0; i < passed.size(); ++i) {
    for (const char* qualifier : {"", "const "}) {
      if (passed[i].empty() || (*qualifier != '\0' && !passed[i].ends_with('*'))) continue;
      std::vector<std::string> types = unknown;
      types[i] = qualifier + passed[i];
      signatures.push_back(SignatureOf(types, returns_void));
    }
  }
  signatures.resize(std::min(signatures.size(), kHighestRank - 1));
  signatures.push_back(SignatureOf({}, returns_void));
  return signatures;
}

}  // namespace gpubench::worker
