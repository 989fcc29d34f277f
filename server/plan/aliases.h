// Renamed cases, as v1::Alias describes them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "gpubench/v1/history.pb.h"

namespace gpubench {

// Gives an older run's case the name that it has in a newer one.
struct Renaming {
  std::map<std::string, std::string> changed;

  const std::string& operator()(const std::string& name) const {
    const auto found = changed.find(name);
    return found == changed.end() ? name : found->second;
  }
};

// Whether the name has a device's index or an object's address, which another run may have
// otherwise.
bool HasPassingPart(const std::string& name);

// The name with each likely index in place of its device's.
std::vector<std::string> OnOtherDevices(const std::string& name);

class Aliases {
 public:
  Aliases() = default;
  explicit Aliases(std::vector<v1::Alias> aliases) : aliases_(std::move(aliases)) {}

  // `name`, and then each later name of that case. No alias is applied twice.
  std::vector<std::string> Lineage(const std::string& name) const;

  // `name`, and every name that leads to it.
  std::set<std::string> Ancestry(const std::string& name) const;

  // Renames a case of `older` only if `newer` lacks its name, and has a later one that `older`
  // lacks. So an old name that is still in use, or in use again, keeps its meaning. Two names that
  // differ only in their passing parts need no alias.
  Renaming Between(const std::set<std::string>& older, const std::set<std::string>& newer) const;

 private:
  std::vector<v1::Alias> aliases_;
};

}  // namespace gpubench
