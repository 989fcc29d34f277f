// Building with g++. The sources are compiled once, and each build that shares them is then
// optimised and linked by itself, from only what its own entries reach.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "server/worker/base/workspace.h"

namespace gpubench::worker {

// `spec` must outlive it.
class HostBuild {
 public:
  using Words = std::vector<std::string>;

  // Lays out the files, and appends the thunk. `options` are the suite's, as g++ takes them.
  HostBuild(const wire::BuildSpec& spec, const BlobReader& blobs, Words options);

  const Workspace& workspace() const { return workspace_; }
  const Words& options() const { return options_; }
  std::size_t units() const { return workspace_.sources().size(); }

  // The suite's folders and macros, its language, and the unit's source.
  Words SourceOf(std::size_t unit) const;
  // Runs g++ with the defaults and the suite's options, and then `arguments`.
  Workspace::Step Run(const Words& arguments) const;
  // `arguments` name the unit's source, or what has been made of it.
  Workspace::Step Compile(std::size_t unit, Words arguments) const;
  // Once all units are compiled, links `one`, which is the spec or a sibling. `flags` name the
  // libraries.
  wire::BuildResult Link(const wire::BuildSpec& one, const Words& flags) const;

 private:
  std::filesystem::path ObjectOf(std::size_t unit) const;

  const wire::BuildSpec& spec_;
  const Workspace workspace_;
  const Words options_;
  const std::string compiler_;
};

// Builds plain C++ as it is.
wire::BuildResult BuildHostCxx(const wire::BuildSpec& spec, const BlobReader& blobs,
                               const HostBuild::Words& compile_flags,
                               const HostBuild::Words& link_flags);

}  // namespace gpubench::worker
