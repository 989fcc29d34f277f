#include "server/suite/selection.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <set>

#include "proto/common/text.h"
#include "server/suite/kernel_list.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

void AddOnce(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

template <typename Texts>
std::vector<Pattern> Patterns(const Texts& texts) {
  std::vector<Pattern> patterns;
  patterns.reserve(texts.size());
  for (const std::string& text : texts) patterns.push_back({.text = text});
  return patterns;
}

// The names that any pattern matches; all of them if there is no pattern. Letter case matters only
// where a pattern matches something as it is written.
std::set<std::string> Match(const std::vector<Pattern>& patterns,
                            const std::vector<std::string>& names, const std::string& noun,
                            Unmatched unmatched) {
  if (patterns.empty()) return {names.begin(), names.end()};
  std::set<std::string> matched;
  for (const Pattern& pattern : patterns) {
    std::vector<std::string> found = names;
    std::erase_if(found,
                  [&](const auto& name) { return !GlobMatches(Lower(pattern.text), Lower(name)); });
    const auto as_written = [&](const std::string& name) {
      return GlobMatches(pattern.text, name);
    };
    if (std::ranges::any_of(found, as_written)) std::erase_if(found, std::not_fn(as_written));
    if (found.empty() && unmatched == Unmatched::kIsAnError) {
      throw Invalid("{}{}", pattern.origin, UnknownName(noun, pattern.text, noun + "s", names));
    }
    matched.insert(found.begin(), found.end());
  }
  return matched;
}

void SelectVariants(std::vector<SelectedKernel>& kernels, const v1::Selection& selection,
                    Unmatched unmatched) {
  std::vector<std::string> all_names;
  std::vector<std::string> all_tags;
  for (const SelectedKernel& kernel : kernels) {
    for (const std::string& tag : kernel.spec->tags) AddOnce(all_tags, tag);
    for (const VariantSpec& variant : kernel.spec->variants) {
      AddOnce(all_names, variant.name);
      for (const std::string& tag : variant.tags) AddOnce(all_tags, tag);
    }
  }
  const auto names = Match(Patterns(selection.variants()), all_names, "variant", unmatched);
  const auto tags = Match(Patterns(selection.tags()), all_tags, "tag", unmatched);
  const auto tagged = [&](const std::vector<std::string>& own) {
    return selection.tags().empty() ||
           std::ranges::any_of(own, [&](const std::string& tag) { return tags.contains(tag); });
  };
  const auto requested = [&](const VariantSpec& variant) {
    return (!selection.tags().empty() && tagged(variant.tags)) ||
           std::ranges::count(selection.variants(), Lower(variant.name), Lower) > 0;
  };
  for (SelectedKernel& kernel : kernels) {
    for (const VariantSpec& variant : kernel.spec->variants) {
      const bool wanted = (!variant.on_request || requested(variant)) &&
                          names.contains(variant.name) &&
                          (tagged(kernel.spec->tags) || tagged(variant.tags));
      if (wanted || std::ranges::count(kernel.spec->references, variant.name) > 0) {
        kernel.variants.push_back({&variant, variant.tunings, wanted});
      }
    }
  }
  std::erase_if(kernels, [](const SelectedKernel& kernel) {
    return std::ranges::none_of(kernel.variants, &SelectedVariant::wanted);
  });
}

// Refuses a word for an axis of numbers, which would otherwise fail somewhere less obvious.
void CheckValues(const Axis& given, const Space& space) {
  const auto is_number = [](const AxisValue& value) {
    return std::holds_alternative<double>(value.value);
  };
  for (const Axis& axis : AllAxes(space)) {
    if (axis.name != given.name || !std::ranges::all_of(axis.values, is_number)) continue;
    const auto word = std::ranges::find_if_not(given.values, is_number);
    if (word == given.values.end()) continue;
    throw Invalid(R"("{}" is a word. Write a value like the suite's {}.)", word->text,
                  axis.values[0].text);
  }
}

void ReplaceAxes(std::vector<SelectedKernel>& kernels, const v1::Selection& selection,
                 Unmatched unmatched) {
  // An axis that is given twice has the values of both.
  std::map<std::string, Axis> given;
  for (const v1::Axis& axis : selection.axes()) {
    At("--axis " + axis.name(), [&] {
      if (axis.values().empty()) throw Invalid("it has no values. Write NAME=VALUE,VALUE.");
      Axis& merged = given.try_emplace(axis.name(), Axis{.name = axis.name()}).first->second;
      for (const std::string& text : axis.values()) {
        merged.values.push_back(AxisValueOf(boost::algorithm::trim_copy(text)));
      }
    });
  }
  std::vector<std::string> known;
  const auto replace_in = [&](Space& space) {
    for (const std::string& name : AxisNames(space)) {
      AddOnce(known, name);
      if (!given.contains(name)) continue;
      At("--axis " + name, [&] { CheckValues(given[name], space); });
      ReplaceAxis(space, given[name]);
    }
  };
  for (SelectedKernel& kernel : kernels) {
    replace_in(kernel.shapes);
    for (SelectedVariant& variant : kernel.variants) replace_in(variant.tunings);
  }
  for (const auto& [name, axis] : given) {
    if (std::ranges::count(known, name) == 0 && unmatched == Unmatched::kIsAnError) {
      throw Invalid("{}", UnknownName("axis", name, "axes of the selected kernels", known));
    }
  }
}

}  // namespace

std::vector<SelectedKernel> SelectKernels(const Suite& suite, const v1::Selection& selection,
                                          v1::Size size, Unmatched unmatched) {
  std::vector<Pattern> patterns = Patterns(selection.kernels());
  if (selection.has_kernel_list()) {
    std::ranges::move(ReadKernelList(selection.kernel_list()), std::back_inserter(patterns));
  }
  std::vector<std::string> names;
  names.reserve(suite.kernels.size());
  for (const KernelSpec& kernel : suite.kernels) names.push_back(kernel.name);
  const std::set<std::string> wanted = Match(patterns, names, "kernel", unmatched);
  std::vector<SelectedKernel> kernels;
  for (const KernelSpec& kernel : suite.kernels) {
    if (wanted.contains(kernel.name)) {
      kernels.push_back({&kernel, size == v1::SIZE_SMALL ? kernel.small : kernel.full, {}});
    }
  }
  return kernels;
}

std::vector<SelectedKernel> Select(const Suite& suite, const v1::Selection& selection,
                                   v1::Size size, Unmatched unmatched) {
  std::vector<SelectedKernel> kernels = SelectKernels(suite, selection, size, unmatched);
  SelectVariants(kernels, selection, unmatched);
  ReplaceAxes(kernels, selection, unmatched);
  return kernels;
}

}  // namespace gpubench::suite
