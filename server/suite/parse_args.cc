#include <algorithm>

#include "server/suite/parse.h"

namespace gpubench::suite {
namespace {

using wire::Buffer;
using Kind = InitSpec::Kind;

constexpr std::size_t kMaxArgs = 128;

InitSpec ParseInit(const Field& field) {
  InitSpec init{.place = field.place()};
  if (field.node().is_string()) {
    init.kind = field.Choice<Kind>({{"normal", Kind::kNormal},
                                    {"uniform", Kind::kUniform},
                                    {"zeros", Kind::kZeros},
                                    {"probabilities", Kind::kProbabilities},
                                    {"log_probabilities", Kind::kLogProbabilities}});
    return init;
  }
  if (!field.node().is_table()) {
    throw field.Wrong(R"(expected a word or a table. For a constant, write {{ each = 1 }}.)");
  }
  field.Allow({"min", "max", "each", "file"});
  if (const auto each = field.Find("each")) {
    field.Allow({"each"});
    init.kind = Kind::kEach;
    init.operands = {each->Expr()};
  } else if (const auto file = field.Find("file")) {
    field.Allow({"file"});
    init.kind = Kind::kFile;
    init.file = file->Text();
  } else {
    init.kind = Kind::kRange;
    init.operands = {field.Require("min").Expr(), field.Require("max").Expr()};
  }
  return init;
}

void ParseLayout(const Field& table, ArgSpec& arg) {
  if (const auto flag = table.Find("requires_grad")) arg.requires_grad = flag->Bool();
  const auto strides = table.Find("strides");
  const auto transposed = table.Find("transposed");
  if (transposed) arg.transposed = transposed->Bool();
  if (!strides && !arg.transposed) return;
  const Field& field = strides ? *strides : *transposed;
  if (strides && arg.transposed) throw field.Wrong("give `strides` or `transposed`, and not both.");
  if (arg.role != Buffer::ROLE_IN) throw field.Wrong(R"(only an "in" buffer can have this.)");
  if (arg.init.kind == Kind::kFile || arg.init.kind == Kind::kProbabilities ||
      arg.init.kind == Kind::kLogProbabilities)
    throw field.Wrong("this `init` fills a buffer in C order. Make the array in a `setup`.");
  if (arg.transposed && arg.shape.size() < 2) throw field.Wrong("this needs two extents or more.");
  if (!strides) return;
  for (const Field& stride : strides->Items()) arg.strides.push_back(stride.Expr());
  if (arg.strides.size() != arg.shape.size())
    throw field.Wrong("expected a stride for each of the {} extents.", arg.shape.size());
}

void ParseBuffer(const Field& table, bool of_variant, ArgSpec& arg) {
  for (const Field& extent : table.Require("shape").Items()) arg.shape.push_back(extent.Expr());
  arg.role = of_variant ? Buffer::ROLE_SCRATCH : Buffer::ROLE_IN;
  if (const auto role = table.Find("role")) {
    arg.role = role->Choice<Buffer::Role>({{"in", Buffer::ROLE_IN},
                                           {"out", Buffer::ROLE_OUT},
                                           {"inout", Buffer::ROLE_INOUT},
                                           {"scratch", Buffer::ROLE_SCRATCH}});
    if (of_variant && arg.role != Buffer::ROLE_SCRATCH) {
      throw role->Wrong("a variant's own buffers are scratch. Move this one to the kernel's args.");
    }
  }
  if (const auto init = table.Find("init")) {
    if (arg.role == Buffer::ROLE_OUT) {
      throw init->Wrong(
          R"(an "out" buffer is poisoned before the check, so it has no init. For one that starts )"
          R"(with values, write role = "inout".)");
    }
    arg.init = ParseInit(*init);
  }
  if (const auto check = table.Find("check")) arg.check = check->Bool();
  if (const auto compare = table.Find("compare")) {
    arg.compares_sum = compare->Choice<bool>({{"elements", false}, {"sum", true}});
    if (!arg.IsOutput() || !arg.check)
      throw compare->Wrong("only an output that is checked is compared.");
  }
  arg.tolerance = ParseTolerance(table);
  ParseLayout(table, arg);
}

ArgSpec ParseArg(const Field& table, bool of_variant) {
  table.Allow({"name", "type", "shape", "value", "role", "init", "symbol", "check", "tolerance",
               "strides", "transposed", "requires_grad", "compare"});
  ArgSpec arg{.name = table.Require("name").String(),
              .type = table.Require("type").Text(),
              .place = table.place()};
  CheckIdentifier(arg.name, table);
  if (const auto value = table.Find("value")) {
    for (const char* key : {"shape", "role", "init", "check", "tolerance", "strides", "transposed",
                            "requires_grad", "compare"}) {
      if (const auto field = table.Find(key)) {
        throw field->Wrong("this is for buffers, but `value` makes {} a scalar.", arg.name);
      }
    }
    arg.value = value->Expr();
  } else if (table.Find("shape")) {
    ParseBuffer(table, of_variant, arg);
  } else {
    throw table.Wrong("{} needs a `shape`, to be a buffer, or a `value`, to be a scalar.",
                      arg.name);
  }
  if (const auto symbol = table.Find("symbol")) {
    if (arg.role != Buffer::ROLE_IN) throw symbol->Wrong("only an input can fill a symbol.");
    arg.symbol = symbol->String();
  }
  return arg;
}

}  // namespace

void ParseArgs(const Field& list, bool of_variant, std::vector<ArgSpec>& args) {
  for (const Field& item : list.Items()) {
    if (args.size() == kMaxArgs) throw item.Wrong("a case may have {} args at most.", kMaxArgs);
    ArgSpec arg = ParseArg(item, of_variant);
    if (std::ranges::count(args, arg.name, &ArgSpec::name) > 0) {
      throw item.Wrong(R"(there is already an arg named "{}".)", arg.name);
    }
    args.push_back(std::move(arg));
  }
}

ToleranceSpec ParseTolerance(const Field& table) {
  const auto field = table.Find("tolerance");
  if (!field) return {};
  field->Allow({"rtol", "atol"});
  const auto bound = [&](const char* key) -> std::optional<Expression> {
    const auto value = field->Find(key);
    if (!value) return std::nullopt;
    // As an expression, `true` would be a tolerance of 1.
    if (value->node().is_boolean()) throw value->Wrong("expected a number, not true or false.");
    return value->Expr();
  };
  return {.rtol = bound("rtol"), .atol = bound("atol")};
}

}  // namespace gpubench::suite
