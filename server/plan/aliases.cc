#include "server/plan/aliases.h"

#include <algorithm>

namespace gpubench {
namespace {

bool Covers(const std::string& prefix, const std::string& name) {
  return name.starts_with(prefix) && (name.size() == prefix.size() || name[prefix.size()] == '/');
}

}  // namespace

std::vector<std::string> Aliases::Lineage(const std::string& name) const {
  std::vector<std::string> names = {name};
  std::set<const v1::Alias*> used;
  while (true) {
    const v1::Alias* longest = nullptr;
    for (const v1::Alias& alias : aliases_) {
      if (used.contains(&alias) || !Covers(alias.old_name(), names.back())) continue;
      if (longest == nullptr || alias.old_name().size() > longest->old_name().size())
        longest = &alias;
    }
    if (longest == nullptr) return names;
    used.insert(longest);
    names.push_back(longest->new_name() + names.back().substr(longest->old_name().size()));
  }
}

std::set<std::string> Aliases::Ancestry(const std::string& name) const {
  std::set<std::string> names = {name};
  for (std::vector<std::string> unvisited = {name}; !unvisited.empty();) {
    const std::string later = std::move(unvisited.back());
    unvisited.pop_back();
    for (const v1::Alias& alias : aliases_) {
      if (!Covers(alias.new_name(), later)) continue;
      const std::string earlier = alias.old_name() + later.substr(alias.new_name().size());
      if (std::ranges::count(Lineage(earlier), name) > 0 && names.insert(earlier).second) {
        unvisited.push_back(earlier);
      }
    }
  }
  return names;
}

Renaming Aliases::Between(const std::set<std::string>& older,
                          const std::set<std::string>& newer) const {
  Renaming renaming;
  std::set<std::string> taken;
  for (const std::string& name : older) {
    if (newer.contains(name)) continue;
    for (const std::string& later : Lineage(name)) {
      if (!newer.contains(later) || older.contains(later) || !taken.insert(later).second) continue;
      renaming.changed[name] = later;
      break;
    }
  }
  return renaming;
}

}  // namespace gpubench
