#include <fmt/format.h>

#include "client/format/csv.h"
#include "client/format/notes.h"
#include "client/format/report.h"
#include "client/format/table.h"
#include "client/format/text.h"
#include "proto/common/describe.h"

namespace gpubench::client {
namespace {

std::string List(const google::protobuf::RepeatedPtrField<std::string>& items) {
  return Join({items.begin(), items.end()}, ",");
}

// Each axis as --axis takes it.
std::string Axes(const google::protobuf::RepeatedPtrField<v1::Axis>& axes) {
  std::vector<std::string> parts;
  for (const v1::Axis& axis : axes) parts.push_back(axis.name() + "=" + List(axis.values()));
  return Join(parts, " ");
}

std::string Labelled(std::string_view label, const std::string& text) {
  return text.empty() ? "" : std::string(label) + text;
}

// A variant is also off when its kernel is.
const v1::Disabled& DisabledOf(const v1::Kernel& kernel, const v1::Variant& variant) {
  return variant.has_disabled() ? variant.disabled() : kernel.disabled();
}

std::string DescribeVariant(const v1::Kernel& kernel, const v1::Variant& variant) {
  const v1::Disabled& disabled = DisabledOf(kernel, variant);
  return Join(
      {variant.reference() ? "reference" : "", variant.kind() == "kernel" ? "" : variant.kind(),
       variant.on_request() ? "on request" : "", Axes(variant.axes()),
       Labelled("needs ", variant.required_arch()), Labelled("tags: ", List(variant.tags())),
       Labelled("disabled" + Labelled(" until ", disabled.until()) + ": ", disabled.reason())},
      "; ");
}

std::string KernelsTable(const v1::ListKernelsResponse& response, const Style& style) {
  std::vector<std::string> blocks;
  for (const v1::Kernel& kernel : response.kernels()) {
    std::string block = Paint(Printable(kernel.name()), Colour::kBold, style) + '\n';
    const std::string axes = Axes(kernel.axes());
    const std::string small = Axes(kernel.small_axes());
    block += Paragraph(List(kernel.tags()), style, "  tags      ");
    block += Paragraph(axes, style, "  axes      ");
    if (small != axes) block += Paragraph(small, style, "  small     ");
    std::size_t widest = 0;
    for (const v1::Variant& variant : kernel.variants()) {
      widest = std::max(widest, Width(variant.name()));
    }
    std::string_view label = "  variants  ";
    for (const v1::Variant& variant : kernel.variants()) {
      const std::string name = Printable(variant.name());
      const std::string details = DescribeVariant(kernel, variant);
      block += details.empty()
                   ? Paragraph(name, style, label)
                   : Paragraph(details, style, fmt::format("{}{:{}}  ", label, name, widest));
      label = "            ";
    }
    blocks.push_back(block);
  }
  return Join(blocks, "\n");
}

std::string KernelsCsv(const v1::ListKernelsResponse& response) {
  Csv csv("kernel,variant,kind,reference,axes,small_axes,tunings,requires,tags,disabled,until");
  for (const v1::Kernel& kernel : response.kernels()) {
    for (const v1::Variant& variant : kernel.variants()) {
      const v1::Disabled& disabled = DisabledOf(kernel, variant);
      csv.Text(kernel.name()).Text(variant.name()).Text(variant.kind());
      csv.Text(variant.reference() ? "true" : "false");
      csv.Text(Axes(kernel.axes())).Text(Axes(kernel.small_axes())).Text(Axes(variant.axes()));
      csv.Text(variant.required_arch())
          .Text(Join({List(kernel.tags()), List(variant.tags())}, ","));
      csv.Text(disabled.reason()).Text(disabled.until()).EndRow();
    }
  }
  return csv.text();
}

std::string PlanTable(const v1::PlanRunResponse& response, const Style& style) {
  Table table({{"case", Column::Kind::kCase}, {""}});
  Notes notes;
  for (const v1::PlannedCase& planned : response.cases()) {
    const std::string mark =
        notes.Add(planned.name(), v1::CASE_STATUS_SKIPPED, planned.skip_reason(), {});
    table.Add({{planned.name()}, {Labelled("skipped ", mark), Colour::kYellow}});
  }
  const v1::Run& run = response.run();
  std::vector<std::string> notices(run.baseline().notices().begin(),
                                   run.baseline().notices().end());
  notices.insert(notices.end(), run.notices().begin(), run.notices().end());
  return Join(
      {Paragraph(DescribeRun(run), style, "Dry run: "), table.Render(style), notes.Footnotes(style),
       Count(response.cases_size(), "case") + ".\n" + Notices(notices, style)},
      "\n");
}

std::string PlanCsv(const v1::PlanRunResponse& response) {
  Csv csv("case,skip_reason");
  for (const v1::PlannedCase& planned : response.cases()) {
    csv.Text(planned.name()).Text(planned.skip_reason()).EndRow();
  }
  return csv.text();
}

}  // namespace

Report KernelsReport(const v1::ListKernelsResponse& response) {
  return {.message = response,
          .table = [&](const Style& style) { return KernelsTable(response, style); },
          .csv = [&] { return KernelsCsv(response); }};
}

Report PlanReport(const v1::PlanRunResponse& response) {
  return {.message = response,
          .table = [&](const Style& style) { return PlanTable(response, style); },
          .csv = [&] { return PlanCsv(response); }};
}

}  // namespace gpubench::client
