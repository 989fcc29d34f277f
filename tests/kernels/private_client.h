// The real client, with a private daemon that starts from an empty cache and sees no GPU.
#pragma once

#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"
#include "proto/common/process.h"

namespace gpubench {

class PrivateClient {
 public:
  // Programs are sought in `first` before the PATH, but after the client's own folder.
  explicit PrivateClient(const std::string& first = "")
      : path_(fmt::format("PATH={}:{}{}", GPUBENCH_BIN_DIR, first.empty() ? "" : first + ":",
                          std::getenv("PATH"))) {}
  ~PrivateClient() { Start({"gpubench", "stop"}); }

  // Runs a program in folder(), with the client in its PATH.
  Captured Start(std::vector<std::string> argv) const {
    argv.insert(argv.begin(), {"env", path_});
    return Capture({.argv = argv,
                    .directory = folder(),
                    .environment = {"GPUBENCH_SERVER=local", "CUDA_VISIBLE_DEVICES=",
                                    "GPUBENCH_HOME=" + home_.path().string()}});
  }

  // What the client prints, whatever its exit code.
  template <typename Response = v1::GetRunResponse>
  Response Ask(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), "gpubench");
    arguments.emplace_back("--format=json");
    const Captured client = Start(arguments);
    Response response;
    if (!google::protobuf::util::JsonStringToMessage(client.out, &response).ok()) {
      throw std::runtime_error(client.out + client.err);
    }
    return response;
  }

  const std::filesystem::path& folder() const { return folder_.path(); }

 private:
  std::string path_;
  TempDir home_;
  TempDir folder_;
};

inline const std::filesystem::path kCatalog = GPUBENCH_SOURCE_DIR "/kernels";

// The names of the catalog's folders that hold a suite.
inline std::vector<std::string> SuiteFolders() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(kCatalog)) {
    if (exists(entry.path() / "gpubench.toml")) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace gpubench
