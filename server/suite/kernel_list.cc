#include "server/suite/kernel_list.h"

#include <re2/re2.h>

#include <sstream>

#include "proto/common/error.h"
#include "proto/common/text.h"

namespace gpubench::suite {

std::vector<Pattern> ReadKernelList(const v1::KernelList& list) {
  constexpr std::size_t kMaxBytes = 1 << 20;
  constexpr std::size_t kMaxNames = 10'000;
  std::string content = list.content();
  if (content.size() > kMaxBytes)
    throw Invalid("{}: a kernel list may have 1 MiB at most.", list.name());
  if (content != ValidUtf8(content) || content.find('\0') != std::string::npos) {
    throw Invalid("{} is not UTF-8 text. Save it as UTF-8.", list.name());
  }
  RE2::GlobalReplace(&content, "\r\n?", "\n");
  // No kernel's name has a quote, a space of any sort, or a byte order mark.
  static const RE2 kName(R"(([^\s\pZ\x{FEFF}\x{200B},;"']+))");
  std::vector<Pattern> patterns;
  std::istringstream lines(content);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line = line.substr(0, line.find('#'));
    re2::StringPiece rest(line);
    for (std::string name; RE2::FindAndConsume(&rest, kName, &name);) {
      if (patterns.size() == kMaxNames) {
        throw Invalid("{}: a kernel list may have {} names at most.", list.name(), kMaxNames);
      }
      patterns.push_back({name, fmt::format("{}:{}: ", list.name(), number)});
    }
  }
  if (patterns.empty()) throw Invalid("{} names no kernel.", list.name());
  return patterns;
}

}  // namespace gpubench::suite
