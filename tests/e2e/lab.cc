#include "tests/e2e/lab.h"

#include <fcntl.h>
#include <google/protobuf/util/json_util.h>

#include <csignal>
#include <sstream>
#include <thread>

#include "proto/common/words.h"

namespace gpubench::e2e {

bool CanSandbox() {
  static const bool works =
      Capture({.argv = {"sh", "-c",
                        "bwrap --unshare-all --unshare-user --disable-userns --ro-bind / / --proc "
                        "/proc true"}})
          .exit.ok();
  return works;
}

Lab::Lab() {
  std::filesystem::create_directories(work());
  std::filesystem::create_directories(shown());
}

void Lab::Start(const Words& environment) {
  WriteFile(folder() / "config.toml",
            fmt::format(R"(insecure_no_sandbox = {}
                           sandbox = {{ dependencies = ["shown", "{}"], environment = ["FAKE_CUDA_*"] }}
                           {})",
                        !sandboxed_, std::filesystem::exists(kFakeDriver) ? kFakeDriver : "shown",
                        config_));
  const Fd err(
      ::open((folder() / "daemon.log").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  // Tokens go with their database.
  if (!std::filesystem::exists(data())) token_.clear();
  Command command{.argv = {kDaemon, "--data", data(), "--listen", "127.0.0.1:0", "--config",
                           folder() / "config.toml"},
                  .environment = environment.empty() ? Words{"CUDA_VISIBLE_DEVICES="} : environment,
                  .err = err.get()};
  command.environment.push_back("GPUBENCH_LOCK_DIR=" + folder().string());
  command.environment.push_back("TMPDIR=" + folder().string());
  daemon_.emplace(command);
  Await([&] {
    const std::string text = DaemonLog();
    if (daemon_->Poll()) throw std::runtime_error("The daemon has left:\n" + text);
    const std::size_t begin = text.find("127.0.0.1:", text.find("listening on"));
    const std::size_t end = text.find('\n', begin);
    if (end != std::string::npos) address_ = text.substr(begin, end - begin);
    return end != std::string::npos;
  });
  if (token_.empty()) token_ = NewToken("tester", "--role admin");
}

std::string Lab::NewToken(const std::string& name, const std::string& flags) {
  const Captured made = Client(fmt::format("admin token create {} {} --server unix:{}", name, flags,
                                           (data() / "gpubench.sock").string()));
  if (!made.exit.ok()) throw std::runtime_error(made.err);
  const std::size_t begin = made.out.find("gpb_");
  return made.out.substr(begin, made.out.find(' ', begin) - begin);
}

Captured Lab::As(std::string token, const std::string& line) {
  const std::string own = std::exchange(token_, std::move(token));
  Captured client = Client(line);
  token_ = own;
  return client;
}

Exit Lab::Terminate() {
  daemon_->Signal(SIGTERM);
  return daemon_->Wait();
}

void Lab::Kill() {
  daemon_->Signal(SIGKILL);
  daemon_->Wait();
}

void Lab::Use(const std::string& suite) {
  std::filesystem::copy(GPUBENCH_SOURCE_DIR "/tests/e2e/suites/" + suite, work());
}

void Lab::Edit(const std::string& file, const std::string& from, const std::string& to) {
  std::string text = ReadFile(work() / file);
  if (text.find(from) == std::string::npos) throw std::invalid_argument(file + " lacks " + from);
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  WriteFile(work() / file, text);
}

std::string Lab::Git(const Words& arguments) {
  Words argv = {"git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  const Captured git =
      Capture({.argv = argv, .directory = work(), .environment = {"GIT_CONFIG_GLOBAL=/dev/null"}});
  if (!git.exit.ok()) throw std::runtime_error(git.err);
  return git.out.substr(0, git.out.find('\n'));
}

std::string Lab::Commit() {
  if (!std::filesystem::exists(work() / ".git")) Git({"init", "--initial-branch=main"});
  Git({"add", "--all"});
  Git({"commit", "--allow-empty", "--message=Next"});
  return Git({"rev-parse", "HEAD"});
}

Captured Lab::Client(const std::string& line) {
  Words argv = {GPUBENCH_BIN_DIR "/gpubench"};
  std::istringstream words(line);
  for (std::string word; words >> word;) argv.push_back(word);
  Words environment = {"GPUBENCH_SERVER=" + (address_.empty() ? "local" : address_),
                       "GPUBENCH_TOKEN=" + token_, "GPUBENCH_HOME=" + (folder() / "home").string(),
                       "CUDA_VISIBLE_DEVICES="};
  environment.insert(environment.end(), client_environment_.begin(), client_environment_.end());
  return Capture({.argv = argv, .directory = work(), .environment = environment});
}

void Lab::ReadJson(const std::string& line, google::protobuf::Message& message) {
  const Captured client = Client(line + " --format json");
  if (!google::protobuf::util::JsonStringToMessage(client.out, &message).ok()) {
    throw std::runtime_error(fmt::format("gpubench {}: {}{}", line, client.out, client.err));
  }
}

v1::GetRunResponse Lab::Results(const std::string& line) {
  v1::GetRunResponse response;
  ReadJson(line, response);
  return response;
}

v1::DiffRunsResponse Lab::Diff(const std::string& line) {
  v1::DiffRunsResponse response;
  ReadJson(line, response);
  return response;
}

void Await(const std::function<bool()>& done) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("It never happened.");
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

Words Statuses(const v1::GetRunResponse& run) {
  Words statuses;
  for (const v1::CaseResult& result : run.results()) {
    statuses.push_back(result.name() + " " + Word(result.status()));
  }
  return statuses;
}

Words Verdicts(const v1::DiffRunsResponse& diff) {
  Words verdicts;
  for (const v1::CaseDiff& item : diff.cases()) {
    verdicts.push_back(item.name() + " " + Word(item.verdict()));
  }
  return verdicts;
}

}  // namespace gpubench::e2e
