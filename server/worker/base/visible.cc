#include "server/worker/base/visible.h"

#include <charconv>
#include <cstdlib>
#include <sstream>

namespace gpubench::worker {

std::optional<int> OrdinalOf(const std::string& id) {
  constexpr std::string_view kPrefix = "cuda:";
  int ordinal = -1;
  const char* end = id.data() + id.size();
  const bool fits = id.starts_with(kPrefix) &&
                    std::from_chars(id.data() + kPrefix.size(), end, ordinal).ptr == end;
  return fits && ordinal >= 0 ? std::optional(ordinal) : std::nullopt;
}

std::string OnlyVisible(const std::string& id) {
  const std::optional<int> ordinal = OrdinalOf(id);
  if (!ordinal) return "";
  if (const char* granted = std::getenv("GPUBENCH_GPU")) return granted;
  std::string chosen = std::to_string(*ordinal);
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    std::istringstream entries(visible);
    for (int i = 0; i <= *ordinal; ++i) {
      if (!std::getline(entries, chosen, ',')) return "";
    }
  }
  return chosen;
}

}  // namespace gpubench::worker
