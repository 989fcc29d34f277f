// Which cases a selection has, and what each of them is.
#include "tests/server/suite/project.h"

namespace gpubench::suite {
namespace {

std::shared_ptr<const Build> BuildOf(const Case& made) {
  return std::get<CompiledKind>(made.kind).build;
}

using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::StartsWith;
using testing::UnorderedElementsAreArray;

std::string Kernel(const std::string& name, const std::string& lines = "") {
  return fmt::format("[kernel.{}]{}{}\n", name, kKernel.substr(kKernel.find('\n')), lines);
}

Project Three() {
  return Project(Kernel("copy", "tags = 'memory'") + Kernel("norm", "axes.n = [1, 2]") +
                 Kernel("norm-bwd",
                        "reference = 'plain'\nvariant.plain = {}\n"
                        "variant.fast = { tags = 'tuned', axes.t = [1, 2, 3] }"));
}

std::string List(const std::string& content) {
  v1::Selection selection;
  selection.mutable_kernel_list()->set_name("list.txt");
  selection.mutable_kernel_list()->set_content(content);
  std::string text;
  (void)google::protobuf::TextFormat::PrintToString(selection, &text);
  return text;
}

TEST(Selection, TakesNamesGlobsAndTags) {
  EXPECT_THAT(Three().Cases("kernels: ['norm', 'COPY', 'norm']"),
              ElementsAre("copy/default", "norm/default/n=1", "norm/default/n=2"));
  EXPECT_THAT(Three().Cases("kernels: '*-bwd' variants: 'p*'"), ElementsAre("norm-bwd/plain"));
  EXPECT_THAT(Three().Cases("tags: ['memory', 'tuned'] max_tunings: 2"),
              ElementsAre("copy/default", "norm-bwd/fast/t=1", "norm-bwd/fast/t=3"));
}

TEST(Selection, RefusesANameThatMatchesNothing) {
  EXPECT_THAT(Three().Refusal("kernels: ['copy', 'nrom']"),
              StartsWith(R"(unknown kernel "nrom". Did you mean "norm"?)"));
  EXPECT_THAT(Three().Refusal("variants: 'fats'"), HasSubstr(R"(Did you mean "fast"?)"));
  EXPECT_THAT(Three().Refusal("tags: 'tune'"), HasSubstr(R"(Did you mean "tuned"?)"));
  EXPECT_THAT(Three().Refusal("axes { name: 'N' values: '1' }"), HasSubstr(R"(Did you mean "n"?)"));
  EXPECT_THAT(Three().Refusal("kernels: 'copy' axes { name: 'n' values: '1' }"),
              HasSubstr("unknown axis"));
  EXPECT_THAT(Three().Refusal("axes { name: 'n' values: '4k' }"),
              StartsWith(R"(--axis n: "4k" is a word)"));
}

TEST(Selection, AReferenceThatIsLeftOutStillServes) {
  const std::vector<Case> cases = Three().Planned("variants: 'fast'").groups.at(0).cases;
  ASSERT_EQ(cases.size(), 4);
  EXPECT_FALSE(cases[0].reported);
  EXPECT_EQ(cases[0].reference_rank, 0);
  EXPECT_EQ(cases[3].result.position(), 2);
}

TEST(Selection, AReferenceServesWithItsFirstTuningThatExists) {
  const Project project(kKernel + "reference = ['b', 'a']\nvariant.b = {}\n" +
                        "variant.a = { axes.t = [1, 2, 3], where = 't > 1' }");
  const std::vector<Case> cases = project.Planned().groups.at(0).cases;
  ASSERT_EQ(cases.size(), 3);
  EXPECT_EQ(cases[0].reference_rank, 0);
  EXPECT_EQ(cases[1].reference_rank, 1);
  EXPECT_EQ(cases[2].reference_rank, std::nullopt);
}

TEST(KernelLists, ReadTheSameHoweverTheyWereSaved) {
  for (const char* content :
       {"copy\nnorm\n", "\xef\xbb\xbfnorm\r\ncopy", "# all\rcopy # fast\r\rnorm", "copy, norm,",
        "\"copy\";'norm'", "copy\xc2\xa0\tNorm"}) {
    EXPECT_EQ(Three().Cases(List(content)), Three().Cases("kernels: ['copy', 'norm']")) << content;
  }
}

TEST(KernelLists, AreRefusedWithTheLineAndTheCause) {
  EXPECT_THAT(Three().Refusal(List("copy\r\n\r\nnrom")),
              StartsWith(R"(list.txt:3: unknown kernel "nrom". Did you mean "norm"?)"));
  EXPECT_THAT(Three().Refusal(List("# copy\n")), HasSubstr("names no kernel"));
  EXPECT_THAT(Three().Refusal(List({"c\0o\0p\0y\0", 8})), HasSubstr("Save it as UTF-8"));
  EXPECT_THAT(Three().Refusal(List(Repeat(10'001, "copy\n"))), HasSubstr("10000 names"));
}

TEST(Shapes, AnAxisIsReplacedUnderEitherSizeAndInListedShapes) {
  Project project(kKernel + "shapes = [{ m = 1, n = 2 }, { m = 3, n = 4 }]\naxes.d = ['a']\n" +
                  "small = [{ m = 5, n = 6 }]");
  const std::string axes =
      "axes { name: 'n' values: ['1e3', '1000'] } axes { name: 'd' values: ' b' }";
  EXPECT_THAT(project.Cases(), ElementsAre("k/default/d=a,m=1,n=2", "k/default/d=a,m=3,n=4"));
  EXPECT_THAT(project.Cases(axes),
              ElementsAre("k/default/d=b,m=1,n=1000", "k/default/d=b,m=3,n=1000"));
  project.target.size = v1::SIZE_SMALL;
  EXPECT_THAT(project.Cases(), ElementsAre("k/default/d=a,m=5,n=6"));
  EXPECT_THAT(project.Cases(axes), ElementsAre("k/default/d=b,m=5,n=1000"));
}

TEST(Shapes, AnAxisThatDoesNotApplyNeitherNamesNorChangesACase) {
  const Project project(kKernel + "axes = { on = [false, true], w = [7, 8] }\n" +
                        "applies.w = 'on'\nbytes = 'w'");
  EXPECT_THAT(project.Cases(),
              ElementsAre("k/default/on=false", "k/default/on=true,w=7", "k/default/on=true,w=8"));
  const Plan plan = project.Planned("axes { name: 'w' values: '9' }");
  EXPECT_EQ(plan.groups.at(0).cases[0].bytes, 7);
  EXPECT_EQ(plan.groups.at(1).cases[0].bytes, 9);
}

TEST(Shapes, MaxShapesKeepsEvenlySpacedOnesOfEachKernel) {
  const Project project(Kernel("a", "axes.n = [" + Repeat(13, "{},") + "]") +
                        Kernel("b", "axes.n = [0, 1]"));
  EXPECT_THAT(project.Cases("max_shapes: 4"),
              ElementsAre("a/default/n=0", "a/default/n=4", "a/default/n=8", "a/default/n=12",
                          "b/default/n=0", "b/default/n=1"));
  for (int most = 1; most <= 13; ++most) {
    const Plan plan = project.Planned(fmt::format("kernels: 'a' max_shapes: {}", most));
    ASSERT_EQ(plan.groups.size(), most);
    const auto n = [&](int i) { return std::stoi(plan.groups[i].name.substr(4)); };
    for (int i = 1; i < most; ++i) EXPECT_NEAR(n(i), 12.0 * i / (most - 1), 0.5);
  }
}

TEST(Shards, AreDisjointAndTogetherComplete) {
  for (const std::string limits : {"", "max_shapes: 1 max_tunings: 2"}) {
    for (int count = 1; count <= 6; ++count) {
      Names all;
      for (int index = 1; index <= count; ++index) {
        std::ranges::copy(
            Three().Cases(fmt::format("{} shard {{ index: {} count: {} }}", limits, index, count)),
            std::back_inserter(all));
      }
      EXPECT_THAT(all, UnorderedElementsAreArray(Three().Cases(limits)));
    }
  }
  EXPECT_THAT(Three().Cases("shard { index: 2 count: 2 }"), testing::SizeIs(5));
  EXPECT_THAT(Three().Refusal("shard { index: 0 count: 2 }"), HasSubstr("count from 1"));
  EXPECT_THAT(Three().Refusal("shard { index: 1 count: 0 }"), HasSubstr("no shard 1 of 0"));
}

TEST(Cases, HaveTheirLaunchesArgumentsAndMacros) {
  const Case made = Project(kKernel + R"toml(
    axes = { n = [300], dtype = ["bf16"] }
    defines = { A = 1, T = "dtype" }
    args = [{ name = "x", type = "{dtype}", shape = "n" }, { name = "c", type = "f32", value = 0.5, symbol = "gain" }]
    [kernel.k.variant.v]
    args = [{ name = "work", type = "u8", shape = "device.sms" }]
    defines = { A = "n * 2", OP = "op_{n}" }
    launches = [
      { entry = "first<{dtype}, {n}>", grid = ["cdiv(n, 128)", 2] },
      { pass = ["work", "i64(n * c)", "null"], shared = "device.shared_bytes", overlap = true },
    ])toml")
                        .First();
  EXPECT_EQ(made.program.DebugString(), Parse<wire::Program>(R"pb(
                                          calls {
                                            name: "first<__nv_bfloat16, 300>"
                                            grid { x: 3 y: 2 z: 1 }
                                            block { x: 32 y: 1 z: 1 }
                                            arguments { text: "x" buffer: 0 }
                                            arguments { text: "work" buffer: 1 }
                                          }
                                          calls {
                                            entry: 1
                                            name: "k"
                                            grid { x: 1 y: 1 z: 1 }
                                            block { x: 32 y: 1 z: 1 }
                                            shared_bytes: 1024
                                            overlap: true
                                            arguments { text: "work" buffer: 1 }
                                            arguments {
                                              text: "i64(n * c)"
                                              scalar { type: TYPE_I64 value: 150 }
                                            }
                                            arguments { text: "null" null: true }
                                          }
                                          symbols {
                                            text: "c"
                                            scalar { type: TYPE_F32 value: 0.5 }
                                          }
                                          buffers: [ 0, 1 ]
                                          timer: TIMER_DEVICE)pb")
                                            .DebugString());
  Names defines;
  for (const auto& define : BuildOf(made)->spec.defines()) {
    defines.push_back(define.name() + "=" + define.value());
  }
  EXPECT_THAT(defines, ElementsAre("A=600", "OP=op_300", "T=__nv_bfloat16"));
}

TEST(Cases, InputsKeepTheirValuesWhenOtherArgsComeAndGo) {
  const std::string x = "{ name = 'x', type = 'f32', shape = [2, 5], init = 'log_probabilities' }]";
  const auto one = Project(kKernel + "args = [" + x).Planned().groups[0].buffers;
  const auto two = Project(kKernel + "args = [{ name = 'w', type = 'i8', shape = 1 }, " + x)
                       .Planned()
                       .groups[0]
                       .buffers;
  EXPECT_EQ(one[0].DebugString(), two[1].DebugString());
  EXPECT_NE(two[0].init().stream(), two[1].init().stream());
  EXPECT_EQ(two[0].init().range().max(), 100);
  EXPECT_EQ(one[0].init().probabilities().row_length(), 5);
  EXPECT_TRUE(one[0].init().probabilities().logarithms());
}

TEST(Cases, TheMostSpecificToleranceWinsAndIntegersStayExact) {
  const Project project(kKernel + R"(
    tolerance = { rtol = 1, atol = 1 }
    args = [
      { name = "a", type = "f32", shape = 1, role = "out" },
      { name = "b", type = "f32", shape = 1, role = "inout", tolerance = { rtol = 2, atol = 2 } },
      { name = "c", type = "i32", shape = 1, role = "out" },
      { name = "d", type = "i32", shape = 1, role = "out", tolerance.atol = 2 },
      { name = "e", type = "f32", shape = 1, role = "out", check = false },
    ]
    axes.n = [6]
    variant.v.tolerance.rtol = 'n / 2')");
  EXPECT_THAT(project.First().compared,
              ElementsAre(Pair("a", FieldsAre(3, 1, false)), Pair("b", FieldsAre(3, 2, false)),
                          Pair("c", FieldsAre(std::nullopt, std::nullopt, false)),
                          Pair("d", FieldsAre(std::nullopt, 2, false))));
}

TEST(Cases, SignalsReadOutputsAndTime) {
  const Project project(kKernel + R"toml(
    axes.n = [4]
    args = [{ name = "y", type = "f32", shape = "n", role = "out" }]
    signals.s = { value = "(sum(y) + max(y) - min(y)) / n / time", better = "higher" })toml");
  const Signal signal = project.First().signals.at(0);
  EXPECT_TRUE(signal.uses_time);
  EXPECT_EQ(signal.metric.better(), v1::BETTER_HIGHER);
  const auto value = [&](const std::string& y) {
    return signal.evaluate(Seconds(0.5), {{"y", Parse<wire::Reduction>(y)}});
  };
  EXPECT_EQ(value("sum: 10 min: 1 max: 7"), 8);
  EXPECT_THAT(ErrorOf([&] { value("nans: 1"); }), HasSubstr("not a finite number"));
}

TEST(Cases, AreSkippedWithTheReason) {
  const std::string big = "args = [{ name = 'y', type = 'f32', shape = 2e8, role = ";
  const std::map<std::string, std::string> reasons = {
      {"disabled = 'flaky'", "Disabled: flaky"},
      {"requires = 'sm_100'", "requires sm_100, and the device is sm_90"},
      {"variant.v.grid = 0", "No launch can have 0 in its `grid`"},
      {big + "'out' }]", "needs 1600000000 bytes"}};
  for (const auto& [lines, reason] : reasons) {
    const Case made = Project(kKernel + lines).First();
    EXPECT_EQ(made.result.status(), v1::CASE_STATUS_SKIPPED);
    EXPECT_THAT(made.result.message(), HasSubstr(reason));
  }
  EXPECT_TRUE(Project(kKernel + big + "'in' }]").First().Is<CompiledKind>());

  Project warm(kKernel + "args = [{ name = 'y', type = 'f32', shape = 1, role = 'inout' }]");
  warm.target.mode = v1::MODE_WARM;
  EXPECT_THAT(warm.First().result.message(), HasSubstr("cannot restore y"));
}

TEST(Cases, AreBuiltForTheFirstRequirementThatFits) {
  const auto built_for = [](const std::string& required) {
    Project project(kKernel + "requires = " + required);
    Names archs;
    for (const char* device : {"cpu", "sm_75", "sm_90", "sm_100"}) {
      project.target.device.set_arch(device);
      if (project.First().Is<CompiledKind>())
        archs.push_back(BuildOf(project.First())->spec.arch());
    }
    return archs;
  };
  EXPECT_THAT(built_for("'sm_80'"), ElementsAre("sm_90", "sm_100"));
  EXPECT_THAT(built_for("'sm_90a'"), ElementsAre("sm_90a"));
  EXPECT_THAT(built_for("'sm_100f'"), ElementsAre("sm_100f"));
  EXPECT_THAT(built_for("'sm_103f'"), ElementsAre());
  EXPECT_THAT(built_for("['sm_90a', 'sm_90', 'cpu']"), ElementsAre("cpu", "sm_90a", "sm_100"));
}

TEST(Cases, WarnOnceTheirDateHasPassed) {
  const std::string disabled = kKernel + "disabled = 'slow'\nuntil = ";
  EXPECT_THAT(Project(disabled + "2027-01-31").First().result.warnings(), IsEmpty());
  EXPECT_EQ(Project(disabled + "2027-01-30").First().result.warnings().at(0).kind(),
            v1::Warning::KIND_OVERDUE);
}

Names FilesOf(const std::string& source, const std::string& lines = "") {
  const Case made = Project(kKernel + lines, {{"k.cu", source},
                                              {"lib/a.h", " #  include <b.h>"},
                                              {"lib/b.h", "#include \"a.h\""},
                                              {"other.h", ""}})
                        .First();
  Names paths;
  for (const v1::File& file : BuildOf(made)->spec.files()) paths.push_back(file.path());
  return paths;
}

TEST(Builds, DependOnWhatTheyCouldIncludeAndNoMore) {
  EXPECT_THAT(FilesOf("#include \"lib/a.h\""), ElementsAre("k.cu", "lib/a.h", "lib/b.h"));
  EXPECT_THAT(FilesOf("", "options = ['-include', 'other.h']"), ElementsAre("k.cu", "other.h"));
  EXPECT_THAT(FilesOf("#include HEADER"), Contains("other.h"));
  EXPECT_TRUE(BuildOf(Project(kKernel + "options = '-Ilib/x'").First())->cacheable);
  EXPECT_FALSE(BuildOf(Project(kKernel + "options = '-I/opt/x'").First())->cacheable);
  EXPECT_FALSE(BuildOf(Project(kKernel + "options = '-Xcompiler=-I/opt/x'").First())->cacheable);
}

TEST(Builds, AreSharedByShapesThatCompileAlike) {
  const Plan plan =
      Project(kKernel + "axes = { t = [1, 2], n = [1, 2] }\ndefines.T = 't'").Planned();
  EXPECT_EQ(BuildOf(plan.groups.at(0).cases[0]), BuildOf(plan.groups.at(1).cases[0]));
  EXPECT_NE(BuildOf(plan.groups.at(0).cases[0]), BuildOf(plan.groups.at(2).cases[0]));
}

Project Sized(const std::string& sizes, const std::string& variant = "v") {
  return Project(kKernel + "args = [{ name = 'x', type = 'f32', shape = 'n' }]\n" +
                 fmt::format("axes.n = [{}]\nvariant.{} = {{}}", sizes, variant));
}

TEST(Pairs, ShareBuffersAndReportWhatWasRemovedOnce) {
  const Plan plan = Sized("1, 2, 3").Against(Sized("0, 1, 2"), "max_shapes: 2");
  ASSERT_EQ(plan.groups.size(), 2);
  const Group& paired = plan.groups[0];
  EXPECT_EQ(paired.buffers.size(), 1);
  EXPECT_EQ(paired.cases.at(1).side, v1::SIDE_BASELINE);
  EXPECT_EQ(paired.cases.at(1).result.name(), "k/v/n=1");
  EXPECT_EQ(plan.groups[1].cases.size(), 1);
  ASSERT_EQ(plan.removed.size(), 1);
  EXPECT_EQ(plan.removed[0].name(), "k/v/n=0");
  EXPECT_THAT(Sized("1").Against(Sized("0"), "shard { index: 2 count: 2 }").removed, IsEmpty());
}

TEST(Pairs, FollowAliasesAndBlameTheRightSide) {
  const Aliases aliases({Parse<v1::Alias>("old_name: 'k/old/n=1' new_name: 'k/v/n=1'")});
  const Plan plan = Sized("1").Against(Sized("1", "old"), "", aliases);
  EXPECT_EQ(plan.groups[0].cases.at(1).result.name(), "k/v/n=1");
  EXPECT_THAT(plan.removed, IsEmpty());
  EXPECT_THAT(ErrorOf([] { Sized("1").Against(Sized("")); }), StartsWith("In the baseline: "));
}

TEST(Pairs, FindsEveryTwinWhenAKernelsAxisHasBecomeAVariants) {
  const Project before(kKernel + "axes.tile = [1, 2, 3]\n[kernel.k.variant.v]\n");
  const Project now(kKernel + "[kernel.k.variant.v]\naxes.tile = [1, 2, 3]\n");
  const Plan plan = now.Against(before);
  EXPECT_EQ(std::ranges::count(plan.groups.at(0).cases, v1::SIDE_BASELINE, &Case::side), 3);
}

}  // namespace
}  // namespace gpubench::suite
