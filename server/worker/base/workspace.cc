#include "server/worker/base/workspace.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "proto/common/error.h"
#include "proto/common/process.h"

namespace gpubench::worker {
namespace {

constexpr std::size_t kMaxLogBytes = 64 << 10;

std::string Inside(const std::string& path) {
  const std::filesystem::path parts(path);
  if (path.empty() || path.find('\0') != std::string::npos || parts.is_absolute() ||
      std::ranges::any_of(parts, [](const auto& part) { return part == ".."; })) {
    throw Invalid("The path \"{}\" is not inside the suite's root.", path);
  }
  return path;
}

// So that no compiler takes a path for an option or for a file of options.
std::string AsArgument(const std::string& path) {
  return path.find_first_of("-@=") == 0 ? "./" + path : path;
}

}  // namespace

std::filesystem::path RuntimeFolder() { return InstallPrefix() / "share/gpubench/runtime"; }

Workspace::Workspace(const wire::BuildSpec& spec, const BlobReader& blobs)
    : root_(Scratch("suite")), source_(AsArgument(Inside(spec.source()))) {
  if (std::ranges::find(spec.files(), spec.source(), &v1::File::path) == spec.files().end()) {
    throw Invalid("The source {} is not among the build's files.", spec.source());
  }
  for (const v1::File& file : spec.files()) {
    WriteFile(root_ / Inside(file.path()), blobs(file.digest()));
  }
  for (const std::string& folder : spec.include()) {
    preprocessor_flags_.push_back("-I" + AsArgument(Inside(folder)));
  }
  preprocessor_flags_.emplace_back("-I.");
  for (const wire::Define& define : spec.defines()) {
    preprocessor_flags_.push_back(fmt::format("-D{}={}", define.name(), define.value()));
  }
}

void Workspace::Append(std::string_view text) const {
  WriteFile(root_ / source_, fmt::format("{}\n\n{}", ReadFile(root_ / source_), text));
}

Workspace::Step Workspace::Run(std::vector<std::string> argv) const {
  Pipe output;
  Child child({.argv = std::move(argv),
               .directory = root_,
               .environment = {"LC_ALL=C", "TMPDIR=" + folder_.path().string()},
               .out = output.write.get(),
               .err = output.write.get()});
  output.write.Close();
  std::string log = Tidy(ReadAll(output.read.get()));
  const Exit exit = child.Wait();
  if (exit.signal != 0) log += fmt::format("The compiler ended with {}.\n", exit.Describe());
  return {.ok = exit.ok(), .log = std::move(log)};
}

std::string Workspace::Tidy(std::string log) const {
  log.resize(std::min(log.size(), 2 * kMaxLogBytes));
  boost::replace_all(log, root_.string() + "/", "");
  boost::replace_all(log, folder_.path().string() + "/", "");
  boost::replace_all(log, RuntimeFolder().string(), "<gpubench>");
  // What is found through -I. is named "./path".
  if (log.starts_with("./")) log.erase(0, 2);
  boost::replace_all(log, "\n./", "\n");
  boost::replace_all(log, "from ./", "from ");
  if (log.size() > kMaxLogBytes) {
    constexpr std::string_view kCut = "\n[The rest is cut off.]\n";
    log.resize(kMaxLogBytes - kCut.size());
    log += kCut;
  }
  return log;
}

}  // namespace gpubench::worker
