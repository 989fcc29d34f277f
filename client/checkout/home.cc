#include "client/checkout/home.h"

#include <cstdlib>

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;

fs::path PathInEnvironment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::optional<fs::path> HomeFolder() {
  const fs::path state = PathInEnvironment("XDG_STATE_HOME");
  const fs::path user = PathInEnvironment("HOME");
  fs::path home = PathInEnvironment("GPUBENCH_HOME");
  if (home.empty() && state.is_absolute()) home = state / "gpubench";
  if (home.empty() && !user.empty()) home = user / ".local/state/gpubench";
  if (home.empty()) return std::nullopt;
  // A folder that cannot be searched is for the private daemon to report, if one is needed at all.
  std::error_code unsearchable;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(home), unsearchable);
  return ((unsearchable ? fs::absolute(home) : resolved) / "").parent_path();
}

}  // namespace gpubench::client
