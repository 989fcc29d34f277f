#include <fmt/ranges.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "tests/server/worker/rig.h"

namespace gpubench::worker {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Gt;
using testing::HasSubstr;
using testing::SizeIs;

constexpr const char* kCounter =
    "buffers {name: 'count' type: TYPE_I32 count: 1 role: ROLE_INOUT init {range {min: 5 max: "
    "5}}} ";
constexpr const char* kOutput = "buffers {name: 'y' type: TYPE_I64 count: 8 role: ROLE_OUT} ";
constexpr const char* kRandomInput =
    "buffers {name: 'x' type: TYPE_I64 count: 8 init {range {min: 0 max: 1e9}}} ";

class Session : public testing::Test {
 protected:
  void Use(const std::vector<std::string>& entries, const std::string& spec = "") {
    rig_.Use("functions.cxx", entries, "kind: KIND_HOST " + spec);
  }

  // Copies buffer 1 to buffer 0, with the flaw of that number.
  std::string Copy(int flaw, const std::string& more = "") {
    return rig_.Program(
        "copy",
        fmt::format(
            "arguments [{{buffer: 1}}, {{buffer: 0}}, {{scalar {{type: TYPE_I32 value: {}}}}}]",
            flaw),
        "buffers: [0, 1] " + more);
  }

  // The mismatches that a check of the program reports.
  std::string Findings(int program) {
    wire::CheckReply reply =
        rig_.Check(fmt::format("program: {} poison: 1 compare {{buffer: 0}}", program));
    reply.mutable_buffers(0)->clear_reduction();
    reply.mutable_buffers(1)->clear_buffer();
    return TextOf(reply.buffers(0)) + TextOf(reply.buffers(1));
  }

  std::string Counting(const std::string& entry) {
    return rig_.Program(entry, "arguments {buffer: 0}", "buffers: 0");
  }

  Rig rig_;
};

TEST_F(Session, ACheckFindsEachKindOfDamageAndRepairsIt) {
  Use({"copy"});
  // Beyond 2^53, where doubles cannot tell neighbours apart.
  const std::vector<std::int64_t> values(9, 1LL << 60);
  const std::string digest = rig_.AddBlob({reinterpret_cast<const char*>(values.data()), 72});
  for (const char* memory : {"", "host_memory: true timer: TIMER_WALL"}) {
    std::string load = fmt::format(
        "{} buffers {{type: TYPE_I64 count: 8 init {{data {{digest: '{}' offset: 8}}}}}}", kOutput,
        digest);
    for (int flaw = 0; flaw < 6; ++flaw) load += Copy(flaw, memory);
    rig_.Load(load);
    rig_.Check("keep: 0");
    EXPECT_EQ(
        Findings(1),
        R"(wrong { count: 1 index: 3 actual: "1152921504606846977" expected: "1152921504606846976" })");
    EXPECT_EQ(
        Findings(2),
        R"(wrong { count: 2 index: 6 actual: "72340172838076673" expected: "1152921504606846976" poisoned: true })");
    EXPECT_EQ(Findings(3), "out_of_bounds { count: 2 index: 8 }");
    EXPECT_EQ(Findings(4), "out_of_bounds { count: 1 index: -2 }");
    EXPECT_EQ(Findings(5),
              R"(changed { count: 1 index: 5 actual: "-1" expected: "1152921504606846976" })");
    const wire::Reply reply =
        rig_.Ask("sample {turns {program: 0 samples: 1 launches: 1 reduce: 0}}");
    EXPECT_EQ(reply.sample().turns(0).reductions(0).min(), 0x1p60);
    EXPECT_EQ(Findings(0), "");
  }
}

TEST_F(Session, ASeedDecidesInputsAndSymbolsAndRunsTheSetupAgain) {
  Use({"reads_symbols", "setup", "copy"}, "symbols: ['table', 'scale']");
  const auto reader = [&](const std::string& type) {
    return rig_.Program(
        "reads_symbols", "arguments {buffer: 0}",
        "buffers: [0, 1] setup {entry: 1 arguments {buffer: 0}} symbols {buffer: 1} "
        "symbols {scalar {value: 2 type: " +
            type + "}}");
  };
  const wire::Reply load = rig_.Load(std::string("seed: 1 ") + kOutput + kRandomInput +
                                     reader("TYPE_I32") + Copy(0) + reader("TYPE_I64") + Copy(5));
  EXPECT_THAT(load.load().programs(2).failure().message(),
              HasSubstr("has 4 bytes, but the suite fills it with 8"));
  const auto sum = [&](const std::string& check) {
    return rig_.Check(check).buffers(0).reduction().sum();
  };
  const double first = sum("program: 1 seed: 1");
  EXPECT_EQ(sum("program: 0 seed: 1"), 2 * first);
  const double second = sum("program: 1 seed: 2");
  EXPECT_NE(second, first);
  EXPECT_EQ(sum("program: 0 seed: 2"), 2 * second);
  EXPECT_EQ(rig_.Stderr(), "[setups 1][setups 1][setups 2]");
  EXPECT_EQ(sum("program: 1 seed: 1"), first);
  EXPECT_EQ(rig_.Check("program: 3").buffers(1).changed().index(), 5);
}

TEST_F(Session, EverySampleStartsFromRestoredBuffersAndItsOwnStatics) {
  Use({"increments", "remembers<int>"});
  const std::string programs =
      Counting("increments") + Counting("remembers<int>") + Counting("remembers<int>");
  const std::string turns =
      "sample {mode: MODE_COLD turns {program: 1 samples: 3 launches: 1 reduce: 0} turns {program: "
      "0 "
      "samples: 4 launches: 1 reduce: 0} turns {program: 2 samples: 1 launches: 1 reduce: 0}}";
  for (const bool again : {false, true}) {
    rig_.Load(fmt::format("keep_buffers: {} {}{}", again, kCounter, programs));
    EXPECT_THAT(rig_.running(), SizeIs(again ? 6 : 3));
    const wire::SampleReply reply = rig_.Ask(turns).sample();
    EXPECT_THAT(rig_.running(), ElementsAre(1, 0, 2));
    EXPECT_EQ(reply.turns(0).reductions(0).sum(), 1 + 3);
    EXPECT_EQ(reply.turns(1).reductions(0).sum(), 5 + 1);
    EXPECT_EQ(reply.turns(2).reductions(0).sum(), 1 + 1);
    EXPECT_THAT(reply.turns(1).seconds(), testing::AllOf(SizeIs(4), Each(Gt(0))));
  }
  const std::string warm = "sample {mode: MODE_WARM turns {samples: 2 launches: 10 reduce: 0}}";
  EXPECT_THAT(rig_.Ask(warm).failure().message(), HasSubstr("cannot restore count"));
  rig_.Load("buffers {type: TYPE_I32 count: 1 role: ROLE_OUT}" + Counting("remembers<int>"));
  EXPECT_EQ(rig_.Ask(warm).sample().turns(0).reductions(0).sum(), 1 + 2 * 10);
}

TEST_F(Session, AnArgumentThatDoesNotFitSaysWhatToPass) {
  Use({"typed"});
  const auto failure = [&](int index, const std::string& argument) {
    std::vector<std::string> arguments = {"buffer: 0", "buffer: 1", "scalar {type: TYPE_U32}",
                                          "scalar {type: TYPE_F64}", "stream: true"};
    arguments.resize(std::max(index + 1, 5));
    arguments[index] = "text: 'it' " + argument;
    const std::string call = fmt::format("arguments [{{{}}}]", fmt::join(arguments, "}, {"));
    const wire::Reply reply = rig_.Load(std::string("buffers {role: ROLE_OUT} ") + kOutput +
                                        rig_.Program("typed", call, ""));
    return reply.load().programs(0).failure().message();
  };
  EXPECT_EQ(failure(0, "null: true"), "");
  EXPECT_EQ(failure(0, "buffer: 1"),
            "Parameter 1 of typed is const float*, but the suite passes it, which is a buffer of "
            "i64. Give y the type \"f32\", or pass another buffer.");
  EXPECT_THAT(failure(1, "scalar {type: TYPE_I64}"), HasSubstr("Pass a buffer or `null`"));
  EXPECT_THAT(failure(2, "scalar {type: TYPE_F32}"), HasSubstr("Pass it as i32(...)"));
  EXPECT_THAT(failure(2, "buffer: 0"), HasSubstr("Pass a scalar"));
  EXPECT_THAT(failure(3, "scalar {type: TYPE_F32}"), HasSubstr("Pass it as f64(...)"));
  EXPECT_THAT(failure(4, "buffer: 0"), HasSubstr("Pass `stream`"));
  EXPECT_THAT(failure(5, "null: true"), HasSubstr("takes 5 parameters (const float*, void*, int,"));
}

TEST_F(Session, UserCodeCannotReachTheConversationAndItsOutputSurvivesACrash) {
  Use({"throws", "crashes"});
  Rig other;
  other.Use(rig_);
  EXPECT_EQ(rig_.Count("throws"), "fault: throws threw an exception: out of  luck");
  EXPECT_EQ(other.Count("crashes"), "died: stdin gave -1");
  EXPECT_EQ(other.Wait().signal, SIGABRT);
}

TEST_F(Session, ClosingStdinEndsAHungWorkerAndItsChildren) {
  Use({"hangs_with_a_child"});
  rig_.Load(kCounter + Counting("hangs_with_a_child"));
  rig_.Send(Parse<wire::Request>("check {}"));
  const auto await = [](const auto& done) {
    while (!done()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  };
  await([&] { return rig_.Stderr().ends_with('\n'); });
  const int child = std::stoi(rig_.Stderr().substr(6));
  EXPECT_EQ(rig_.Finish().signal, SIGKILL);
  EXPECT_FALSE(std::filesystem::exists(fmt::format("/proc/{}", child)));
}

TEST_F(Session, TooLittleMemoryNamesTheBytesAndTheWorkerGoesOn) {
  const wire::Failure failure =
      rig_.Load("buffers {count: 1000000000000000 role: ROLE_OUT}").failure();
  EXPECT_EQ(failure.kind(), wire::Failure::KIND_UNLAUNCHABLE);
  EXPECT_THAT(failure.message(), HasSubstr("4000000000000000 bytes"));
  EXPECT_TRUE(rig_.Load(kOutput).has_load());
}

TEST_F(Session, AMalformedFormulaIsRefused) {
  EXPECT_THAT(
      rig_.Load("buffers {count: 1 init {formula {steps {op: OP_ADD}}}}").failure().message(),
      HasSubstr("malformed"));
}

TEST_F(Session, TheCpuDeviceIsDescribedAndCalibrated) {
  const wire::DescribeReply reply = rig_.Ask("describe {}").describe();
  const v1::Device& cpu = *reply.devices().rbegin();
  EXPECT_EQ(cpu.id(), "cpu");
  EXPECT_EQ(cpu.shared_bytes(), 232448);
  EXPECT_THAT(reply.toolchain(), HasSubstr(cpu.model()));
  EXPECT_EQ(Rig().Ask("describe {}").describe().toolchain(), reply.toolchain());
  EXPECT_NE(Rig({"PATH=/nowhere"}).Ask("describe {}").describe().toolchain(), reply.toolchain());

  const v1::Calibration found = rig_.Ask("probe {device: 'cpu' calibrate: true}").probe();
  EXPECT_THAT((std::array{found.tick_seconds(), found.copy_bytes_per_second()}), Each(Gt(0)));
}

}  // namespace
}  // namespace gpubench::worker
