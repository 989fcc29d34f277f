// The items of `pass`.
#include <fmt/ranges.h>

#include <algorithm>

#include "proto/common/text.h"
#include "server/suite/element_types.h"
#include "server/suite/parse.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

constexpr std::size_t kMaxMembers = 256;
constexpr std::size_t kMaxTensorRank = 5;

class PassParser {
 public:
  PassParser(const KernelSpec& kernel, const Space& tunings, const std::vector<ArgSpec>& args)
      : kernel_(kernel), tunings_(tunings), args_(args) {}

  PassSpec Parse(const Field& item) {
    if (++members_ > kMaxMembers)
      throw item.Wrong("an argument may have {} fields and elements at most.", kMaxMembers);
    PassSpec passed = item.node().is_array()    ? ParseList(item)
                      : !item.node().is_table() ? ParseText(item)
                      : item.Find("tensor_map") && item.Find("tensor_map")->node().is_string()
                          ? ParseTensorMap(item)
                          : ParseStruct(item);
    passed.place = item.place();
    return passed;
  }

 private:
  // Null unless that is a buffer.
  const ArgSpec* BufferNamed(const std::string& name) const {
    const auto arg = std::ranges::find(args_, name, &ArgSpec::name);
    return arg != args_.end() && !arg->value ? &*arg : nullptr;
  }

  PassSpec ParseText(const Field& item) const {
    PassSpec passed = ParsePassed(item, args_);
    if (!passed.value) return passed;
    for (const std::string& name : NamesIn(passed.value->node)) {
      const ArgSpec* buffer = BufferNamed(name);
      if (buffer == nullptr || kernel_.lets.contains(name) || HasAxis(kernel_.full, name) ||
          HasAxis(tunings_, name))
        continue;
      if (!passed.value->node.operands.empty())
        throw item.Wrong("{0} is a buffer. To pass a converted copy, write {1}({0}).", name,
                         passed.type);
      if (buffer->role == wire::Buffer::ROLE_SCRATCH)
        throw item.Wrong("scratch is not converted. Give {} that type.", name);
      return {.text = passed.text,
              .type = passed.type,
              .kind = PassSpec::Kind::kConversion,
              .converted = name};
    }
    return passed;
  }

  static PassSpec Compound(const Field& item, PassSpec::Kind kind, std::vector<PassSpec> members) {
    if (members.empty()) throw item.Wrong("this is empty. Give at least one value.");
    std::vector<std::string> texts;
    texts.reserve(members.size());
    for (const PassSpec& member : members)
      texts.push_back(member.field.empty() ? member.text : member.field + " = " + member.text);
    const std::string inner = Abridge(fmt::to_string(fmt::join(texts, ", ")), 200);
    return {.text = kind == PassSpec::Kind::kList ? "[" + inner + "]" : "{ " + inner + " }",
            .kind = kind,
            .members = std::move(members)};
  }

  PassSpec ParseList(const Field& list) {
    std::vector<PassSpec> members;
    for (const Field& element : list.Items()) members.push_back(Parse(element));
    return Compound(list, PassSpec::Kind::kList, std::move(members));
  }

  PassSpec ParseStruct(const Field& table) {
    std::vector<PassSpec> members;
    for (const auto& [name, field] : table.Entries()) {
      CheckIdentifier(name, field);
      members.emplace_back(Parse(field)).field = name;
    }
    return Compound(table, PassSpec::Kind::kStruct, std::move(members));
  }

  PassSpec ParseTensorMap(const Field& table) const {
    table.Allow({"tensor_map", "box", "shape", "strides", "swizzle", "l2_promotion", "fill"});
    const Field named = table.Require("tensor_map");
    PassSpec buffer = ParseText(named);
    const ArgSpec* arg = BufferNamed(buffer.converted.empty() ? buffer.text : buffer.converted);
    if (arg == nullptr) throw named.Wrong("expected the name of a buffer.");
    const auto list = [&](const char* key, std::vector<Expression> otherwise) {
      const std::optional<Field> field = table.Find(key);
      if (field) otherwise.clear();
      for (const Field& item : field ? field->Items() : std::vector<Field>())
        otherwise.push_back(item.Expr());
      return otherwise;
    };
    const bool is_view = table.Find("shape").has_value();
    if (arg->transposed && !is_view)
      throw named.Wrong(
          "a map's last extent is contiguous. Give the `shape` that {} has in memory.", arg->name);
    table.Require("box");
    TensorMapSpec map{
        .shape = list("shape", arg->shape),
        .strides = list("strides", is_view ? std::vector<Expression>() : arg->strides),
        .box = list("box", {})};
    const std::size_t rank = map.shape.size();
    if (rank == 0 || rank > kMaxTensorRank)
      throw table.Wrong("a tensor map has 1 to {} extents, and this has {}.", kMaxTensorRank, rank);
    if (map.box.size() != rank || (!map.strides.empty() && map.strides.size() != rank))
      throw table.Wrong("`box` and `strides` need a number for each of the {} extents.", rank);
    if (const auto field = table.Find("swizzle")) map.swizzle = field->Expr();
    if (const auto field = table.Find("l2_promotion")) map.l2_promotion = field->Expr();
    if (const auto field = table.Find("fill"))
      map.fills_with_nan = field->Choice<bool>({{"zero", false}, {"nan", true}});
    return {.text = "the tensor map of " + buffer.text,
            .kind = PassSpec::Kind::kTensorMap,
            .members = {buffer},
            .map = std::move(map)};
  }

  const KernelSpec& kernel_;
  const Space& tunings_;
  const std::vector<ArgSpec>& args_;
  std::size_t members_ = 0;
};

}  // namespace

PassSpec ParsePassed(const Field& item, const std::vector<ArgSpec>& args) {
  constexpr std::string_view kHint = "To pass a number, give its type, as in i32(rows).";
  if (!item.node().is_string()) throw item.Wrong("expected a string. {}", kHint);
  const std::string text = item.String();
  if (const std::size_t open = text.find('('); open != std::string::npos) {
    const std::string type = text.substr(0, open);
    if (FindType(type) == nullptr) throw item.Wrong(R"("{}" has no type. {})", text, kHint);
    Node value = At(item.place(), [&] { return ParseExpression(text.substr(open)); });
    return {text, type, Expression{std::move(value), item.place()}};
  }
  std::vector<std::string> names = {"null", "stream"};
  for (const ArgSpec& arg : args) names.push_back(arg.name);
  if (std::ranges::count(names, text) == 0) {
    throw item.Wrong("{} {}", UnknownName("arg", text, "names here", names), kHint);
  }
  return {.text = text};
}

PassSpec ParseCompiledPassed(const Field& item, const KernelSpec& kernel, const Space& tunings,
                             const std::vector<ArgSpec>& args) {
  return PassParser(kernel, tunings, args).Parse(item);
}

}  // namespace gpubench::suite
