#include "client/bisect/commits.h"

#include <algorithm>
#include <map>

#include "client/checkout/git.h"
#include "proto/common/text.h"

namespace gpubench::client {

Hashes Commits::Line(const std::string& old, const std::string& young) const {
  // Each entry has a commit, and then its parents.
  std::map<std::string, Hashes> descendants;
  for (const std::string& entry : Split(
           git_.Do({"rev-list", "--ancestry-path", "--parents", old + ".." + young, "--"}), '\n')) {
    const Hashes hashes = Split(entry, ' ');
    descendants[hashes.at(0)].assign(hashes.begin() + 1, hashes.end());
  }
  if (!descendants.contains(young)) return {};
  Hashes line = {young};
  while (line.back() != old) {
    line.push_back(*std::ranges::find_if(
        descendants.at(line.back()),
        [&](const std::string& parent) { return parent == old || descendants.contains(parent); }));
  }
  std::ranges::reverse(line);
  return line;
}

Hashes Commits::Between(const std::string& old, const std::string& young) const {
  return Split(git_.Do({"rev-list", "--topo-order", "--reverse", old + ".." + young, "--"}), '\n');
}

std::vector<Hashes> Commits::MergedLines(const std::string& parent,
                                         const std::string& commit) const {
  std::vector<Hashes> lines;
  for (const std::string& other : Split(git_.Do({"rev-parse", commit + "^@"}), '\n')) {
    const std::string base = other == parent ? "" : git_.Ask({"merge-base", parent, other});
    if (!base.empty()) lines.push_back(Line(base, other));
  }
  return lines;
}

v1::GitContext Commits::Describe(const std::string& commit) const {
  v1::GitContext context;
  context.set_commit(commit);
  context.set_subject(SubjectOf(git_, commit));
  return context;
}

}  // namespace gpubench::client
