// The headers that a build for the cpu device sees in place of NVIDIA's.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "server/worker/cpu/gpu_only.h"
#include "server/worker/device.h"

namespace gpubench::worker {

// A header that only a GPU's build can use gets a stand-in, which declares nothing of its own.
class Headers {
 public:
  // `folder` gets the stand-ins.
  Headers(const wire::BuildSpec& spec, const BlobReader& blobs, std::filesystem::path folder);

  // The flags under which g++ finds these before any of the system's.
  std::vector<std::string> Flags() const;
  // Gives a stand-in to each of NVIDIA's headers that a preprocessor has read all the same. False
  // if there is none.
  bool CoverLeaks(std::string_view preprocessed);

  const Lacks& lacks() const { return lacks_; }

 private:
  bool AddStandIn(const std::string& name);

  const std::filesystem::path folder_;
  Lacks lacks_;
};

// The spec's HostOptions(), without the GPU's libraries, and with the toolkit's folders last.
std::vector<std::string> OptionsWithoutToolkit(const wire::BuildSpec& spec);

}  // namespace gpubench::worker
