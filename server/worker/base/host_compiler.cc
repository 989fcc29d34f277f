#include "server/worker/base/host_compiler.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <sstream>

#include "proto/common/findings.h"
#include "proto/common/process.h"
#include "proto/common/spawn.h"

namespace gpubench::worker {
namespace {

// nvcc's options that take a value, each with g++'s spelling; empty where g++ has none.
const std::map<std::string, std::string, std::less<>> kValued = {
    {"-D", "-D"},
    {"--define-macro", "-D"},
    {"-U", "-U"},
    {"--undefine-macro", "-U"},
    {"-I", "-I"},
    {"--include-path", "-I"},
    {"-L", "-L"},
    {"--library-path", "-L"},
    {"-l", "-l"},
    {"--library", "-l"},
    {"-isystem", "-isystem"},
    {"--system-include", "-isystem"},
    {"-include", "-include"},
    {"--pre-include", "-include"},
    {"-std", "-std="},
    {"--std", "-std="},
    {"--optimize", "-O"},
    {"-Xlinker", "-Wl,"},
    {"--linker-options", "-Wl,"},
    {"--param", "--param="},
    {"-Xptxas", ""},
    {"--ptxas-options", ""},
    {"-Xcudafe", ""},
    {"-Xnvlink", ""},
    {"-Xfatbin", ""},
    {"-maxrregcount", ""},
    {"-fmad", ""},
    {"-ftz", ""},
    {"-Werror", ""},
    {"-x", ""},
};

bool MeansSomethingToGcc(std::string_view option) {
  constexpr std::array kPrefixes = {"-D", "-U", "-I", "-L", "-l", "-O", "-f", "-m", "-W"};
  constexpr std::array kOnlyNvcc = {
      "-lineinfo",           "-lto",         "-forward-",       "-ftemplate-backtrace", "-Ofc",
      "-Wno-deprecated-gpu", "-Wext-lambda", "-Wdefault-stream"};
  const auto starts = [&](const char* prefix) { return option.starts_with(prefix); };
  return option == "-w" || option == "-pthread" ||
         (std::ranges::any_of(kPrefixes, starts) && std::ranges::none_of(kOnlyNvcc, starts));
}

}  // namespace

std::vector<std::string> Split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string HostCompilerName() {
  const std::string version = Capture({.argv = {"g++", "-dumpfullversion", "-dumpversion"}}).out;
  return "g++ " + version.substr(0, version.find('\n'));
}

std::string HostCompilerInstallCommand() {
  // RHEL 8's own g++ is too old, and its toolsets are not on PATH until they are enabled.
  return InstallCommand({.apt = "g++",
                         .dnf = "gcc-toolset-13-gcc-c++ && . /opt/rh/gcc-toolset-13/enable",
                         .conda = "gxx"});
}

std::string WhyNoHostCompiler() {
  constexpr int kOldest = 10;
  const std::string name = FindOnPath("g++").empty() ? "" : HostCompilerName();
  int major = 0;
  if (!name.empty()) std::istringstream(name.substr(name.find(' '))) >> major;
  if (major >= kOldest) return "";
  return fmt::format(
      "It takes g++ {} or later, and the daemon's PATH has {}. Run `{}`, and then "
      "restart the daemon, as with `gpubench stop`.",
      kOldest, name.empty() ? "none" : name, HostCompilerInstallCommand());
}

std::vector<std::string> HostOptions(const wire::BuildSpec& spec) {
  std::vector<std::string> options;
  for (int i = 0; i < spec.options_size(); ++i) {
    const std::string& option = spec.options(i);
    const std::string name = option.substr(0, option.find_first_of("= "));
    // Only nvcc's -Werror takes a value.
    const bool gccs_own = name == "-Werror" && !spec.source().ends_with(".cu");
    const auto value = [&]() -> std::string {
      if (name != option) return option.substr(name.size() + 1);
      return i + 1 < spec.options_size() ? spec.options(++i) : "";
    };
    if (name == "-Xcompiler" || name == "--compiler-options") {
      Extend(options, Split(value(), ", \""));
    } else if (const auto known = kValued.find(name); known != kValued.end() && !gccs_own) {
      const std::string translated = known->second + value();
      if (!known->second.empty()) options.push_back(translated);
    } else if (MeansSomethingToGcc(option)) {
      options.push_back(option);
    }
  }
  // The thunk needs C++17.
  std::erase_if(options, [](const std::string& option) {
    return option.starts_with("-std=") &&
           (option.ends_with("++03") || option.ends_with("++11") || option.ends_with("++14"));
  });
  return options;
}

}  // namespace gpubench::worker
