// The fastest case at each shape, and of each variant there, while a run's results come in.
#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "gpubench/v1/result.pb.h"
#include "storage/runs.h"

namespace gpubench::execution {

class Leaders {
 public:
  // Sets `best` and `best_of_variant` of those that lead now. Gives the results of earlier calls
  // that have lost one of these.
  std::vector<storage::Overtaken> Add(std::span<v1::CaseResult> results);

 private:
  struct Leader {
    std::string name;
    double time;
  };

  // By kernel, shape, timer and variant, which is empty for all of them.
  std::map<std::tuple<std::string, std::string, v1::Timer, std::string>, Leader> leaders_;
};

}  // namespace gpubench::execution
