#include "server/worker/python/workplace.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <functional>
#include <set>
#include <vector>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/native_files.h"
#include "server/common/failure.h"
#include "server/worker/base/command.h"

namespace gpubench::worker::python {
namespace {

namespace fs = std::filesystem;

// Workers with the same key may take over each other's folders.
std::string KeyOf(const wire::PythonRequest& request) {
  wire::PythonRequest key;
  key.set_side(request.side());
  key.set_is_for_references(request.is_for_references());
  if (!request.build().empty()) {
    *key.mutable_build() = request.build();
    *key.mutable_environment() = request.environment();
    key.set_interpreter(request.interpreter());
  }
  return key.SerializeAsString();
}

// Of all files but the Python modules that the build does not name.
std::string DigestOfBuildInputs(const wire::PythonRequest& request) {
  std::set<fs::path> scripts = {"setup.py"};
  for (const wire::Argv& command : request.build()) {
    for (const std::string& word : command.words()) scripts.insert(fs::path(word).filename());
  }
  v1::Sources inputs;
  for (const v1::File& file : request.files()) {
    const fs::path path = file.path();
    if (path.extension() != ".py" || scripts.contains(path.filename())) *inputs.add_files() = file;
  }
  return Digest(inputs.SerializeAsString());
}

void RemoveWhere(const fs::path& folder, const std::function<bool(const fs::path&)>& is_unwanted) {
  if (!fs::exists(folder)) return;
  std::vector<fs::path> unwanted;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (!is_unwanted(entry->path())) continue;
    unwanted.push_back(entry->path());
    entry.disable_recursion_pending();
  }
  for (const fs::path& path : unwanted) fs::remove_all(path);
}

}  // namespace

Workplace::Workplace(wire::PythonRequest request) : request_(std::move(request)) {
  for (int copy = 0;; ++copy) {
    // All paths have one length, so that neither side's is longer.
    folder_ = fs::path(request_.cache()) / "suites" /
              Digest(fmt::format("{} {}", copy, KeyOf(request_))).substr(0, 16);
    fs::create_directories(folder_);
    lock_ = Fd(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY));
    if (lock_ && ::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) return;
    if (errno != EWOULDBLOCK) throw SystemError("Cannot lock " + folder_.string());
  }
}

void Workplace::Fill(const BlobReader& blobs) const {
  // A worker that was killed in a build has left PyTorch's lock, on which the next would wait.
  RemoveWhere(extensions(), [](const fs::path& path) { return path.filename() == "lock"; });
  wire::CommandRequest sources;
  sources.set_folder(folder_);
  sources.set_device(request_.device());
  *sources.mutable_files() = request_.files();
  if (!request_.build().empty()) return Build(std::move(sources), blobs);

  std::set<fs::path> wanted;
  for (const v1::File& file : request_.files()) {
    for (fs::path path = file.path(); !path.empty(); path = path.parent_path())
      wanted.insert(root() / path);
  }
  RemoveWhere(root(),
              [&](const fs::path& path) { return !wanted.contains(path) || fs::is_symlink(path); });
  RunCommands(sources, blobs);
}

void Workplace::Build(wire::CommandRequest sources, const BlobReader& blobs) const {
  // The token of the run that has built here, and then what went wrong, if anything did.
  const fs::path outcome_file = folder_ / "outcome";
  const fs::path inputs_file = folder_ / "inputs";
  const auto read = [](const fs::path& file) { return fs::exists(file) ? ReadFile(file) : ""; };
  const std::string token = request_.run_token() + "\n";
  const std::string outcome = read(outcome_file);
  if (outcome == token) return;
  if (outcome.starts_with(token)) {
    throw Failure(wire::Failure::KIND_MISMATCH,
                  outcome.substr(token.size()) + " The first case that needed it has its output.");
  }
  // A build is not trusted to notice a change: setuptools overlooks headers and flags.
  const std::string inputs = DigestOfBuildInputs(request_);
  if (read(inputs_file) != inputs) fs::remove_all(root());
  fs::remove(outcome_file);
  fs::remove(inputs_file);
  // Python's bytecode goes by whole seconds, and so could outlast an edit.
  RemoveWhere(root(), [](const fs::path& path) { return path.filename() == "__pycache__"; });
  RunCommands(sources, blobs);
  // A product among the files is from some other build, and must not look up to date.
  const auto long_ago = std::chrono::file_clock::now() - std::chrono::years(10);
  for (const v1::File& file : request_.files()) {
    if (IsBuildProduct(file.path())) fs::last_write_time(root() / file.path(), long_ago);
  }
  *sources.mutable_commands() = request_.build();
  const std::string fault = RunCommands(sources, blobs).fault();
  WriteFile(outcome_file, token + fault);
  if (!fault.empty()) throw Failure(wire::Failure::KIND_MISMATCH, fault);
  WriteFile(inputs_file, inputs);
}

}  // namespace gpubench::worker::python
