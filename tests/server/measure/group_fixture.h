// A group of cases that is measured on a scripted lease, and judged as a diff would judge it.
#pragma once

#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "tests/server/analysis/diff_of.h"
#include "tests/server/measure/scripted_lease.h"

namespace gpubench::measure {

enum class TestKind : std::uint8_t { kCompiled, kPython, kCommand };

class GroupFixture : public testing::Test {
 protected:
  // The programs "new" and "old" are the two sides of the case k/v.
  void Add(const std::string& program, TestKind kind) {
    Case& made = group.cases.emplace_back(
        Case{.side = program == "old" ? v1::SIDE_BASELINE : v1::SIDE_CURRENT});
    made.result.set_name(program == "old" || program == "new" ? "k/v" : "k/" + program);
    builds.push_back({.artifact = program, .folder = program});
    if (kind == TestKind::kCompiled) made.kind = CompiledKind{std::make_shared<Build>()};
    if (kind == TestKind::kCommand) {
      OwnProgram own;
      own.run.set_result("-");
      made.kind = CommandKind{std::make_shared<OwnProgram>(own)};
    }
    if (kind == TestKind::kPython) {
      made.kind = PythonKind{std::make_shared<Interpreter>(Interpreter{.name = program})};
      made.program.mutable_python();
    }
  }

  void AddPair(TestKind kind) {
    Add("new", kind);
    Add("old", kind);
  }

  // The verdict on the first case, as a word.
  std::string Measure(const std::string& arch) {
    ScriptedLease lease(arch, script, clock);
    results = MeasureGroup(group, builds, lease, settings);
    processes = lease.processes();
    diff = analysis::DiffOf(results.baseline, results.current, {.paired = true});
    return Word(std::ranges::find(diff.cases(), results.current.at(0).name(), &v1::CaseDiff::name)
                    ->verdict());
  }

  const v1::Metric& Time() const { return *analysis::FindMetric(results.current.at(0), "time"); }

  // Of the first case, that its baseline was flaky.
  std::string Warning() const {
    const auto& all = results.current.at(0).warnings();
    const auto found = std::ranges::find(all, v1::Warning::KIND_REPETITIONS, &v1::Warning::kind);
    return found == all.end() ? "" : found->message();
  }

  static double TenTimesSlower(const Moment& now) { return now.program == "new" ? 10 : 1; }

  Script script;
  FakeClock clock;
  Group group{.name = "k"};
  std::vector<Built> builds;
  Settings settings{
      .config = Parse<v1::RunConfig>("goal: GOAL_MEASURE mode: MODE_COLD max_seconds: 1"),
      .take_positions = [](std::uint32_t) { return 7; },
      .now = clock.source()};
  Results results;
  v1::DiffRunsResponse diff;
  int processes = 0;
};

}  // namespace gpubench::measure
