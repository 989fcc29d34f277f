#include "server/worker/base/build_log.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <sstream>

#include "server/worker/base/entries.h"

namespace gpubench::worker {

std::string WithoutOwnCode(const std::string& log, const wire::BuildSpec& spec) {
  static const RE2 kOwn(R"(<gpubench>[:(]|<gpubench>/(?:describe\w*|thunk)\.h|gpubench::thunk|)"
                        R"(gpubench_(?:pick|type|member|records|entry|symbol|variable|marker)_)");
  static const RE2 kError(R"(\berror\b[^:]*: )");
  static const RE2 kUnchosen(R"(^<entry>.*\berror\b.*gpubench_pick_([0-9a-f]+))");
  std::string kept;
  bool is_own = false;
  bool has_error = false;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    // An indented line belongs to the one before it.
    is_own = RE2::PartialMatch(line, kOwn) || (is_own && line.starts_with(' '));
    if (std::uint64_t key = 0; !has_error && RE2::PartialMatch(line, kUnchosen, RE2::Hex(&key))) {
      const std::vector<Named> entries = AllEntriesOf(spec);
      const auto entry = std::ranges::find(entries, key, &Named::key);
      return fmt::format(
          "{}{} in {} names no one function that suits `kind` and `pass`. If it is a template, "
          "give all its arguments, as in k<float, 4>. If it is overloaded, pass what one of the "
          "overloads takes, or give that one's parameters, as in entry = \"k(const float*, "
          "int)\".\n",
          kept, entry != entries.end() ? entry->name : "The entry", spec.source());
    }
    if (!has_error && line.starts_with("<gpubench>/describe_cuda.h") &&
        RE2::PartialMatch(line, kError)) {
      return fmt::format(
          "{}{} ends in the middle of a declaration. Look for a bracket that is never closed, or "
          "for a missing semicolon.\n",
          kept, spec.source());
    }
    // Without any other error, even one in that code says more than none.
    is_own &= has_error || !RE2::PartialMatch(line, kError);
    has_error |= RE2::PartialMatch(line, kError);
    // The thunk names an entry or a symbol several times.
    const bool is_repeated = line.starts_with('<') && kept.find(line) != std::string::npos;
    if (!is_own && !is_repeated) kept += line + "\n";
  }
  return kept;
}

}  // namespace gpubench::worker
