#include "server/pool/sandbox.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/common/sandbox_init.h"

namespace gpubench::pool {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// The driver does not start without /sys, and Nsight Compute's package is in /opt/nvidia.
constexpr std::array kSystem = {
    "/usr", "/bin",       "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache",
    "/sys", "/opt/nvidia"};
// What all GPUs share.
constexpr std::array kDriverFiles = {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"};

void Add(Words& argv, const Words& more) { argv.insert(argv.end(), more.begin(), more.end()); }

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// Only these of the installation, which may be a checkout or a home folder with much else in it.
std::vector<fs::path> OwnFiles(const fs::path& worker) {
  const fs::path prefix = worker.parent_path().parent_path();
  std::vector<fs::path> paths = {worker, prefix / "lib/gpubench"};
  // What deploy/setup.sh has fetched.
  if (fs::exists(prefix / "toolchain/conda-meta")) paths.push_back(prefix / "toolchain");
  std::ranges::copy(fs::directory_iterator(prefix / "share/gpubench"), std::back_inserter(paths));
  return paths;
}

std::vector<fs::path> Readable(const SandboxOptions& options, const fs::path& worker,
                               const std::string& toolkit) {
  std::vector<fs::path> wanted(kSystem.begin(), kSystem.end());
  std::ranges::copy(OwnFiles(worker), std::back_inserter(wanted));
  wanted.emplace_back(toolkit);
  for (const fs::path& dependency : options.dependencies) {
    if (!fs::exists(dependency))
      throw Invalid("The sandbox's dependency {} does not exist.", dependency.string());
    // Under both names, in case it is a link.
    wanted.insert(wanted.end(), {(dependency / "").parent_path(), fs::canonical(dependency)});
  }
  std::ranges::sort(wanted);
  std::vector<fs::path> readable;
  for (const fs::path& path : wanted) {
    if (!fs::exists(path) || (!readable.empty() && IsWithin(path, readable.back()))) continue;
    for (const fs::path& secret : options.secrets) {
      const fs::path hidden = fs::weakly_canonical(secret);
      if (!IsWithin(hidden, fs::canonical(path)) && !IsWithin(fs::canonical(path), hidden))
        continue;
      throw Invalid(
          "The sandbox shows {} to users' code, and would so show {}. Keep the two apart.",
          path.string(), secret.string());
    }
    readable.push_back(path);
  }
  return readable;
}

Words EnvironmentOf(const SandboxOptions& options, const std::string& toolkit) {
  Words words = {"--clearenv", "--setenv", "HOME", "/tmp", "--setenv", "LANG", "C.UTF-8"};
  // There is no /etc/passwd to ask, and torch.compile must have a user's name.
  Add(words, {"--setenv", "USER", "gpubench", "--setenv", "LOGNAME", "gpubench"});
  if (!toolkit.empty()) Add(words, {"--setenv", "CUDA_HOME", toolkit});
  Words wanted = options.environment;
  Add(wanted, {"PATH", "LD_LIBRARY_PATH"});
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::string name = text.substr(0, text.find('='));
    if (name != text &&
        std::ranges::any_of(wanted, [&](const auto& glob) { return GlobMatches(glob, name); })) {
      Add(words, {"--setenv", name, text.substr(name.size() + 1)});
    }
  }
  return words;
}

class SandboxedProcess final : public Process {
 public:
  explicit SandboxedProcess(Words argv) {
    Spawn(std::move(argv));
    char ready = 0;
    ssize_t count = 0;
    while ((count = ::read(requests.get(), &ready, 1)) < 0 && errno == EINTR) {
    }
    if (count == 1) return;
    const std::string said = ReadAll(printed.get());
    throw Error(Code::kInternal, "bwrap ended with {}, and printed: {}", child_->Wait().Describe(),
                Abridge(ValidUtf8(said.substr(0, said.find_last_not_of('\n') + 1)), 1000));
  }
  SandboxedProcess(const SandboxedProcess&) = delete;
  SandboxedProcess& operator=(const SandboxedProcess&) = delete;
  ~SandboxedProcess() override { End(); }

 private:
  void Spawn(Words argv) {
    // Not a pipe, whose other end could be opened through /proc, so that it would never close.
    auto [own_end, in] = SocketPair();
    requests = std::move(own_end);
    Pipe out;
    Pipe err;
    // In a session of its own, it has no terminal to type into.
    child_.emplace(Command{.argv = std::move(argv),
                           .directory = "/",
                           .in = in.get(),
                           .out = out.write.get(),
                           .err = err.write.get(),
                           .group = Command::Group::kOwnSession});
    replies = std::move(out.read);
    printed = std::move(err.read);
  }

  void Pause(bool paused) override {
    child_->Signal(paused ? sandbox_init::kPause : sandbox_init::kResume);
  }

  // bwrap is not killed, since it ends by itself just when the last process inside has, and so when
  // the GPU is free.
  Exit Stop() override {
    requests.Close();
    const Exit exit = child_->Wait();
    const int signal = exit.code - sandbox_init::kSignalled;
    return signal > 0 && signal < NSIG ? Exit{.signal = signal} : exit;
  }

  std::optional<Child> child_;
};

}  // namespace

Sandbox::Sandbox(SandboxOptions options, fs::path worker, const wire::DescribeReply& host)
    : options_(std::move(options)),
      worker_(std::move(worker)),
      device_files_(host.device_files().begin(), host.device_files().end()),
      common_({"bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
               "--as-pid-1", "--proc", "/proc", "--dev", "/dev", "--chdir", "/tmp"}) {
  for (const char* folder : {"/tmp", "/dev/shm"})
    Add(common_, {"--size", std::to_string(options_.disk_bytes), "--tmpfs", folder});
  // For root, each exec turns address randomization back on. Google Benchmark turns it off and
  // starts itself again, and would do so for ever.
  if (::geteuid() == 0) Add(common_, {"--uid", "1000", "--gid", "1000"});
  for (const fs::path& path : Readable(options_, worker_, host.toolkit()))
    Add(common_, {"--ro-bind", path, path});
  Add(common_, EnvironmentOf(options_, host.toolkit()));
}

Words Sandbox::CommandFor(const Grant& grant) const {
  Words argv = common_;
  if (grant.gpu) {
    const auto own = device_files_.find(grant.gpu->id());
    if (own == device_files_.end()) {
      throw Error(Code::kInternal,
                  "NVML names no file of its own in /dev, as with a MIG instance, so the sandbox "
                  "cannot be given this GPU alone.");
    }
    Add(argv, {"--dev-bind-try", own->second, own->second});
    for (const char* file : kDriverFiles) Add(argv, {"--dev-bind-try", file, file});
    Add(argv, {"--setenv", "GPUBENCH_GPU", grant.gpu->uuid()});
  }
  Add(argv, {"--setenv", "CUDA_VISIBLE_DEVICES", grant.gpu ? grant.gpu->uuid() : ""});
  if (!grant.folder.empty()) {
    const fs::path& others = options_.stand_ins;
    Add(argv,
        {"--bind", others.empty() ? grant.folder : others / grant.folder.filename(), grant.folder});
  }
  // Or these two would be writable, with no limit on their size.
  Add(argv, {"--remount-ro", "/dev", "--remount-ro", "/"});
  Add(argv,
      {"--", worker_, std::string(sandbox_init::kFlag), std::to_string(options_.memory_bytes),
       std::to_string(options_.processes), std::to_string(options_.disk_bytes), grant.folder});
  return argv;
}

std::unique_ptr<Process> Sandbox::operator()(const Grant& grant) const {
  return std::make_unique<SandboxedProcess>(CommandFor(grant));
}

}  // namespace gpubench::pool
