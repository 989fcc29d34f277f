// Cases of a git revision whose code is really today's: see v1::Sources::borrowed.
#pragma once

#include <map>
#include <set>
#include <string>

#include "server/plan/plan.h"

namespace gpubench::suite {

// Whether the suite file itself is today's.
bool HasTodaysSuite(const v1::Sources& sources);

// One side's borrowed files. Its arguments must outlive it.
class Borrowed {
 public:
  // For a baseline, `current` are the sources that it is compared with. Otherwise it is null.
  Borrowed(const v1::Sources& sources, const v1::Sources* current, const ContentReader& read);

  // Skips each of the side's cases whose source is borrowed, unless that includes or imports a file
  // of the revision's own. For a baseline, that file must have changed since. A reference that is
  // skipped still serves.
  void SkipNewCases(v1::Side side, Group& group);

 private:
  bool IsNew(const Case& item);
  // The file of a Python entry; empty if it is none of the suite's.
  std::string ModuleOf(const Case& item) const;
  // The files that a module could import or load, directly or not.
  const std::set<std::string>& ReachedFrom(const std::string& module);

  const ContentReader& read_;
  // By path.
  std::map<std::string, std::string> digests_;
  // Both sides of a pair may have borrowed a file. For a baseline, this has only those that the
  // other side has of its own.
  std::set<std::string> new_;
  // The revision's own files. For a baseline, only those that have changed since.
  std::set<std::string> old_;
  std::map<std::string, std::set<std::string>> reached_;
};

}  // namespace gpubench::suite
