#include "server/suite/calls.h"

#include <algorithm>
#include <array>
#include <limits>

#include "proto/common/words.h"
#include "server/common/types.h"
#include "server/suite/buffers.h"
#include "server/suite/element_types.h"
#include "server/suite/tensor_map.h"

namespace gpubench::suite {
namespace {

// One name may stand for two overloads, by what is passed.
void SetEntry(const std::string& name, const wire::Usage& usage, wire::BuildSpec& spec,
              wire::Call& call) {
  int index = 0;
  while (index < spec.entries_size() &&
         (spec.entries(index) != name ||
          spec.entry_usages(index).SerializeAsString() != usage.SerializeAsString()))
    ++index;
  call.set_entry(index);
  call.set_name(name);
  if (index < spec.entries_size()) return;
  spec.add_entries(name);
  *spec.add_entry_usages() = usage;
}

// Makes the arguments of one case.
class ArgumentMaker {
 public:
  ArgumentMaker(const Arguments& arguments, const std::vector<wire::Buffer>& buffers,
                const Scope& scope)
      : arguments_(arguments), buffers_(buffers), scope_(scope) {}

  wire::Argument Make(const PassSpec& passed, wire::Usage& usage) {
    using Kind = PassSpec::Kind;
    wire::Argument argument;
    if (passed.kind == Kind::kPlain) argument = MakeArgument(passed, arguments_, scope_);
    if (passed.kind == Kind::kConversion) argument = arguments_.at(passed.converted);
    if (argument.has_buffer())
      usage.set_type(CppNameOf(TakeBuffer(argument.buffer(), passed)) + "*");
    if (argument.has_scalar()) usage.set_type(CppNameOf(argument.scalar().type()));
    if (argument.has_stream()) usage.set_type("::CUstream_st*");
    if (passed.kind == Kind::kTensorMap) *argument.mutable_tensor_map() = MakeMap(passed);
    if (passed.kind == Kind::kStruct || passed.kind == Kind::kList) {
      wire::Argument::Compound& compound = *argument.mutable_compound();
      compound.set_is_list(passed.kind == Kind::kList);
      usage.set_is_list(compound.is_list());
      for (const PassSpec& member : passed.members)
        *compound.add_members() = Make(member, *usage.add_members());
    }
    argument.set_text(passed.text);
    argument.set_field(passed.field);
    usage.set_field(passed.field);
    return argument;
  }

  void AddConversions(wire::Program& program) const {
    for (const auto& [index, type] : types_) {
      if (type != buffers_[index].type()) (*program.mutable_conversions())[index] = type;
    }
  }

  const Obstacles& obstacles() const { return obstacles_; }

 private:
  // Gives the type in which the variant sees it.
  wire::Type TakeBuffer(std::uint32_t index, const PassSpec& passed) {
    const wire::Buffer& buffer = buffers_.at(index);
    const wire::Type type = passed.converted.empty() ? buffer.type() : TypeNamed(passed.type).type;
    scope_.At(passed.place, [&] {
      if (IsFloat(type) != IsFloat(buffer.type()))
        throw Invalid("{} is {}. Floats convert only to floats, and integers to integers.",
                      buffer.name(), Word(buffer.type()));
      if (types_.emplace(index, type).first->second != type)
        throw Invalid("a variant takes {} in one type throughout, and here as {} and as {}.",
                      buffer.name(), Word(types_[index]), Word(type));
    });
    return type;
  }

  wire::Argument::TensorMap MakeMap(const PassSpec& passed) {
    wire::Usage unused;
    wire::Argument::TensorMap map;
    map.set_buffer(Make(passed.members[0], unused).buffer());
    const std::string rule = scope_.At(passed.place, [&] {
      return MakeTensorMap(passed.map, types_[map.buffer()], buffers_[map.buffer()].count(), scope_,
                           map);
    });
    if (!rule.empty()) obstacles_.unlaunchable = rule;
    obstacles_.needs_gpu =
        "It takes a tensor map, which the cpu device cannot run. Run it on a GPU.";
    return map;
  }

  const Arguments& arguments_;
  const std::vector<wire::Buffer>& buffers_;
  const Scope& scope_;
  std::map<std::uint32_t, wire::Type> types_;
  Obstacles obstacles_;
};

void AddSymbols(const KernelSpec& kernel, const VariantSpec& variant, const Arguments& arguments,
                ArgumentMaker& maker, wire::BuildSpec& spec, wire::Program& program) {
  for (const std::vector<ArgSpec>* args : {&kernel.args, &variant.args}) {
    for (const ArgSpec& arg : *args) {
      if (arg.symbol.empty()) continue;
      spec.add_symbols(arg.symbol);
      spec.add_symbol_usages();
      *program.add_symbols() = arguments.at(arg.name);
    }
  }
  for (const auto& [name, value] : variant.symbols) {
    spec.add_symbols(name);
    *program.add_symbols() = maker.Make(value, *spec.add_symbol_usages());
  }
}

// Evaluates the numbers of a launch, and notes any that is outside what a launch can have.
class Geometry {
 public:
  explicit Geometry(const Scope& scope) : scope_(scope) {}

  std::uint32_t Number(const Expression& expression, std::string_view key, std::uint64_t least) {
    const std::uint64_t number = scope_.Count(expression);
    if (number < least || number > std::numeric_limits<std::int32_t>::max()) {
      obstacle_ = fmt::format("No launch can have {} in its `{}`.", number, key);
    }
    return number;
  }

  wire::Dim3 Extents(const std::vector<Expression>& expressions, std::string_view key) {
    std::array<std::uint32_t, 3> extents = {1, 1, 1};
    for (std::size_t i = 0; i < expressions.size(); ++i)
      extents[i] = Number(expressions[i], key, 1);
    wire::Dim3 result;
    result.set_x(extents[0]);
    result.set_y(extents[1]);
    result.set_z(extents[2]);
    return result;
  }

  // Fills in the call's extents.
  void Add(const LaunchSpec& launch, wire::Call& call) {
    constexpr double kMaxThreads = 1024;
    *call.mutable_grid() = Extents(launch.grid, "grid");
    const wire::Dim3& block = *call.mutable_block() = Extents(launch.block, "block");
    if (!launch.cluster.empty()) *call.mutable_cluster() = Extents(launch.cluster, "cluster");
    if (launch.shared) call.set_shared_bytes(Number(*launch.shared, "shared", 0));
    if (!obstacle_.empty()) return;
    if (1.0 * block.x() * block.y() * block.z() > kMaxThreads || block.z() > 64) {
      obstacle_ =
          fmt::format("Its block is {} x {} x {}, and CUDA allows 1024 threads, at most 64 in z.",
                      block.x(), block.y(), block.z());
    }
    // It is 0 for a GPU of which nothing is known yet.
    const std::uint64_t most = scope_.device().shared_bytes();
    if (most > 0 && call.shared_bytes() > most) {
      obstacle_ = fmt::format("It asks for {} bytes of shared memory, and the device has {}.",
                              call.shared_bytes(), most);
    }
  }

  const std::string& obstacle() const { return obstacle_; }

 private:
  const Scope& scope_;
  std::string obstacle_;
};

}  // namespace

wire::Argument MakeArgument(const PassSpec& passed, const Arguments& arguments,
                            const Scope& scope) {
  if (const auto named = arguments.find(passed.text); named != arguments.end())
    return named->second;
  wire::Argument argument;
  argument.set_text(passed.text);
  if (passed.value) {
    *argument.mutable_scalar() = MakeScalar(passed.type, *passed.value, scope);
  } else if (passed.text == "null") {
    argument.set_null(true);
  } else {
    argument.set_stream(true);
  }
  return argument;
}

Obstacles AddCalls(const KernelSpec& kernel, const VariantSpec& variant, const Arguments& arguments,
                   const std::vector<wire::Buffer>& buffers, const Scope& scope,
                   wire::BuildSpec& spec, wire::Program& program) {
  ArgumentMaker maker(arguments, buffers, scope);
  AddSymbols(kernel, variant, arguments, maker, spec, program);
  Geometry geometry(scope);
  for (const LaunchSpec& launch : variant.launches) {
    wire::Call& call = *program.add_calls();
    wire::Usage usage;
    for (const PassSpec& passed : launch.pass)
      *call.add_arguments() = maker.Make(passed, *usage.add_members());
    SetEntry(scope.CppText(launch.entry), usage, spec, call);
    if (variant.kind == wire::BuildSpec::KIND_HOST) continue;
    geometry.Add(launch, call);
    call.set_overlap(launch.overlap);
    call.set_cooperative(launch.cooperative);
  }
  if (variant.setup) {
    wire::Call& setup = *program.mutable_setup();
    SetEntry(scope.CppText(*variant.setup), spec.entry_usages(0), spec, setup);
    *setup.mutable_arguments() = program.calls(0).arguments();
    if (variant.kind == wire::BuildSpec::KIND_KERNEL) {
      *setup.mutable_grid() = *setup.mutable_block() = geometry.Extents({}, "setup");
    }
  }
  maker.AddConversions(program);
  Obstacles obstacles = maker.obstacles();
  if (!geometry.obstacle().empty()) obstacles.unlaunchable = geometry.obstacle();
  return obstacles;
}

std::string WhyUnlaunchable(const VariantSpec& variant, const Scope& scope) {
  if (variant.python || variant.command || variant.kind == wire::BuildSpec::KIND_HOST) return "";
  Geometry geometry(scope);
  wire::Call call;
  for (const LaunchSpec& launch : variant.launches) geometry.Add(launch, call);
  return geometry.obstacle();
}

}  // namespace gpubench::suite
