#include "client/checkout/home.h"

#include "proto/common/environment.h"

namespace gpubench::client {

namespace fs = std::filesystem;

std::optional<fs::path> HomeFolder() {
  const fs::path state = Variable("XDG_STATE_HOME");
  const fs::path user = Variable("HOME");
  fs::path home = Variable("GPUBENCH_HOME");
  if (home.empty() && state.is_absolute()) home = state / "gpubench";
  if (home.empty() && !user.empty()) home = user / ".local/state/gpubench";
  if (home.empty()) return std::nullopt;
  // A folder that cannot be searched is for the private daemon to report, if one is needed at all.
  std::error_code unsearchable;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(home), unsearchable);
  return ((unsearchable ? fs::absolute(home) : resolved) / "").parent_path();
}

}  // namespace gpubench::client
