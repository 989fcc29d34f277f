// What a reader of a diff should know about it as a whole.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "server/analysis/case_diff.h"
#include "server/analysis/diff.h"

namespace gpubench::analysis {

// Gathers that from one case after another.
class Notices {
 public:
  // `options` must outlive it.
  explicit Notices(const DiffOptions& options) : options_(options) {}

  // Either result may be null.
  void Add(const v1::CaseResult* baseline, const v1::CaseResult* current,
           const CaseJudgement& judged);

  std::vector<std::string> Texts() const;

 private:
  void AddConditions(const v1::Conditions& before, const v1::Conditions& now);
  void AddThresholds(const v1::CaseResult& baseline, const v1::CaseResult& current);
  std::string HowToSettle() const;

  const DiffOptions& options_;
  std::set<std::string> differences_;
  std::vector<double> clocks_before_;
  std::vector<double> clocks_now_;
  std::size_t cases_ = 0;
  std::size_t compared_ = 0;
  std::size_t identical_ = 0;
  std::size_t now_skipped_ = 0;
  double jump_ = 0;
  bool could_be_drift_ = false;
  bool is_too_noisy_ = false;
};

}  // namespace gpubench::analysis
