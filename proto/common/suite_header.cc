#include "proto/common/suite_header.h"

#include <boost/algorithm/string/trim.hpp>
#include <sstream>

#include "proto/common/error.h"

namespace gpubench {

std::string SuiteHeader(std::string_view source, const std::string& path) {
  std::istringstream lines{std::string(source)};
  std::string header;
  bool is_open = false;
  for (std::string line; std::getline(lines, line); header += '\n') {
    boost::algorithm::trim(line);
    // By its end, since an editor may have put a byte order mark before it.
    if (!is_open) {
      is_open = line.ends_with("# /// gpubench");
    } else if (line == "# ///") {
      return header;
    } else if (line.starts_with('#')) {
      header += line.substr(1);
    } else {
      break;
    }
  }
  if (!is_open) return "";
  throw Invalid(R"({}: "# /// gpubench" needs a line "# ///" after its comments.)", path);
}

}  // namespace gpubench
