#include "server/worker/cpu/headers.h"

#include <re2/re2.h>

#include <array>
#include <fstream>
#include <set>

#include "server/worker/base/host_compiler.h"

namespace gpubench::worker {
namespace {

namespace fs = std::filesystem;

// The toolkit's headers whose content is all in our cuda_runtime.h.
constexpr std::array kAliases = {"builtin_types.h",
                                 "cuda.h",
                                 "cuda_device_runtime_api.h",
                                 "cuda_profiler_api.h",
                                 "cuda_runtime_api.h",
                                 "device_atomic_functions.h",
                                 "device_functions.h",
                                 "device_launch_parameters.h",
                                 "driver_types.h",
                                 "host_defines.h",
                                 "math_functions.h",
                                 "vector_functions.h",
                                 "vector_types.h"};

// Files refuse to compile beside an old library.
constexpr std::string_view kVersions =
    "#define CUBLAS_VER_MAJOR 12\n#define CUBLAS_VERSION 120000\n#define CUDNN_MAJOR 9\n"
    "#define CUDNN_VERSION 90000\n#define CUB_VERSION 200000\n#define THRUST_VERSION 200000\n";

// What the real ones bring along, and so what code may count on. Those of C++ libraries bring more.
constexpr std::string_view kOfC = "#include <cuda_runtime.h>\n#include <cuda_bf16.h>\n";
constexpr std::array kOfCxx = {"algorithm",   "cfloat",   "climits", "cmath",
                               "cstdint",     "iostream", "limits",  "string",
                               "type_traits", "utility",  "vector"};

bool IsNvidias(const fs::path& header) {
  std::string start(2048, '\0');
  std::ifstream(header).read(start.data(), std::ssize(start));
  static const RE2 kNotice("(?i)copyright.*NVIDIA", RE2::Latin1);
  return RE2::PartialMatch(start, kNotice);
}

}  // namespace

Headers::Headers(const wire::BuildSpec& spec, const BlobReader& blobs, fs::path folder)
    : folder_(std::move(folder)) {
  for (const char* name : kAliases) WriteFile(folder_ / name, "#include <cuda_runtime.h>\n");
  static const RE2 kInclude(R"(#\s*include\s*["<]([\w./-]+))", RE2::Latin1);
  for (const v1::File& file : spec.files()) {
    const std::string_view content = blobs(file.digest());
    re2::StringPiece rest(content.data(), content.size());
    for (std::string name; RE2::FindAndConsume(&rest, kInclude, &name);) {
      const auto is_it = [&](const v1::File& own) {
        return ("/" + own.path()).ends_with("/" + name);
      };
      if (lacks_.included.insert(name).second && IsGpuHeader(name) &&
          std::ranges::none_of(spec.files(), is_it))
        AddStandIn(name);
    }
  }
}

bool Headers::AddStandIn(const std::string& name) {
  if (name.find("..") != std::string::npos || fs::exists(RuntimeFolder() / "cuda" / name) ||
      fs::exists(folder_ / name))
    return false;
  std::string content = std::string(kVersions).append(kOfC);
  for (const char* header : kOfCxx) {
    if (name.find('/') != std::string::npos) content += "#include <" + std::string(header) + ">\n";
  }
  std::error_code is_folder;
  if (fs::create_directories((folder_ / name).parent_path(), is_folder); is_folder) return false;
  WriteFile(folder_ / name, content);
  return true;
}

std::vector<std::string> Headers::Flags() const {
  std::vector<std::string> flags = {"-DGPUBENCH_CPU", "-fno-canonical-system-headers",
                                    "-isystem",       RuntimeFolder() / "cuda",
                                    "-isystem",       folder_};
  // As a variable, these folders would come first.
  const char* path = std::getenv("CPATH");
  for (const std::string& folder : Split(path != nullptr ? path : "", ":"))
    Extend(flags, {"-idirafter", folder});
  return flags;
}

bool Headers::CoverLeaks(std::string_view preprocessed) {
  static const RE2 kEntered(R"re(\n# 1 "(/[^"\n]*)" 1 3)re", RE2::Latin1);
  static const RE2 kName(R"(.*/(?:include|cccl)/(.*))");
  bool has_covered = false;
  std::set<std::string> seen;
  re2::StringPiece rest(preprocessed.data(), preprocessed.size());
  for (std::string path; RE2::FindAndConsume(&rest, kEntered, &path);) {
    lacks_.has_stand_ins |= path.starts_with(folder_.string()) &&
                            std::ranges::count(kAliases, fs::path(path).filename()) == 0;
    std::string name = fs::path(path).filename();
    RE2::FullMatch(path, kName, &name);
    if (seen.insert(path).second && IsNvidias(path)) has_covered |= AddStandIn(name);
  }
  return has_covered;
}

std::vector<std::string> OptionsWithoutToolkit(const wire::BuildSpec& spec) {
  std::vector<std::string> options;
  for (const std::string& option : HostOptions(spec)) {
    if (option.starts_with("-l") && IsGpuLibrary(option.substr(2))) continue;
    const std::string folder = option.starts_with("-I")         ? option.substr(2)
                               : option.starts_with("-isystem") ? option.substr(8)
                                                                : "";
    std::error_code unreadable;
    const auto has = [&](const char* name) {
      return folder.starts_with('/') && fs::exists(fs::path(folder) / name, unreadable);
    };
    const bool is_toolkits =
        std::ranges::any_of(std::array{"cuda_runtime.h", "cub", "cutlass", "torch"}, has);
    options.push_back(is_toolkits ? "-idirafter" + folder : option);
  }
  return options;
}

}  // namespace gpubench::worker
