// pytorch.json holds what create_block_mask of PyTorch 2.13 returned. Its lists become the
// reference of the catalog's own suite, so that every variant is checked against them, element for
// element.
#include <fmt/format.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <regex>

#include "proto/common/file.h"
#include "tests/kernels/private_client.h"
#include "tests/support.h"

namespace gpubench {
namespace {

namespace fs = std::filesystem;
using google::protobuf::Struct;
using google::protobuf::util::JsonStringToMessage;

constexpr const char* kVariant = R"toml(
[kernel.block_mask.variant.answers]
source = "block_mask/pytorch.cu"
entry = "repeat_answer"
args = [{ name = "answer", type = "i32", shape = "4 * blocks * (1 + blocks)", init.file = "block_mask/{mask}_{seq}.npy" }]
pass = [
  "kv_counts", "kv_indices", "full_kv_counts", "full_kv_indices",
  "q_counts", "q_indices", "full_q_counts", "full_q_indices", "answer", "i32(blocks)",
]
grid = "batch * heads"
block = 1
)toml";

// One head's eight outputs, end to end.
std::vector<std::int32_t> Outputs(const Struct& answer) {
  std::vector<std::int32_t> all;
  for (const char* key : {"kv", "full_kv", "q", "full_q"}) {
    const auto& lines = answer.fields().at(key).list_value().values();
    for (const auto& line : lines) all.push_back(line.list_value().values_size());
    for (const auto& line : lines) {
      const std::size_t end = all.size() + lines.size();
      for (const auto& index : line.list_value().values()) all.push_back(index.number_value());
      all.resize(end);
    }
  }
  return all;
}

std::string Npy(const std::vector<std::int32_t>& values) {
  const std::string header =
      fmt::format("{{'descr': '<i4', 'fortran_order': False, 'shape': ({},)}}", values.size());
  return std::string("\x93NUMPY\1\0\x76\0", 10) + fmt::format("{:117}\n", header) +
         std::string(reinterpret_cast<const char*>(values.data()), 4 * values.size());
}

class BlockMask : public testing::Test {
 protected:
  v1::GetRunResponse Check(const std::string& selection) const {
    return client.Ask({"run", "-s", suite, "--device=cpu", "--check-only", selection});
  }

  // Copies the catalog's suite, with the answers' shapes as its small ones.
  void WriteSuite(const google::protobuf::ListValue& answers) const {
    for (const char* name : {"block_mask", "common", "pytorch"}) {
      fs::copy(kCatalog / name, client.folder() / name);
    }
    fs::copy(GPUBENCH_SOURCE_DIR "/tests/kernels/block_mask/pytorch.cu", suite);
    std::string shapes;
    for (const auto& value : answers.values()) {
      const auto& answer = value.struct_value().fields();
      const std::string mask = answer.at("mask").string_value();
      const double seq = answer.at("seq").number_value();
      shapes += fmt::format("{{ mask = '{}', batch = 1, heads = {}", mask, seq < 1000 ? 2 : 1);
      for (const char* axis : {"seq", "block", "window", "prefix", "dilation", "docs"}) {
        shapes += fmt::format(", {} = {}", axis, answer.at(axis).number_value());
      }
      shapes += " },\n";
      WriteFile(suite / fmt::format("{}_{}.npy", mask, seq), Npy(Outputs(value.struct_value())));
    }
    std::string toml = ReadFile(suite / "gpubench.toml");
    toml = std::regex_replace(toml, std::regex(R"(small = \[[^\]]*)"), "small = [" + shapes);
    toml = std::regex_replace(toml, std::regex("reference = .*"), "reference = 'answers'");
    WriteFile(suite / "gpubench.toml", toml + kVariant);
  }

  PrivateClient client;
  fs::path suite = client.folder() / "block_mask";
};

TEST_F(BlockMask, EveryVariantGivesExactlyTheListsOfPyTorch) {
  Struct file;
  const std::string json = ReadFile(GPUBENCH_SOURCE_DIR "/tests/kernels/block_mask/pytorch.json");
  ASSERT_TRUE(JsonStringToMessage(json, &file).ok());
  const auto& answers = file.fields().at("cases").list_value();
  WriteSuite(answers);

  const v1::GetRunResponse all = Check("--variant=every_cell,tiled,closed_form");
  EXPECT_EQ(all.results_size(), 3 * 36);
  for (const v1::CaseResult& result : all.results()) {
    EXPECT_EQ(result.status(), v1::CASE_STATUS_OK) << result.name() << ": " << result.message();
    EXPECT_THAT(result.reference(), testing::StartsWith("block_mask/answers/"));
  }

  // One wrong index in an answer is noticed.
  std::vector<std::int32_t> spoiled = Outputs(answers.values(0).struct_value());
  ++spoiled.back();
  WriteFile(suite / "causal_1.npy", Npy(spoiled));
  const v1::GetRunResponse first = Check("--max-shapes=1");
  ASSERT_EQ(first.results_size(), 4);
  for (const v1::CaseResult& result : first.results()) {
    if (result.variant() == "answers") continue;
    EXPECT_THAT(result.message(), testing::HasSubstr("full_q_indices[0] is 0, and answers has 1"));
  }
}

}  // namespace
}  // namespace gpubench
