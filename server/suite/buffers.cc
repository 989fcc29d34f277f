#include "server/suite/buffers.h"

#include <algorithm>

#include "proto/common/digest.h"
#include "server/common/types.h"
#include "server/suite/element_types.h"
#include "server/suite/npy.h"

namespace gpubench::suite {
namespace {

using Kind = InitSpec::Kind;
using Shape = std::vector<std::uint64_t>;

// Small enough for every integer type, and for sums of many.
constexpr double kDefaultIntegerMax = 100;

double ElementsSpanned(const wire::PythonCall::Shape& layout) {
  double count = 1;
  for (const std::uint64_t extent : layout.extents()) count *= static_cast<double>(extent);
  if (layout.strides().empty() || count == 0) return count;
  double last = 0;
  for (int i = 0; i < layout.strides_size(); ++i)
    last += static_cast<double>(layout.extents(i) - 1) * static_cast<double>(layout.strides(i));
  return last + 1;
}

wire::Init::Data MakeData(const v1::File& file, FileSet& files, const ElementType& type,
                          const Shape& shape) {
  wire::Init::Data data;
  data.set_digest(file.digest());
  try {
    const NpyLayout& layout = files.LayoutOf(file);
    CheckNpyFits(layout, type, shape);
    data.set_offset(layout.offset);
  } catch (const Error& error) {
    throw Error(error.code(), "{}: {}", file.path(), error.what());
  }
  return data;
}

wire::Init MakeInit(const InitSpec& spec, const ElementType& type, const Shape& shape,
                    const Scope& scope, FileSet& files) {
  wire::Init init;
  const bool is_float = IsFloat(type.type);
  const Kind by_default = is_float ? Kind::kNormal : Kind::kUniform;
  switch (spec.kind == Kind::kDefault ? by_default : spec.kind) {
    case Kind::kNormal:
      if (!is_float)
        throw Invalid(R"("normal" is for floats. For {}, give {{ min, max }}.)", type.name);
      init.set_normal(true);
      break;
    case Kind::kUniform:
      init.mutable_range()->set_max(is_float ? 1 : std::min(kDefaultIntegerMax, type.highest));
      break;
    case Kind::kProbabilities:
    case Kind::kLogProbabilities:
      if (!is_float) throw Invalid("{} cannot hold probabilities. Use a float type.", type.name);
      init.mutable_probabilities()->set_row_length(shape.empty() ? 1 : shape.back());
      init.mutable_probabilities()->set_logarithms(spec.kind == Kind::kLogProbabilities);
      break;
    case Kind::kRange:
      init.mutable_range()->set_min(Fit(scope.Number(spec.operands[0]), type));
      init.mutable_range()->set_max(Fit(scope.Number(spec.operands[1]), type));
      if (init.range().min() > init.range().max()) throw Invalid("min is above max.");
      break;
    case Kind::kEach:
      *init.mutable_formula() = CompileFormula(spec.operands[0].node, scope.lookup());
      break;
    case Kind::kFile:
      *init.mutable_data() = MakeData(files.Find(scope.Text(spec.file)), files, type, shape);
      break;
    default:
      init.set_zeros(true);
  }
  return init;
}

}  // namespace

std::string TypeNameOf(const ArgSpec& arg, const Scope& scope) {
  return std::string(
      scope.At(arg.type.place, [&] { return TypeNamed(scope.Text(arg.type)).name; }));
}

wire::PythonCall::Shape LayoutOf(const ArgSpec& arg, const Scope& scope) {
  wire::PythonCall::Shape layout;
  for (const Expression& extent : arg.shape) layout.add_extents(scope.Count(extent));
  for (const Expression& stride : arg.strides) layout.add_strides(scope.Count(stride));
  layout.set_requires_grad(arg.requires_grad);
  if (!arg.transposed) return layout;
  const int last = layout.extents_size() - 1;
  layout.mutable_strides()->Resize(last + 1, 0);
  double stride = 1;
  for (int place = last; place >= 0; --place) {
    const int extent = place == last ? last - 1 : place == last - 1 ? last : place;
    layout.set_strides(extent, scope.At(arg.place, [&] { return AsWhole(stride); }));
    stride *= static_cast<double>(layout.extents(extent));
  }
  return layout;
}

wire::Buffer MakeBuffer(const ArgSpec& arg, const Scope& scope, FileSet& files) {
  const ElementType& type = TypeNamed(TypeNameOf(arg, scope));
  const wire::PythonCall::Shape layout = LayoutOf(arg, scope);
  const Shape shape(layout.extents().begin(), layout.extents().end());
  const double count = ElementsSpanned(layout);

  wire::Buffer buffer;
  buffer.set_name(arg.name);
  buffer.set_type(type.type);
  buffer.set_count(scope.At(arg.place, [&] { return AsWhole(count); }));
  buffer.set_role(arg.role);
  const bool is_read = arg.role == wire::Buffer::ROLE_IN || arg.role == wire::Buffer::ROLE_INOUT;
  if (is_read || arg.init.kind != Kind::kDefault) {
    *buffer.mutable_init() =
        scope.At(arg.init.place, [&] { return MakeInit(arg.init, type, shape, scope, files); });
    buffer.mutable_init()->set_stream(std::stoull(Digest(arg.name).substr(0, 16), nullptr, 16));
  }
  return buffer;
}

wire::Argument::Scalar MakeScalar(const std::string& type, const Expression& value,
                                  const Scope& scope) {
  wire::Argument::Scalar scalar;
  scalar.set_type(TypeNamed(type).type);
  scalar.set_value(
      scope.At(value.place, [&] { return Fit(scope.Number(value), TypeNamed(type)); }));
  return scalar;
}

std::uint32_t Intern(const wire::Buffer& buffer, std::vector<wire::Buffer>& buffers) {
  const auto same = std::ranges::find_if(buffers, [&](const wire::Buffer& other) {
    return other.name() == buffer.name() && other.count() == buffer.count() &&
           other.SerializeAsString() == buffer.SerializeAsString();
  });
  const auto index = static_cast<std::uint32_t>(same - buffers.begin());
  if (same == buffers.end()) buffers.push_back(buffer);
  return index;
}

}  // namespace gpubench::suite
