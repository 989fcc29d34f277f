#include "server/plan/aliases.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace gpubench {
namespace {

bool Covers(const std::string& prefix, const std::string& name) {
  return name.starts_with(prefix) && (name.size() == prefix.size() || name[prefix.size()] == '/');
}

const RE2& DeviceIndex() {
  static const RE2 kIndex(R"(\b(Device=|cuda:)\d+)");
  return kIndex;
}

std::string WithoutPassingParts(std::string name) {
  static const RE2 kAddress(" at 0x[0-9a-fA-F]*");
  RE2::GlobalReplace(&name, DeviceIndex(), R"(\1)");
  RE2::GlobalReplace(&name, kAddress, "");
  return name;
}

// Several devices are matched in their order. Addresses have none.
void MatchPassingParts(const std::set<std::string>& older, const std::set<std::string>& newer,
                       const std::set<std::string>& taken, Renaming& renaming) {
  std::map<std::string, std::array<std::vector<std::string>, 2>> twins;
  for (const std::string& name : older) {
    if (!newer.contains(name) && !renaming.changed.contains(name) && HasPassingPart(name))
      twins[WithoutPassingParts(name)][0].push_back(name);
  }
  for (const std::string& name : newer) {
    if (!older.contains(name) && !taken.contains(name) && HasPassingPart(name))
      twins[WithoutPassingParts(name)][1].push_back(name);
  }
  for (const auto& [rest, sides] : twins) {
    const auto& [then, now] = sides;
    if (then.size() != now.size() ||
        (then.size() > 1 && !RE2::PartialMatch(then[0], DeviceIndex())))
      continue;
    for (std::size_t i = 0; i < then.size(); ++i) renaming.changed[then[i]] = now[i];
  }
}

}  // namespace

bool HasPassingPart(const std::string& name) {
  return std::ranges::any_of(std::array{"Device=", "cuda:", " at 0x"}, [&](const char* part) {
    return name.find(part) != std::string::npos;
  });
}

std::vector<std::string> OnOtherDevices(const std::string& name) {
  constexpr int kMostDevices = 16;
  std::vector<std::string> names;
  for (int index = 0; index < kMostDevices; ++index) {
    std::string other = name;
    RE2::Replace(&other, DeviceIndex(), R"(\1)" + std::to_string(index));
    if (other != name) names.push_back(other);
  }
  return names;
}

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
  MatchPassingParts(older, newer, taken, renaming);
  return renaming;
}

}  // namespace gpubench
