// A suite's files, and which of them a compilation can read.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "gpubench/v1/suite.pb.h"
#include "server/plan/plan.h"
#include "server/suite/npy.h"

namespace gpubench::suite {

class FileSet {
 public:
  // `sources` and `read` must outlive it.
  FileSet(const v1::Sources& sources, const ContentReader& read);

  const v1::Sources& sources() const { return sources_; }

  // Throws an Error with the nearest path, if the suite has no such file.
  const v1::File& Find(const std::string& path) const;

  bool Has(const std::string& path) const;

  // Whether the file's own text seems to define a function of that name.
  bool Defines(const v1::File& file, const std::string& name);

  // The header of a .npy file, which is read once however many cases use it.
  const NpyLayout& LayoutOf(const v1::File& file);

  // Gives `build` its files: the source, and all that its includes and options could reach. An
  // edit to any other file then leaves the build in the cache. The compiler sees only these, so a
  // file that this misses is a compile error, never a stale build.
  void AddFiles(Build& build);

 private:
  struct Includes {
    // The last part of each included path.
    std::set<std::string> names;
    // Whether a macro names a file, which could be any.
    bool computed = false;
    bool absolute = false;
  };

  const Includes& IncludesOf(const v1::File& file);

  const v1::Sources& sources_;
  const ContentReader& read_;
  const std::set<std::string> borrowed_;
  std::map<std::string, const v1::File*> by_path_;
  std::multimap<std::string, const v1::File*> by_name_;
  std::map<std::string, Includes> includes_by_digest_;
  std::map<std::string, NpyLayout> layouts_by_digest_;
  std::map<std::pair<std::string, std::string>, bool> definitions_;
};

}  // namespace gpubench::suite
