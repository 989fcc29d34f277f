#include "tests/bench/stress/daemon.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <sstream>

#include "proto/common/error.h"

namespace gpubench::stress {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProgram = GPUBENCH_BIN_DIR "/gpubenchd";
constexpr const char* kFakeDriver = GPUBENCH_BIN_DIR "/../fake-cuda";

// Below the range from which the system picks, so that no client has it between two daemons.
int FreePort() {
  for (int port = 20000 + ::getpid() % 10000;; ++port) {
    const Fd probe(::socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    if (::bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0)
      return port;
    if (errno != EADDRINUSE) throw SystemError("Cannot find a port");
  }
}

}  // namespace

Daemon::Daemon() {
  const Captured init = Capture({.argv = {kProgram, "init", "--data", data(), "--web=127.0.0.1:0",
                                          "--listen", fmt::format("127.0.0.1:{}", FreePort())}});
  if (!init.exit.ok()) throw std::runtime_error(init.err);
  std::string word;
  std::istringstream(init.out) >> word >> word >> admin_.server >> word >> admin_.token >> word >>
      admin_.ca;
  for (int gpu = 0; gpu < kGpus; ++gpu) WriteFile(SoleFile(gpu), "");
  std::string config = ReadFile(data() / "gpubenchd.toml");
  config.insert(config.find("[limits]"),
                fmt::format("dependencies = ['{}', '../gpus']\nenvironment = ['FAKE_CUDA_*']\n",
                            kFakeDriver));
  WriteFile(data() / "gpubenchd.toml", config);
}

fs::path Daemon::SoleFile(int gpu) const {
  return folder_.path() / fmt::format("gpus/sole-{}", gpu);
}

void Daemon::Start() {
  const std::string folder = folder_.path();
  const Fd log(::open((folder + "/log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  child_.emplace(Command{
      .argv = {kProgram, "--data", data()},
      .environment = {fmt::format("LD_LIBRARY_PATH={}", kFakeDriver),
                      fmt::format("FAKE_CUDA_DEVICES={}", kGpus),
                      "CUDA_VISIBLE_DEVICES=0,1,2,3,4,5,6,7", "FAKE_CUDA_STATE=" + folder + "/gpus",
                      "GPUBENCH_LOCK_DIR=" + folder, "TMPDIR=" + folder},
      .err = log.get()});
}

Exit Daemon::End(int signal) {
  child_->Signal(signal);
  return child_->Wait();
}

std::string Daemon::Query(const std::string& sql) const {
  // Opening the original would recover it, which is the next daemon's job.
  const TempDir copy;
  for (const char* file : {"gpubench.db", "gpubench.db-wal"}) {
    if (fs::exists(data() / file)) fs::copy(data() / file, copy.path());
  }
  return SQLite::Database((copy.path() / "gpubench.db").string(), SQLite::OPEN_READWRITE)
      .execAndGet(sql)
      .getString();
}

double Daemon::ResidentMebibytes() const {
  const std::string status = ReadFile(fmt::format("/proc/{}/status", child_->pid()));
  return std::stod(status.substr(status.find("VmRSS:") + 6)) / 1024;
}

int Daemon::CountDescriptors() const {
  return static_cast<int>(
      std::ranges::distance(fs::directory_iterator(fmt::format("/proc/{}/fd", child_->pid()))));
}

// What runs in a sandbox has lost this variable, but its bwrap outlives it.
int Daemon::CountProcesses() const {
  const std::string mark = "GPUBENCH_LOCK_DIR=" + folder_.path().string();
  return std::ranges::count_if(fs::directory_iterator("/proc"), [&](const fs::path& process) {
    try {
      return ReadFile(process / "environ").find(mark) != std::string::npos;
    } catch (const Error&) {
      return false;
    }
  });
}

}  // namespace gpubench::stress
