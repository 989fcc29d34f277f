#include <fmt/ranges.h>

#include <algorithm>

#include "proto/common/words.h"
#include "server/suite/selection.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

void DescribeAxes(const Space& space, google::protobuf::RepeatedPtrField<v1::Axis>& axes) {
  for (const Axis& axis : AllAxes(space)) {
    v1::Axis& described = *axes.Add();
    described.set_name(axis.name);
    for (const AxisValue& value : axis.values) described.add_values(value.text);
  }
}

v1::Kernel Describe(const KernelSpec& spec) {
  v1::Kernel kernel;
  kernel.set_name(spec.name);
  kernel.mutable_tags()->Add(spec.tags.begin(), spec.tags.end());
  DescribeAxes(spec.full, *kernel.mutable_axes());
  DescribeAxes(spec.small, *kernel.mutable_small_axes());
  if (spec.disabled) *kernel.mutable_disabled() = *spec.disabled;
  for (const VariantSpec& variant : spec.variants) {
    v1::Variant& described = *kernel.add_variants();
    described.set_name(variant.name);
    described.set_kind(variant.command ? "command"
                                       : (variant.python ? "python" : Word(variant.kind)));
    described.set_on_request(variant.on_request);
    DescribeAxes(variant.tunings, *described.mutable_axes());
    described.set_required_arch(fmt::to_string(fmt::join(variant.required_archs, " or ")));
    described.set_reference(std::ranges::count(spec.references, variant.name) > 0);
    if (variant.disabled) *described.mutable_disabled() = *variant.disabled;
    described.mutable_tags()->Add(variant.tags.begin(), variant.tags.end());
  }
  return kernel;
}

}  // namespace

std::vector<v1::Kernel> ListKernels(const Suite& suite, const std::vector<std::string>& patterns) {
  v1::Selection selection;
  selection.mutable_kernels()->Add(patterns.begin(), patterns.end());
  std::vector<v1::Kernel> kernels;
  for (const SelectedKernel& kernel :
       SelectKernels(suite, selection, v1::SIZE_FULL, Unmatched::kIsAnError)) {
    kernels.push_back(Describe(*kernel.spec));
  }
  return kernels;
}

}  // namespace gpubench::suite
