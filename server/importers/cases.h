// What every format's reader fills in, and the rules that hold for all of them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "gpubench/v1/post.pb.h"
#include "server/importers/findings.h"
#include "server/importers/numbers.h"

namespace gpubench::importers {

// One metric of a case, in the file's unit.
struct Reading {
  std::string name;
  Unit unit;
  v1::MetricKind kind = v1::METRIC_KIND_SIGNAL;
  // One for each repetition. Those that are not finite are left out.
  std::vector<double> values = {};
  // Where the one value is a mean: of how many, and their standard deviation.
  double count = 0;
  double deviation = 0;
  // Why a value is missing, where the file says.
  std::string fault = {};
  // The options have had their say about its unit.
  bool is_settled = false;
};

struct Case {
  // The reading of that name, which is added if it is new. One called "time" in seconds is the
  // case's time.
  Reading& Read(const std::string& name, const Unit& unit,
                v1::MetricKind kind = v1::METRIC_KIND_SIGNAL);
  // Null if it has none of that name.
  const Reading* Find(const std::string& name) const;
  // A repetition that measured nothing.
  void Miss(v1::CaseStatus status, const std::string& message);

  // Readers may add warnings, turns and conditions.
  v1::CaseResult result;
  std::deque<Reading> readings = {};
  std::uint32_t misses = 0;
};

// Every method throws an Error with kInvalidArgument for what cannot be stored.
class Cases {
 public:
  Cases(const v1::ImportOptions& options, const std::string& file_name, Findings& findings)
      : options_(options), file_name_(file_name), findings_(findings) {}

  const v1::ImportOptions& options() const { return options_; }
  // Adds a notice, which starts with the file's name.
  void Say(const std::string& text);

  // Refuses a name that is taken, and shortens one that is too long. The reference stays valid.
  Case& Add(const std::string& name);
  // As Add(), for a name that the format allows twice: the second is "NAME #2".
  Case& AddNumbered(const std::string& name);

  // `own` if the file gave a unit, and otherwise the one that the options give this metric.
  Unit UnitFor(const std::string& metric, const Unit& own = {});
  // The one that the options give every number that has none.
  Unit GeneralUnit() const;
  // Notes whether a table's own unit agrees with that. `source` says where it stands.
  void CompareWithGeneralUnit(const Unit& own, const std::string& source);
  // Whether the options give this metric a direction.
  bool HasDirection(const std::string& metric) const;

  std::vector<v1::CaseResult> Finish();

 private:
  void SetDirection(const Unit& unit, v1::Metric& metric);
  void AddMetric(Reading& reading, v1::CaseResult& result);
  v1::CaseResult Conclude(Case& item);

  const v1::ImportOptions& options_;
  const std::string& file_name_;
  Findings& findings_;
  std::set<std::string> unknown_units_;
  std::deque<Case> cases_;
  std::unordered_set<std::string> names_;
  std::map<std::string, int> numbers_;
};

}  // namespace gpubench::importers
