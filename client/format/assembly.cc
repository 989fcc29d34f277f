#include "client/format/assembly.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "client/format/notes.h"
#include "proto/common/describe_diff.h"
#include "proto/common/quantity.h"

namespace gpubench::client {
namespace {

std::string Heading(const std::string& name, const v1::Run& run, const Style& style) {
  return Paint(Paragraph(name + " · " + run.device_model(), style), Colour::kBold, style);
}

std::string Painted(const std::string& listing, const Style& style) {
  std::string text;
  for (const std::string& line : Split(PrintableLines(listing), '\n')) {
    const bool is_quote = line.starts_with("//") || line.starts_with(" //");
    const Colour colour = line[0] == '+'   ? Colour::kGreen
                          : line[0] == '-' ? Colour::kRed
                          : is_quote       ? Colour::kDim
                                           : Colour::kNone;
    text += Paint(line, colour, style) + "\n";
  }
  return text;
}

std::string Counts(const v1::CaseResult& result, const Style& style) {
  std::vector<std::string> resources;
  for (const v1::Metric& metric : result.metrics()) {
    if (metric.name() == "registers" || metric.name() == "spills" ||
        metric.name() == "shared_memory")
      resources.push_back(metric.name() + ": " + Quantity(metric.value(), metric.unit()));
  }
  // The most frequent first.
  std::map<std::pair<std::int64_t, std::string>, std::string> sorted;
  std::size_t total = 0;
  for (const auto& [kind, count] : result.instructions()) {
    sorted[{-std::int64_t{count}, kind}] = fmt::format("{}: {}", kind, count);
    total += count;
  }
  std::vector<std::string> kinds;
  kinds.reserve(sorted.size());
  for (const auto& [order, text] : sorted) kinds.push_back(text);
  return Paragraph(Join(resources, "; "), style) +
         Paragraph(Count(total, "instruction") + ". " + Join(kinds, "; "), style);
}

}  // namespace

std::string ListingText(const v1::Assembly& assembly, Language language) {
  std::vector<std::string> kernels;
  for (const v1::KernelCode& kernel : assembly.kernels()) {
    const std::string& code = language == Language::kSass ? kernel.sass() : kernel.ptx();
    if (!code.empty()) kernels.push_back(kernel.name() + ":\n" + code);
  }
  return Join(kernels, "\n");
}

std::string AssemblyText(const v1::GetRunResponse& results, const v1::Assembly& assembly,
                         Language language, const Style& style) {
  const v1::CaseResult& result = results.results().at(0);
  return Heading(result.name(), results.run(), style) + Counts(result, style) + "\n" +
         Painted(ListingText(assembly, language), style);
}

std::string DifferenceText(const v1::DiffRunsResponse& diff, const v1::Disassembly& both,
                           Language language, const Style& style) {
  const auto found =
      std::ranges::find(diff.cases(), v1::CASE_STATUS_OK, &v1::CaseDiff::current_status);
  const v1::CaseDiff& one = found != diff.cases().end() ? *found : v1::CaseDiff::default_instance();
  const v1::Run& run = diff.summary().current();
  const std::string changes = Join(DescribeCodeChanges(one), "; ");
  const bool is_sass = language == Language::kSass;
  const std::string& difference = is_sass ? both.sass_difference() : both.ptx_difference();
  return Join(
      {Heading(one.name(), run, style) +
           Paragraph(DescribeBaseline(diff.summary()), style, "Baseline: "),
       Paragraph(changes.empty() ? "Registers, spills and the counts of instructions are the same."
                                 : changes,
                 style),
       difference.empty()
           ? Paragraph(fmt::format("The {} is the same, apart from addresses and the names of "
                                   "registers. The values of device variables are not compared.",
                                   is_sass ? "SASS" : "PTX"),
                       style)
           : Painted(difference, style),
       Notices({run.baseline().notices().begin(), run.baseline().notices().end()}, style)},
      "\n");
}

}  // namespace gpubench::client
