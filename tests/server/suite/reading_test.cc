// What a suite's text means, and how a wrong one is refused.
#include "proto/common/file.h"
#include "server/suite/expression.h"
#include "server/worker/runtime/formula.h"
#include "tests/server/suite/project.h"

namespace gpubench::suite {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Lookup With(double i) {
  return [i](const std::string& name) { return name == "dtype" ? Value("bf16") : Value(i); };
}

double Result(const std::string& text, double i = 0) {
  return AsNumber(Evaluate(ParseExpression(text), With(i)));
}

double OnDevice(const std::string& text, elements::Bits i, elements::Bits key = 0) {
  std::vector<unsigned char> ops;
  std::vector<double> constants;
  const wire::Init::Formula formula = CompileFormula(ParseExpression(text), With(0));
  for (const wire::Step& step : formula.steps()) {
    ops.push_back(step.op());
    constants.push_back(step.constant());
  }
  return elements::Evaluate(ops.data(), constants.data(), std::ssize(ops), key, i);
}

#define EXPECT_AS_IN_C(expression) EXPECT_EQ(Result(#expression), (expression))

TEST(Expressions, HaveThePrecedenceOfC) {
  // NOLINTBEGIN
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wparentheses"
  EXPECT_AS_IN_C(1 + 2 * 3 - 4 - 5);
  EXPECT_AS_IN_C(1 << 2 + 1 < 9);
  EXPECT_AS_IN_C(5 | 3 ^ 6 & 12);
  EXPECT_AS_IN_C(6 & 3 == 3);
  EXPECT_AS_IN_C(3 < 2 == 0);
  EXPECT_AS_IN_C(1 || 0 && 0);
  EXPECT_AS_IN_C(1 ? 5 : 0 ? 6 : 7);
  EXPECT_AS_IN_C(-7 % 4 * 2 + !0 + ~5);
  EXPECT_AS_IN_C(-9 >> 1 >> 1);
  EXPECT_AS_IN_C(0x10 + 1e3 + .5);
#pragma GCC diagnostic pop
  // NOLINTEND
}

TEST(Expressions, DivideTrulyAndKnowTheirFunctions) {
  EXPECT_EQ(Result("7 / 2"), 3.5);
  EXPECT_EQ(Result("cdiv(257, 128) + cdiv(256, 128)"), 5);
  EXPECT_EQ(Result("min(4, 9, 3) * max(1, 2)"), 6);
  EXPECT_EQ(Result("next_pow2(1025) + next_pow2(0) + log2(8)"), 2052);
  EXPECT_EQ(Result("dtype == 'bf16' ? sizeof(dtype) : 0"), 2);
  EXPECT_EQ(Result("(1 << 53) - 1"), 9007199254740991);
  EXPECT_EQ(Result("i != 0 && 1 / i > 0"), 0);
}

TEST(Expressions, RefuseWhatWouldBeMisread) {
  const std::map<std::string, std::string> refusals = {
      {"2^20", "write 1 << n"},       {"2**20", "write 1 << n"},
      {"7 // 2", "floor(a / b)"},     {"1 / i", "division by zero"},
      {"3.5 % 2", "cdiv(a, b)"},      {"(1 << 54) % 3", "beyond 2^53"},
      {"dtype == 1", "a string"},     {"log(0)", "not a finite number"},
      {"cdv(1, 2)", R"("cdiv"?)"},    {"cdiv(1)", "takes 2"},
      {"(1", "at the end"},           {"1 and 2", "at character 3"},
      {"random(1)", "init's `each`"}, {"", "expected a number"}};
  for (const auto& [text, cause] : refusals) {
    EXPECT_THAT(ErrorOf([&] { Result(text); }), HasSubstr(cause)) << text;
  }
}

TEST(Expressions, MeanTheSameOnTheDevice) {
  Names texts = {"-i", "!i", "~i", "i % 2 ? i : 9", "min(i, 2)", "max(i, 2)", "cdiv(i, 3)"};
  for (const char* name : {"floor", "ceil", "log2", "log", "exp", "sqrt", "next_pow2"}) {
    texts.push_back(fmt::format("{}(i + 0.5)", name));
  }
  for (const char* symbol : {"+", "-", "*", "/", "%", "<<", ">>", "<", "<=", ">",
                             ">=", "==", "!=", "&", "^", "|", "&&", "||"}) {
    texts.push_back(fmt::format("abs(3 - i) {} 2", symbol));
  }
  for (const std::string& text : texts) {
    for (int i = 0; i < 12; ++i) EXPECT_EQ(OnDevice(text, i), Result(text, i)) << text << i;
  }
  EXPECT_EQ(OnDevice("dtype == 'bf16' ? i : 1 / 0", 7), 7);
}

TEST(Expressions, RandomDependsOnlyOnTheKeyAndTheWholePart) {
  EXPECT_EQ(OnDevice("random(i / 4)", 5), OnDevice("random(1)", 0));
  EXPECT_NE(OnDevice("random(i / 4)", 8), OnDevice("random(1)", 0));
  EXPECT_NE(OnDevice("random(1)", 0, /*key=*/1), OnDevice("random(1)", 0));
}

TEST(Expressions, MayHaveBracesAndNoBreakSpaces) {
  EXPECT_EQ(Project(kKernel + "let.n = '1 + 2'\nbytes = '2\u00a0*\u00a0{n}'").First().bytes, 6);
}

TEST(Mistakes, UnknownNamesGetFileLineAndTheNearestOne) {
  struct Typo {
    std::string lines, place, nearest;
  };
  const std::string rows = "axes = { rows = [1] }\n";
  const std::vector<Typo> typos = {
      {"flop = 1", "6: kernel.k.flop", "flops"},
      {"[kernal.j]", "6: kernal", "kernel"},
      {"[kernel.k.variant.v]\n\nblocks = 1", "8: kernel.k.variant.v.blocks", "block"},
      {rows + "bytes = 'row'", "7: kernel.k.bytes", "rows"},
      {rows + "bytes = '1 ? 2 : row'", "7: kernel.k.bytes", "rows"},
      {rows + "let.a = 'row'\nbytes = 'a'", "7: kernel.k.let.a", "rows"},
      {rows + "small = { row = [1] }", "7: kernel.k.small.row", "rows"},
      {rows + "applies.row = true", "7: kernel.k.applies.row", "rows"},
      {"reference = 'defualt'", "6: kernel.k.reference", "default"},
      {"pass = ['steam']", "6: kernel.k.pass", "stream"},
      {"args = [\n{ name = 'x', type = 'bf17', shape = 1 }]", "7: kernel.k.args.type", "bf16"},
      {"args = [{ name = 'x', type = 'f32', shape = 1, role = 'outt' }]", "6: kernel.k.args.role",
       "out"},
      {"[kernel.k.variant.v]\nsource = 'kk.cu'", "7: kernel.k.variant.v.source", "k.cu"}};
  for (const auto& [lines, place, nearest] : typos) {
    EXPECT_THAT(Project(kKernel + lines).Refusal(),
                AllOf(StartsWith("gpubench.toml:" + place + ": unknown"),
                      HasSubstr("Did you mean \"" + nearest + "\"?")));
  }
}

TEST(Mistakes, AreRefusedWithTheirCause) {
  const auto arg = [](const std::string& keys) { return "args = [{ name = 'x', " + keys + " }]"; };
  const std::map<std::string, std::string> refusals = {
      {"grid = 2", "gpubench.toml:6: Error while parsing"},
      {"axes.n = [3]\nshared = 'n / 2'", "7: kernel.k.shared at n=3: 1.5 is not a whole number"},
      {"bytes = -1", "-1 is negative"},
      {"tolerance.atol = true", "expected a number"},
      {arg("type = 'f32', shape = 1, role = 'out', tolerance.rtol = -2"), "-2 is negative"},
      {"axes.n = []", "at least one value"},
      {"axes.n = ['a/b']", "part of a case's name"},
      {"shapes = [{ m = 1 }, { n = 1 }]", "the axes that the first one gives: m"},
      {"let = { a = 'b', b = 'a' }\nbytes = 'a'", "defined by itself"},
      {"axes = { a = [1], b = [1] }\napplies = { a = 'b', b = true }", "has a condition too"},
      {"tags = ['two words']", "letters, digits"},
      {"timeout = '30'", "not a duration"},
      {"threshold = 0.02", R"(such as "2%")"},
      {"disabled = true", "give the reason"},
      {"disabled = 'slow'\nuntil = '2027-01-31'", "without quotes"},
      {"requires = '8.0'", "like sm_80"},
      {"memory = 'host'", R"(Add kind = "host")"},
      {"launches = [{ overlap = true }, {}]", "none before it to overlap"},
      {"pass = ['3']", "as in i32(rows)"},
      {"signals.time = 1", "built-in metric"},
      {"where = false", "No case fits"},
      {"axes.n = [1]\nvariant.v.axes.n = [2]", "use `where`"},
      {arg("type = 'f32', shape = 't'") + "\nvariant.v.axes.t = [2]", "of the variant v alone"},
      {arg("type = 'f32'"), "needs a `shape`"},
      {arg("type = 'float', shape = 1"), R"(as "f32")"},
      {arg("type = 'i32', value = '1 << 31'"), "2147483648 does not fit i32"},
      {arg("type = 'i32', shape = 1, init = 'probabilities'"), "Use a float type"},
      {arg("type = 'i32', shape = 1, init = { min = 2, max = 1 }"), "min is above max"},
      {arg("type = 'f32', shape = 1, role = 'out', init = 'zeros'"), R"(role = "inout")"}};
  for (const auto& [lines, cause] : refusals) {
    EXPECT_THAT(Project(kKernel + lines).Refusal(), HasSubstr(cause));
  }
  EXPECT_THAT(Project("").Refusal(), HasSubstr("has no kernel"));
  EXPECT_THAT(Project("include = '../x'\n" + kKernel).Refusal(), HasSubstr("outside"));
}

TEST(Limits, AreRefusedByName) {
  const auto each = [](const std::string& text) {
    return "args = [{ name = 'x', type = 'i32', shape = 1, init.each = '" + text + "' }]";
  };
  const auto axis = [](const std::string& name, int size) {
    return fmt::format("{} = [{}]\n", name, Repeat(size, "{},"));
  };
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"#" + std::string(1 << 20, ' '), "1 MiB"},
      {Repeat(100'000, "a.") + "a = 1", "32 parts"},
      {Repeat(1001, "let.a{} = 1\n"), "1000 keys"},
      {Repeat(33, "axes.a{} = 1\n"), "32 axes"},
      {Repeat(129, "[[kernel.k.args]]\nname = 'a{}'\ntype = 'u8'\nvalue = 1\n"), "128 args"},
      {Repeat(33, "[[kernel.k.launches]]\n"), "32 launches"},
      {"bytes = '1" + Repeat(500, "+1") + "'", "1000 characters"},
      {"bytes = '" + Repeat(51, "(") + "'", "50 deep"},
      {each("i" + Repeat(32, "+i")), "the limit is 64"},
      // Each of these is first met where it is shallow.
      {"let.a0 = 1\n" + Repeat(20, "let.a{1} = 'a{0}'\nsignals.s{0} = 'a{1}'\n"), "20 deep"},
      {axis("axes.a", 1000) + axis("axes.b", 101), "100000 points"},
      {axis("axes.a", 1000) + axis("variant.v.axes.b", 101), "100000 cases"},
      {axis("axes.a", 1000) + axis("variant.v.axes.b", 1001), "1000000 points"},
      {axis("axes.a", 200) + "options = '{a}" + std::string(500'000, 'x') + "'", "64 MiB"}};
  for (const auto& [lines, limit] : refusals) {
    EXPECT_THAT(Project(kKernel + lines).Refusal(), HasSubstr(limit));
  }
}

TEST(Limits, TheDeepestExpressionHasItsValue) {
  const std::string lets = Repeat(19, "let.a{1} = 'a{0}" + Repeat(498, "+1") + "'\n");
  EXPECT_EQ(Project(kKernel + lets + "let.a0 = 1\nbytes = 'a19'").First().bytes, 1 + 19 * 498);
}

std::string Npy(const std::string& type, const std::string& shape, std::size_t bytes,
                const std::string& fortran = "False") {
  const std::string header = fmt::format(
      "{:117}\n",
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", type, fortran, shape));
  return std::string("\x93NUMPY\1\0\x76\0", 10) + header + std::string(bytes, '\0');
}

Project WithNpy(const std::string& type, const std::string& content) {
  return Project(kKernel + "args = [{ name = 'x', shape = [2, 3], init.file = 'x.npy', type = '" +
                     type + "' }]",
                 {{"x.npy", content}});
}

TEST(NpyFiles, FillABufferFromPastTheirHeader) {
  for (const auto& [type, content] : {std::pair{"f32", Npy("<f4", "2, 3", 24)},
                                      {"f32", Npy("<f4", "6,", 24)},
                                      {"f32", Npy("<f4", "1, 2, 3", 24)},
                                      {"bool", Npy("|b1", "2, 3", 6)},
                                      {"bf16", Npy("<V2", "2, 3", 12)},
                                      {"bf16", Npy("<i2", "2, 3", 12)}}) {
    const auto data = WithNpy(type, content).Planned().groups[0].buffers[0].init().data();
    EXPECT_EQ(data.digest(), Digest(content));
    EXPECT_EQ(data.offset(), 128);
  }
}

TEST(NpyFiles, AreRefusedWhereTheyWouldBeMisread) {
  const std::map<std::string, std::string> refusals = {
      {Npy("<f8", "2, 3", 48), R"(float64, but the arg is f32. Save array.astype("float32"))"},
      {Npy("<i4", "2, 3", 24), "it holds int32"},
      {Npy("<f4", "3, 2", 24), "the shape (3, 2), but the arg has (2, 3)"},
      {Npy("<f4", "7,", 28), "the shape (7)"},
      {Npy(">f4", "2, 3", 24), "big-endian"},
      {Npy("<f4", "2, 3", 24, "True"), "Fortran order"},
      {Npy("|O", "2, 3", 24), "plain array"},
      {Npy("<f4", "2, 3", 23), "its header promises 152"},
      {"1,2,3\n4,5,6\n", "not a .npy file"}};
  for (const auto& [content, cause] : refusals) {
    EXPECT_THAT(
        WithNpy("f32", content).Refusal(),
        AllOf(StartsWith("gpubench.toml:6: kernel.k.args.init: x.npy: "), HasSubstr(cause)));
  }
  EXPECT_THAT(WithNpy("bf16", Npy("<f2", "2, 3", 12)).Refusal(), HasSubstr("it holds float16"));
}

TEST(Manual, ItsFirstExampleHasTheCasesThatItDescribes) {
  const std::string page = ReadFile(GPUBENCH_SOURCE_DIR "/docs/suite-format.md");
  const std::size_t start = page.find("```toml") + 7;
  const Project project(page.substr(start, page.find("```", start) - start),
                        {{"src/softmax.cu", ""}});
  EXPECT_THAT(project.Cases("axes { name: 'dtype' values: 'f32' }"),
              ElementsAre("softmax/naive/cols=256,dtype=f32,rows=4096",
                          "softmax/warp/cols=256,dtype=f32,rows=4096,warps=4",
                          "softmax/warp/cols=256,dtype=f32,rows=4096,warps=8",
                          "softmax/naive/cols=4096,dtype=f32,rows=4096"));
}

}  // namespace
}  // namespace gpubench::suite
