// What a command's program has reported, round after round.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpubench/v1/result.pb.h"

namespace gpubench::measure {

class CommandTally {
 public:
  void AddRound(const std::vector<v1::CaseResult>& cases);

  // Under the names that the program gave them. A case that failed in any round has failed, unless
  // this is `baseline` and it also has good rounds. Only those rounds then count, on both sides.
  std::vector<v1::CaseResult> Summary(const CommandTally& baseline) const;

  // In how many rounds the case was missing, or not ok. 0 if the program has never reported it.
  std::size_t BadRounds(const std::string& name) const {
    return entries_.contains(name) ? rounds_ - entries_.at(name).good.size() : 0;
  }

 private:
  struct Entry {
    // Of the first round in which it was ok.
    v1::CaseResult ok;
    // Of the first in which it failed, or else was skipped.
    std::optional<v1::CaseResult> bad;
    std::size_t reports = 0;
    // The indices of the rounds in which it was ok.
    std::vector<std::size_t> good;
    // By metric and round.
    std::map<std::string, std::map<std::size_t, double>> values;
  };

  v1::CaseResult Failure(const Entry& entry) const;
  v1::CaseResult Over(const std::vector<std::size_t>& rounds, const Entry& entry) const;

  std::size_t rounds_ = 0;
  std::vector<std::string> order_;
  std::map<std::string, Entry> entries_;
};

}  // namespace gpubench::measure
