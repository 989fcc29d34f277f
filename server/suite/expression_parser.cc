#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <limits>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/suite/expression.h"

namespace gpubench::suite {
namespace {

using wire::Step;

constexpr std::size_t kMaxLength = 1000;
constexpr int kMaxDepth = 50;

struct Operator {
  std::string_view symbol;
  Step::Op op;
  int precedence;
};

// Longer symbols come first, so that "<" does not take the start of "<<".
constexpr auto kBinary = std::to_array<Operator>({
    {"||", Step::OP_OR, 1},
    {"&&", Step::OP_AND, 2},
    {"==", Step::OP_EQUAL, 6},
    {"!=", Step::OP_NOT_EQUAL, 6},
    {"<=", Step::OP_LESS_EQUAL, 7},
    {">=", Step::OP_GREATER_EQUAL, 7},
    {"<<", Step::OP_SHIFT_LEFT, 8},
    {">>", Step::OP_SHIFT_RIGHT, 8},
    {"|", Step::OP_BIT_OR, 3},
    {"^", Step::OP_BIT_XOR, 4},
    {"&", Step::OP_BIT_AND, 5},
    {"<", Step::OP_LESS, 7},
    {">", Step::OP_GREATER, 7},
    {"+", Step::OP_ADD, 9},
    {"-", Step::OP_SUBTRACT, 9},
    {"*", Step::OP_MULTIPLY, 10},
    {"/", Step::OP_DIVIDE, 10},
    {"%", Step::OP_REMAINDER, 10},
});

struct Function {
  std::string_view name;
  Step::Op op;
  std::size_t arity;
};

constexpr auto kFunctions = std::to_array<Function>({
    {"cdiv", Step::OP_CDIV, 2},
    {"floor", Step::OP_FLOOR, 1},
    {"ceil", Step::OP_CEIL, 1},
    {"min", Step::OP_MIN, 2},
    {"max", Step::OP_MAX, 2},
    {"log2", Step::OP_LOG2, 1},
    {"log", Step::OP_LOG, 1},
    {"exp", Step::OP_EXP, 1},
    {"sqrt", Step::OP_SQRT, 1},
    {"abs", Step::OP_ABS, 1},
    {"random", Step::OP_RANDOM, 1},
    {"next_pow2", Step::OP_NEXT_POW2, 1},
    {"sizeof", Step::OP_CONSTANT, 1},
});

template <typename... Operands>
Node Operation(Step::Op op, Operands... operands) {
  Node node{.kind = Node::Kind::kOperation, .op = op};
  (node.operands.push_back(std::move(operands)), ...);
  return node;
}

Node Call(const std::string& name, std::vector<Node> operands) {
  const bool reduces = name == "sum" || ((name == "min" || name == "max") && operands.size() == 1);
  if (reduces) {
    if (operands.size() != 1 || operands[0].kind != Node::Kind::kName) {
      throw Invalid("{0}() of one operand takes an output's name, as in {0}(y).", name);
    }
    return {Node::Kind::kName, fmt::format("{}({})", name, ToText(operands[0].value))};
  }
  const auto* function = std::ranges::find(kFunctions, name, &Function::name);
  if (function == kFunctions.end()) {
    std::vector<std::string> names;
    names.reserve(kFunctions.size());
    for (const Function& known : kFunctions) names.emplace_back(known.name);
    throw Invalid("{}", UnknownName("function", name, "functions", names));
  }
  while (operands.size() > 2 && (name == "min" || name == "max")) {
    Node last = std::move(operands.back());
    operands.pop_back();
    operands.back() = Operation(function->op, std::move(operands.back()), std::move(last));
  }
  if (operands.size() != function->arity) {
    throw Invalid("{}() takes {} operand(s), not {}.", name, function->arity, operands.size());
  }
  return {.kind = name == "sizeof" ? Node::Kind::kSizeOf : Node::Kind::kOperation,
          .op = function->op,
          .operands = std::move(operands)};
}

// Precedence climbing, straight over the characters.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Node Whole() {
    Node node = Conditional();
    if (!Rest().empty()) throw Expected("an operator");
    return node;
  }

 private:
  std::string_view Rest() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return std::string_view(text_).substr(at_);
  }

  bool Take(std::string_view symbol) {
    if (!Rest().starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void Require(std::string_view symbol) {
    if (!Take(symbol)) throw Expected(fmt::format(R"("{}")", symbol));
  }

  Error Expected(std::string_view what) {
    if (Rest().empty()) return Invalid(R"(expected {} at the end of "{}".)", what, text_);
    return Invalid(R"(expected {} at character {} of "{}".)", what, at_ + 1, text_);
  }

  template <typename Parse>
  Node Nested(Parse parse) {
    if (++depth_ > kMaxDepth) throw Invalid("an expression may nest {} deep at most.", kMaxDepth);
    Node node = (this->*parse)();
    --depth_;
    return node;
  }

  Node Conditional() {
    Node condition = Binary(1);
    if (!Take("?")) return condition;
    Node chosen = Nested(&Parser::Conditional);
    Require(":");
    return Operation(Step::OP_SELECT, std::move(condition), std::move(chosen),
                     Nested(&Parser::Conditional));
  }

  Node Binary(int lowest) {
    Node left = Unary();
    while (true) {
      const std::string_view rest = Rest();
      if (rest.starts_with("**")) throw Invalid("there is no ** operator. For 2**n, write 1 << n.");
      if (rest.starts_with("//")) throw Invalid("there is no // operator. Write floor(a / b).");
      const auto* next = std::ranges::find_if(
          kBinary, [&](const Operator& known) { return rest.starts_with(known.symbol); });
      if (next == kBinary.end() || next->precedence < lowest) return left;
      at_ += next->symbol.size();
      left = Operation(next->op, std::move(left), Binary(next->precedence + 1));
    }
  }

  Node Unary() {
    if (Take("-")) return Operation(Step::OP_NEGATE, Nested(&Parser::Unary));
    if (Take("!")) return Operation(Step::OP_NOT, Nested(&Parser::Unary));
    if (Take("~")) return Operation(Step::OP_COMPLEMENT, Nested(&Parser::Unary));
    if (Take("+")) return Nested(&Parser::Unary);
    if (Take("(")) {
      Node inner = Nested(&Parser::Conditional);
      Require(")");
      return inner;
    }
    if (Take("'")) return String();
    const unsigned char first = text_[at_];
    if (std::isdigit(first) != 0 || first == '.') return Number();
    if (std::isalpha(first) != 0 || first == '_') return NameOrCall();
    throw Expected("a number, a name or a 'string'");
  }

  Node String() {
    const std::size_t start = at_;
    at_ = std::min(text_.find('\'', start), text_.size());
    Node node{.value = text_.substr(start, at_ - start)};
    Require("'");
    return node;
  }

  Node Number() {
    char* end = nullptr;
    const double number = std::strtod(&text_[at_], &end);
    if (end == &text_[at_] || number > std::numeric_limits<double>::max()) {
      throw Expected("a finite number");
    }
    at_ = end - text_.data();
    if ((number == 2 || number == 10) && *end == '^') {
      throw Invalid("^ is exclusive or, and not a power. For 2^n, write 1 << n.");
    }
    return {.value = number};
  }

  Node NameOrCall() {
    const auto end = std::find_if_not(text_.begin() + at_, text_.end(), [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '.';
    });
    const std::string name(text_.begin() + at_, end);
    at_ += name.size();
    if (name == "true" || name == "false") return {.value = name == "true" ? 1.0 : 0.0};
    if (!Take("(")) return {Node::Kind::kName, name};
    std::vector<Node> operands;
    do {
      operands.push_back(Nested(&Parser::Conditional));
    } while (Take(","));
    Require(")");
    return Call(name, std::move(operands));
  }

  std::string text_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Node ParseExpression(std::string_view text) {
  if (text.size() > kMaxLength) {
    throw Invalid("an expression may have {} characters at most. Name parts of it with `let`.",
                  kMaxLength);
  }
  return Parser(text).Whole();
}

}  // namespace gpubench::suite
