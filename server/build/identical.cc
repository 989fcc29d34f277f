#include "server/build/identical.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "server/analysis/verdict.h"
#include "server/common/device_traits.h"

namespace gpubench::build {
namespace {

using google::protobuf::util::MessageDifferencer;

const Build* CompiledBuildOf(const Case& item) {
  const auto* compiled = std::get_if<CompiledKind>(&item.kind);
  return compiled != nullptr ? compiled->build.get() : nullptr;
}

// The places in a group of what has to be compared: first the current side's, then the baseline's.
struct Twins {
  using Places = std::array<std::vector<std::size_t>, 2>;

  explicit Twins(const Group& group) {
    for (std::size_t i = 0; i < group.cases.size(); ++i) {
      const Case& item = group.cases[i];
      if (item.reported) cases[item.result.name()].at(item.side).push_back(i);
      if (item.reference_rank) references.at(item.side).push_back(i);
    }
    for (std::vector<std::size_t>& side : references)
      std::ranges::sort(side, {}, [&](std::size_t i) { return group.cases[i].reference_rank; });
  }

  std::map<std::string, Places> cases;
  Places references;
};

bool HaveSameTask(const Case& one, const Case& other) {
  const auto same_signal = [](const Signal& a, const Signal& b) {
    return a.digest == b.digest && MessageDifferencer::Equals(a.metric, b.metric);
  };
  const auto same_term = [](const v1::Term& a, const v1::Term& b) {
    return MessageDifferencer::Equals(a, b);
  };
  const auto settings = [](const Case& item) {
    return std::tie(item.timed, item.reference_rank, item.compared, item.copies, item.scalars,
                    item.bytes, item.flops, item.timeout);
  };
  // The sides share each buffer on which they agree, so the programs tell those apart too.
  return MessageDifferencer::Equals(one.program, other.program) &&
         settings(one) == settings(other) &&
         std::ranges::equal(one.signals, other.signals, same_signal) &&
         std::ranges::equal(one.result.terms(), other.result.terms(), same_term);
}

// What the linker is given besides the code: options, libraries, and the suite's files that either
// could name.
std::vector<std::string> LinkOf(const wire::BuildSpec& spec) {
  std::vector<std::string> words(spec.link().begin(), spec.link().end());
  words.insert(words.end(), spec.options().begin(), spec.options().end());
  for (const v1::File& file : spec.files()) {
    const std::string name = std::filesystem::path(file.path()).filename();
    if (name.starts_with("lib") && (name.ends_with(".a") || name.ends_with(".so")))
      words.push_back(file.digest());
    for (const std::string& option : spec.options()) {
      if (option.ends_with(name)) words.push_back(file.digest());
    }
  }
  return words;
}

// A struct's fields are filled by their names, which the machine code does not have.
bool HaveSameLayouts(const wire::Artifact& one, const wire::Artifact& other) {
  const auto same = [](const wire::Layout& a, const wire::Layout& b) {
    return MessageDifferencer::Equals(a, b);
  };
  return std::ranges::equal(one.entry_layouts(), other.entry_layouts(), same) &&
         std::ranges::equal(one.symbol_layouts(), other.symbol_layouts(), same);
}

bool HaveSameCode(const Built& one, const Built& other) {
  return !one.result.code_digest().empty() &&
         one.result.code_digest() == other.result.code_digest();
}

bool NeedsLinelessBuilds(const Case& one, const Case& other) {
  const Build* first = CompiledBuildOf(one);
  const Build* second = CompiledBuildOf(other);
  if (first == nullptr || second == nullptr || !TraitsOf(first->spec.arch()).runs_on_host)
    return false;
  const auto is_cuda = [](const std::string& path) {
    return path.ends_with(".cu") || path.ends_with(".cuh");
  };
  const wire::BuildSpec& spec = first->spec;
  return (spec.kind() == wire::BuildSpec::KIND_KERNEL || is_cuda(spec.source()) ||
          std::ranges::any_of(spec.more_sources(), is_cuda)) &&
         HaveSameTask(one, other) && !MessageDifferencer::Equals(spec, second->spec);
}

std::vector<Group> LinelessGroups(std::span<const Group> groups) {
  std::map<const Build*, std::shared_ptr<const Build>> copies;
  std::vector<Group> lineless;
  for (const Group& group : groups) {
    Group& own = lineless.emplace_back(Group{.name = group.name});
    own.cases.resize(group.cases.size(), Case{.reported = false});
    const auto add = [&](const Twins::Places& places) {
      for (std::size_t i = 0; i < std::min(places[0].size(), places[1].size()); ++i) {
        if (!NeedsLinelessBuilds(group.cases[places[0][i]], group.cases[places[1][i]])) continue;
        for (const std::size_t place : {places[0][i], places[1][i]}) {
          const Build* build = CompiledBuildOf(group.cases[place]);
          if (!copies.contains(build)) {
            Build copy = *build;
            copy.spec.set_omits_lines(true);
            copies[build] = std::make_shared<const Build>(std::move(copy));
          }
          own.cases[place] = group.cases[place];
          own.cases[place].reported = false;
          own.cases[place].kind = CompiledKind{copies[build]};
        }
      }
    };
    const Twins twins(group);
    add(twins.references);
    for (const auto& [name, places] : twins.cases) add(places);
  }
  return lineless;
}

}  // namespace

IdenticalCases::IdenticalCases(BuildQueue& queue, const v1::Run& run, std::span<const Group> groups,
                               const wire::ToolkitSearch& search, RunBuilds::Doing doing,
                               std::stop_token stop)
    : groups_(groups),
      lineless_groups_(LinelessGroups(groups)),
      lineless_builds_(queue, run, lineless_groups_, search, std::move(doing), std::move(stop)) {}

std::set<std::string> IdenticalCases::In(const Group& group, std::span<const Built> builds) {
  const std::vector<Built> lineless =
      lineless_builds_.Finish(lineless_groups_.at(&group - groups_.data()));
  const auto is_same = [&](std::size_t now, std::size_t before) {
    const Build* first = CompiledBuildOf(group.cases[now]);
    const Build* second = CompiledBuildOf(group.cases[before]);
    // What is outside the suite may be another tomorrow, and says nothing about the baseline.
    return first != nullptr && second != nullptr && first->cacheable && second->cacheable &&
           !builds[now].artifact.empty() && !builds[before].artifact.empty() &&
           HaveSameTask(group.cases[now], group.cases[before]) &&
           LinkOf(first->spec) == LinkOf(second->spec) &&
           HaveSameLayouts(builds[now].result.artifact(), builds[before].result.artifact()) &&
           (HaveSameCode(builds[now], builds[before]) ||
            HaveSameCode(lineless[now], lineless[before]));
  };
  const auto is_skipped = [&](std::size_t i) {
    return group.cases[i].Is<NotRun>() || builds[i].status == v1::CASE_STATUS_SKIPPED;
  };
  Twins twins(group);
  for (std::vector<std::size_t>& side : twins.references) std::erase_if(side, is_skipped);
  if (!std::ranges::equal(twins.references[0], twins.references[1], is_same)) return {};
  std::set<std::string> names;
  for (const auto& [name, places] : twins.cases) {
    if (places[0].empty() || !std::ranges::equal(places[0], places[1], is_same)) continue;
    if (!analysis::CompileTimeRegressed(builds[places[1][0]].result.seconds(),
                                        builds[places[0][0]].result.seconds()))
      names.insert(name);
  }
  return names;
}

}  // namespace gpubench::build
