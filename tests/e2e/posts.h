// A Lab whose user posts result files.
#pragma once

#include <fmt/ranges.h>

#include "proto/common/file.h"
#include "tests/e2e/lab.h"

namespace gpubench::e2e {

class Posts : public Lab {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(work());
    Start();
  }

  // Writes a table of these rows, each such as "parse,1.5,ms", and gives the start of a command
  // line.
  std::string Post(const Words& rows, const std::string& file = "r.csv") {
    WriteFile(work() / file, fmt::format("name,value,unit\n{}\n", fmt::join(rows, "\n")));
    return "post " + file;
  }

  // Likewise for Google Benchmark's JSON, with these rows.
  std::string PostGoogle(const Words& rows) {
    WriteFile(work() / "r.json",
              fmt::format(R"({{"benchmarks": [{{{}}}]}})", fmt::join(rows, "}, {")));
    return "post r.json";
  }

  void Do(const std::string& line) {
    const Captured client = Client(line);
    ASSERT_TRUE(client.exit.ok()) << line << "\n" << client.err;
  }

  std::vector<std::int64_t> RunIds(const std::string& flags = "") {
    v1::ListRunsResponse listed;
    ReadJson("runs " + flags, listed);
    std::vector<std::int64_t> ids;
    for (const v1::Run& run : listed.runs()) ids.push_back(run.id());
    return ids;
  }

  static std::string Notices(const v1::DiffRunsResponse& diff) {
    return fmt::to_string(fmt::join(diff.summary().notices(), "\n"));
  }
};

}  // namespace gpubench::e2e
