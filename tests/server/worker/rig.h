// A worker on the cpu device, with shorthand for building, loading and checking.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <string>
#include <vector>

#include "tests/server/worker/harness.h"
#include "tests/support.h"

namespace gpubench::worker {

// The content of a file in sources/.
std::string Source(const std::string& name);

// Messages are given in text format.
class Rig : public Harness {
 public:
  using Harness::Harness;

  // Builds `files`, by default for the cpu device. `spec` is a BuildSpec, whose source defaults to
  // the first.
  wire::BuildResult Compile(const std::string& spec,
                            const std::map<std::string, std::string>& files);
  // Builds a file in sources/, and uses it from then on. Throws on any diagnostic.
  void Use(const std::string& name, const std::vector<std::string>& entries,
           const std::string& spec = "");
  // Uses what another rig has built.
  void Use(const Rig& other);

  // A LoadRequest's `programs` field, with one call of `entry`. `call` and `program` add fields.
  std::string Program(const std::string& entry, const std::string& call,
                      const std::string& program) const;
  wire::Reply Load(const std::string& request);
  // Throws if the reply is no CheckReply.
  wire::CheckReply Check(const std::string& request);
  // Runs an entry that takes one int*, to a zero. Returns what it leaves there, or the kind and the
  // message of its failure.
  std::string Count(const std::string& entry, const std::string& launch = "");

 private:
  std::vector<std::string> entries_;
  std::string artifact_;
  std::string digest_;
};

// The fields of a Call for a one-dimensional launch.
std::string Launch(int blocks, int threads);

}  // namespace gpubench::worker
