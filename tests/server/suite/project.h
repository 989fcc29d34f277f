// A suite's files in memory, and the plans that come of them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "proto/common/digest.h"
#include "server/suite/planner.h"
#include "tests/support.h"

namespace gpubench::suite {

using Names = std::vector<std::string>;

// A kernel "k" that lacks nothing. Lines that follow belong to it, from line 6 on.
inline const std::string kKernel = R"([kernel.k]
source = "k.cu"
entry = "k"
grid = 1
block = 32
)";

class Project {
 public:
  explicit Project(const std::string& toml, std::map<std::string, std::string> files = {}) {
    files.insert({{"gpubench.toml", toml}, {"k.cu", ""}});
    sources.add_suites("gpubench.toml");
    for (const auto& [path, content] : files) {
      v1::File& file = *sources.add_files();
      file.set_path(path);
      file.set_digest(Digest(content));
      contents_[file.digest()] = content;
    }
  }

  // `selection` is in text format.
  Plan Planned(const std::string& selection = "") const {
    return MakePlan(sources, Reader(), Parse<v1::Selection>(selection), target);
  }

  Plan Against(Project baseline, const std::string& selection = "",
               const Aliases& aliases = {}) const {
    baseline.contents_.insert(contents_.begin(), contents_.end());
    return MakePairedPlan(sources, baseline.sources, aliases, baseline.Reader(),
                          Parse<v1::Selection>(selection), target);
  }

  // The reported ones.
  Names Cases(const std::string& selection = "") const {
    Names names;
    for (const Group& group : Planned(selection).groups) {
      for (const Case& item : group.cases) {
        if (item.reported) names.push_back(item.result.name());
      }
    }
    return names;
  }

  Case First() const { return Planned().groups.at(0).cases.at(0); }

  std::string Refusal(const std::string& selection = "") const {
    return ErrorOf([&] { Planned(selection); });
  }

  ContentReader Reader() const {
    return [this](const std::string& digest) { return contents_.at(digest); };
  }

  v1::Sources sources;
  Target target{.device = Parse<v1::Device>(
                    "arch: 'sm_90' sms: 132 shared_bytes: 1024 memory_bytes: 1000000000"),
                .today = "2027-01-31"};

 private:
  std::map<std::string, std::string> contents_;
};

// `format` with each number below `count` in turn, and the next as its second argument.
inline std::string Repeat(int count, const std::string& format) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(format), i, i + 1);
  return text;
}

}  // namespace gpubench::suite
