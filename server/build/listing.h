// From the text of nvdisasm and of a compiler's PTX to the listing of one kernel.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpubench/v1/suite.pb.h"
#include "server/common/content.h"

namespace gpubench::build {

// Quotes a suite's lines. Its arguments must outlive it.
class Quoter {
 public:
  Quoter(const v1::Sources& sources, const ContentReader& read) : sources_(sources), read_(read) {}

  // "// softmax.cu:12: sum += x[i];". `path` is as a compiler saw the file. Empty unless that is
  // one of the suite's.
  std::optional<std::string> Quote(const std::string& path, std::size_t line);

 private:
  const v1::Sources& sources_;
  const ContentReader& read_;
  // By a compiler's path. The file is null if it is not the suite's.
  std::map<std::string, std::pair<const v1::File*, std::vector<std::string>>> files_;
};

// These two give text as in v1::KernelCode, with the functions that the kernel calls by name. It is
// empty if the kernel is not there.
std::string SassOf(const std::string& disassembly, const std::string& symbol, Quoter& quoter);
std::string PtxOf(const std::string& ptx, const std::string& symbol, Quoter& quoter);

// Adds the instructions of what SassOf() gave. Loads and stores are told apart by their widths.
void CountInstructions(const std::string& sass, std::map<std::string, std::uint32_t>& counts);

}  // namespace gpubench::build
