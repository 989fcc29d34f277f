#include "server/worker/base/overloads.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "server/common/entry_names.h"
#include "server/worker/base/host_compiler.h"

namespace gpubench::worker {
namespace {

// The parameters, as they are written, of each definition that has the entry's name and kind. Only
// the text says which function is `__global__`.
std::vector<std::vector<std::string>> DefinitionsOf(const Named& entry, const wire::BuildSpec& spec,
                                                    const BlobReader& blobs) {
  const std::string name = BareName(entry.name);
  const RE2 definition(DefinitionPattern(name), RE2::Latin1);
  std::vector<std::vector<std::string>> found;
  for (const v1::File& file : spec.files()) {
    const std::string_view content = blobs(file.digest());
    if (content.find(name) == std::string_view::npos) continue;
    re2::StringPiece rest(content.data(), content.size());
    for (std::string head, list; RE2::FindAndConsume(&rest, definition, &head, &list);) {
      const bool is_kernel = head.find("__global__") != std::string::npos;
      if (is_kernel == (spec.kind() == wire::BuildSpec::KIND_KERNEL))
        found.push_back(Split(list, ","));
    }
  }
  return found;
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
  Signature& any = signatures.emplace_back(SignatureOf({}, returns_void));
  any.deduced.emplace_back("typename... gpubench_all");
  any.parameters = {"gpubench_all..."};

  std::vector<std::string> passed;
  for (const wire::Usage& argument : entry.usage.members()) passed.push_back(argument.type());
  for (const std::vector<std::string>& written : DefinitionsOf(entry, spec, blobs)) {
    if (written.size() != passed.size()) continue;
    std::vector<std::string> types = passed;
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (types[i].ends_with('*') && written[i].find("const") < written[i].find_first_of("*["))
        types[i].insert(0, "const ");
    }
    add_exact(types);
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
  signatures.resize(std::min(signatures.size(), kHighestRank));
  return signatures;
}

}  // namespace gpubench::worker
