// A real daemon, and a user's folder from which the real client calls it.
#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"
#include "proto/common/process.h"
#include "tests/support.h"

namespace gpubench::e2e {

using Words = std::vector<std::string>;

constexpr const char* kDaemon = GPUBENCH_BIN_DIR "/gpubenchd";

// Whether bubblewrap works on this machine.
bool CanSandbox();

class Lab : public testing::Test {
 protected:
  Lab();

  // Starts the daemon on a free port of the loopback, and returns once it listens. It sees no GPU
  // unless `environment` brings one. Clients are then the admin "tester".
  void Start(const Words& environment = {});
  // The next two count from the next start. Without them, there is a sandbox wherever this machine
  // can make one, and it shows the fake driver and shown().
  void NoSandbox() { sandboxed_ = false; }
  // Adds to its config, before any table.
  void Configure(std::string toml) { config_ = std::move(toml); }
  // Returns when it has ended.
  Exit Terminate();
  // Ends it as a power cut would.
  void Kill();
  void Signal(int signal) const { daemon_->Signal(signal); }

  // Copies a folder of tests/e2e/suites into the user's.
  void Use(const std::string& suite);
  // Replaces every `from` in one of the user's files.
  void Edit(const std::string& file, const std::string& from, const std::string& to);
  std::string Git(const Words& arguments);
  // Makes the user's folder a repository if it is none, commits everything, and gives the commit.
  std::string Commit();

  // Makes a token, with these further flags, and gives its secret.
  std::string NewToken(const std::string& name, const std::string& flags);
  // As Client(), with that token.
  Captured As(std::string token, const std::string& line);
  // For the clients from now on.
  void SetClientEnvironment(Words environment) { client_environment_ = std::move(environment); }
  // `line` is split at its spaces.
  Captured Client(const std::string& line);
  // For a command that prints results or a diff, whatever its exit code.
  v1::GetRunResponse Results(const std::string& line);
  v1::DiffRunsResponse Diff(const std::string& line);
  void ReadJson(const std::string& line, google::protobuf::Message& message);

  std::filesystem::path data() const { return folder_.path() / "data"; }
  std::filesystem::path work() const { return folder_.path() / "work"; }
  const std::filesystem::path& folder() const { return folder_.path(); }
  std::filesystem::path shown() const { return folder_.path() / "shown"; }
  const std::string& address() const { return address_; }
  const std::string& token() const { return token_; }
  std::string DaemonLog() const { return ReadFile(folder() / "daemon.log"); }

 private:
  TempDir folder_;
  std::optional<Child> daemon_;
  std::string address_;
  std::string token_;
  bool sandboxed_ = CanSandbox();
  std::string config_;
  Words client_environment_;
};

// Polls until `done`. Throws after two minutes.
void Await(const std::function<bool()>& done);

// "name status" for each result, and "name verdict" for each case of a diff.
Words Statuses(const v1::GetRunResponse& run);
Words Verdicts(const v1::DiffRunsResponse& diff);

// The element of that name. Throws if there is none.
template <typename Item>
Item Named(const google::protobuf::RepeatedPtrField<Item>& items, const std::string& name) {
  for (const Item& item : items) {
    if (item.name() == name) return item;
  }
  throw std::out_of_range("Nothing is named " + name);
}

// The messages of a result's or a diff's warnings of one kind, joined.
template <typename Item>
std::string Warnings(const Item& item, v1::Warning::Kind kind) {
  std::string text;
  for (const v1::Warning& warning : item.warnings()) {
    if (warning.kind() == kind) text += warning.message();
  }
  return text;
}

}  // namespace gpubench::e2e
