// Whose turn it is, among users who all want a device or a compiler.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace gpubench::pool {

class FairQueue {
 public:
  // The lowest goes first: whoever has the fewest turns going on, and of those, whoever has waited
  // longest since one began. How many runs a user has makes no difference.
  using Rank = std::pair<int, std::uint64_t>;

  Rank RankOf(const std::string& user) const {
    const auto found = ranks_.find(user);
    return found == ranks_.end() ? Rank() : found->second;
  }

  void Begin(const std::string& user) { ranks_[user] = {RankOf(user).first + 1, ++turns_}; }
  void End(const std::string& user) { --ranks_[user].first; }

 private:
  std::map<std::string, Rank> ranks_;
  std::uint64_t turns_ = 0;
};

}  // namespace gpubench::pool
