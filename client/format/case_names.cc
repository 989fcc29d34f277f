#include "client/format/case_names.h"

#include <algorithm>

#include "client/format/text.h"

namespace gpubench::client {
namespace {

struct NameParts {
  std::string kernel;
  std::string variant;
  std::vector<std::string> axes;
};

bool Has(const std::vector<std::string>& axes, const std::string& axis) {
  return std::ranges::find(axes, axis) != axes.end();
}

}  // namespace

std::string RemoveSharedParts(const std::vector<std::string*>& names) {
  std::vector<NameParts> cases;
  for (const std::string* name : names) {
    std::vector<std::string> parts = Split(*name, '/');
    // Not a name of the usual form, so there is no telling which parts matter.
    if (parts.size() < 2 || parts.size() > 3 || Join(parts, "/") != *name) return "";
    parts.resize(3);
    cases.push_back({parts[0], parts[1], Split(parts[2], ',')});
  }
  if (cases.empty()) return "";

  NameParts shared = cases.front();
  for (const NameParts& parts : cases) {
    if (parts.kernel != shared.kernel) shared.kernel.clear();
    std::erase_if(shared.axes, [&](const std::string& axis) { return !Has(parts.axes, axis); });
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    NameParts& parts = cases[i];
    if (!shared.kernel.empty()) parts.kernel.clear();
    std::erase_if(parts.axes, [&](const std::string& axis) { return Has(shared.axes, axis); });
    *names[i] = Join({parts.kernel, parts.variant, Join(parts.axes, ",")}, "/");
  }
  if (shared.kernel.empty() && !shared.axes.empty()) shared.kernel = "All cases";
  return Join({shared.kernel, Join(shared.axes, ", ")}, ": ");
}

}  // namespace gpubench::client
