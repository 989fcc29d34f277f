// Scripts in place of NVIDIA's tools, which need a GPU.
#pragma once

#include <cstdlib>

#include "tests/e2e/lab.h"

namespace gpubench::e2e {

// `setting`, and the daemon's others under which it finds them. They write to tool.log in `folder`.
inline Words StandInTools(const std::filesystem::path& folder, const std::string& setting) {
  const std::filesystem::path bin = folder / "bin";
  std::filesystem::create_directory(bin);
  for (const auto& script :
       std::filesystem::directory_iterator(GPUBENCH_SOURCE_DIR "/tests/e2e/stand_ins"))
    std::filesystem::create_symlink(script, bin / script.path().stem());
  return {setting, fmt::format("PATH={}:{}", bin.string(), std::getenv("PATH")),
          "TOOL_LOG=" + (folder / "tool.log").string()};
}

}  // namespace gpubench::e2e
