#include "server/worker/base/workspace.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "proto/common/error.h"
#include "proto/common/process.h"

namespace gpubench::worker {
namespace {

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
    : root_(Scratch("suite")), sources_{spec.source()} {
  sources_.insert(sources_.end(), spec.more_sources().begin(), spec.more_sources().end());
  for (std::string& source : sources_) {
    if (std::ranges::count(spec.files(), Inside(source), &v1::File::path) == 0)
      throw Invalid("The source {} is not among the build's files.", source);
    source = AsArgument(source);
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
  const std::filesystem::path source = root_ / sources_[0];
  WriteFile(source, fmt::format("{}\n\n{}", ReadFile(source), text));
}

Workspace::Step Workspace::Run(std::vector<std::string> argv,
                               std::vector<std::string> environment) const {
  environment.insert(environment.end(), {"LC_ALL=C", "TMPDIR=" + folder_.path().string()});
  Pipe output;
  Child child({.argv = std::move(argv),
               .directory = root_,
               .environment = std::move(environment),
               .out = output.write.get(),
               .err = output.write.get()});
  output.write.Close();
  std::string log = Tidy(ReadAll(output.read.get()));
  const Exit exit = child.Wait();
  if (exit.signal != 0) log += fmt::format("The compiler ended with {}.\n", exit.Describe());
  return {.ok = exit.ok(), .log = std::move(log)};
}

std::string Workspace::Tidy(std::string log) const {
  boost::replace_all(log, root_.string() + "/", "");
  boost::replace_all(log, folder_.path().string() + "/", "");
  boost::replace_all(log, RuntimeFolder().string(), "<gpubench>");
  // What is found through -I. is named "./path".
  if (log.starts_with("./")) log.erase(0, 2);
  boost::replace_all(log, "\n./", "\n");
  boost::replace_all(log, "from ./", "from ");
  return log;
}

}  // namespace gpubench::worker
