// Puts a daemon under load and kills it, on loopback, and says what held.
//
//   stress [--short]
//
// Exits with 0 if all did, with 1 at the first thing that did not, and with 77 without a sandbox.
#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <future>
#include <random>
#include <thread>

#include "client/rpc/runs.h"
#include "proto/common/units.h"
#include "tests/bench/stress/daemon.h"
#include "tests/bench/stress/user.h"

namespace gpubench::stress {
namespace {

using namespace std::chrono_literals;
using client::Connection;
using client::Stub;
using Clock = std::chrono::steady_clock;

struct Scale {
  int clients;
  int rounds;
  int kills;
  int runs;
};

void Require(bool holds, const std::string& promise) {
  if (!holds) throw std::runtime_error("It is not so that " + promise);
}

void Await(const std::function<bool()>& done, const std::string& promise) {
  for (const auto deadline = Clock::now() + 1min; !done(); std::this_thread::sleep_for(10ms))
    Require(Clock::now() < deadline, promise);
}

Connection Admin(const Daemon& daemon) { return Connection(daemon.admin(), {1min, 1min}); }

std::deque<User> Users(const Daemon& daemon, const std::string& kind, int count, bool patient) {
  Connection admin = Admin(daemon);
  std::deque<User> users;
  for (int i = 0; i < count; ++i) users.emplace_back(admin, fmt::format("{}{}", kind, i), patient);
  return users;
}

// Starts `work` for all users at once.
template <typename Work>
auto ForEach(std::deque<User>& users, const Work& work) {
  std::vector<std::future<std::invoke_result_t<Work, User&>>> ends;
  ends.reserve(users.size());
  for (User& user : users) ends.push_back(std::async(std::launch::async, work, std::ref(user)));
  return ends;
}

void Crowd(const Daemon& daemon, const Scale& scale) {
  std::deque<User> users = Users(daemon, "crowd", scale.clients, /*patient=*/false);
  const auto start = Clock::now();
  std::set<std::string> used;
  for (auto& end : ForEach(users, [&](User& user) {
         std::set<std::string> gpus;
         for (int round = 0; round < scale.rounds; ++round) gpus.merge(user.TakeRound());
         return gpus;
       })) {
    used.merge(end.get());
  }
  Require(used.size() == kGpus, "all GPUs were used");
  fmt::print(
      "{} clients at once: {} runs, {} posts and {} diffs in {:.0f} s, with no error or retry\n",
      scale.clients, scale.clients * scale.rounds, 2 * scale.clients * scale.rounds,
      scale.clients * scale.rounds, Seconds(Clock::now() - start).count());
}

void Soak(const Daemon& daemon, const Scale& scale) {
  constexpr int kUsers = 4;
  constexpr int kSteps = 5;
  std::deque<User> users = Users(daemon, "soak", kUsers, /*patient=*/false);
  std::vector<double> memory;
  std::vector<int> descriptors;
  // The first step only warms up.
  for (int step = 0; step <= kSteps; ++step) {
    for (auto& end : ForEach(users, [&](User& user) {
           for (int i = 0; i < scale.runs / kSteps / kUsers; ++i) user.Follow(user.Submit());
         })) {
      end.get();
    }
    Await([&] { return daemon.CountProcesses() == 1; }, "an idle daemon has no worker");
    memory.push_back(daemon.ResidentMebibytes());
    descriptors.push_back(daemon.CountDescriptors());
  }
  fmt::print("{} runs, with a reading after every {}: {:.1f} MiB, and {} descriptors\n", scale.runs,
             scale.runs / kSteps, fmt::join(memory, " "), fmt::join(descriptors, " "));
  // The database keeps up to eight connections, of two descriptors each.
  Require(descriptors.back() <= descriptors.front() + 16, "descriptors stay flat");
  // Over a few runs, caches are still filling.
  if (scale.runs >= 1000) Require(memory.back() <= 1.1 * memory.front(), "memory stays flat");
}

// Gives how many of them were failed for seeing two kills with no progress in between.
int RequireStoredOnce(const Daemon& daemon, const std::vector<v1::Run>& acknowledged) {
  Connection admin = Admin(daemon);
  const v1::ListRunsResponse all = client::ListRuns(admin, {}, UINT32_MAX);
  std::multimap<std::string, std::int64_t> stored;
  for (const v1::Run& run : all.runs()) {
    if (run.owner().starts_with("killed")) stored.emplace(run.labels().at("mark"), run.id());
  }
  Require(stored.size() == acknowledged.size(), "as many runs are stored as were acknowledged");
  int given_up = 0;
  for (const v1::Run& run : acknowledged) {
    const std::string& mark = run.labels().at("mark");
    Require(stored.count(mark) == 1 && stored.find(mark)->second == run.id(),
            mark + " is stored once");
    v1::GetRunRequest request;
    *request.mutable_run() = client::RefTo(run);
    const v1::GetRunResponse whole = client::GetWholeRun(admin, request);
    const bool has_failed = whole.run().state() == v1::RUN_STATE_FAILED;
    given_up += has_failed ? 1 : 0;
    const int planned = run.posted() ? 1 : kGroups;
    Require(whole.results_size() ==
                (has_failed ? static_cast<int>(whole.run().progress().done()) : planned),
            mark + " has each result once");
  }
  return given_up;
}

void Kills(Daemon& daemon, const Scale& scale) {
  std::deque<User> users = Users(daemon, "killed", 8, /*patient=*/true);
  std::atomic<bool> over = false;
  auto ends = ForEach(users, [&](User& user) {
    std::vector<v1::Run> runs;
    while (!over) {
      const v1::Run submitted = runs.emplace_back(user.Submit());
      for (int i = 0; i < 5; ++i) runs.push_back(user.Post(1));
      user.Follow(submitted);
    }
    return runs;
  });
  std::mt19937 random(std::random_device{}());
  try {
    for (int kill = 0; kill < scale.kills; ++kill) {
      // Some fall into its start.
      std::this_thread::sleep_for(std::chrono::milliseconds(random() % 2500));
      Require(daemon.End(SIGKILL).signal == SIGKILL, "the daemon lived until it was killed");
      Require(daemon.Query("PRAGMA integrity_check") == "ok", "the database is sound");
      Await([&] { return daemon.CountProcesses() == 0; }, "no worker is left behind");
      daemon.Start();
    }
  } catch (const std::exception&) {
    // So that the users come to their ends.
    over = true;
    daemon.Start();
    throw;
  }
  over = true;
  std::vector<v1::Run> acknowledged;
  for (auto& end : ends) std::ranges::move(end.get(), std::back_inserter(acknowledged));
  const int given_up = RequireStoredOnce(daemon, acknowledged);
  const std::string log = daemon.Log();
  int resumed = 0;
  for (std::size_t at = 0; (at = log.find("taken up again", at)) != std::string::npos; ++at)
    ++resumed;
  fmt::print(
      "{} kills: {} runs acknowledged, and each stored once; {} times a run was taken up again; "
      "{} were failed after two kills with no progress; the database was sound and no worker left "
      "after each\n",
      scale.kills, acknowledged.size(), resumed, given_up);
}

// A second context on a GPU is refused, and the daemon logs what that leads to.
void Leases(const Daemon& daemon) {
  const auto overlapped = [&] { return daemon.Log().find("is taken out") != std::string::npos; };
  Require(!overlapped(), "no two leases overlapped");
  const Fd planted(::open(daemon.SoleFile(0).c_str(), O_RDONLY | O_CLOEXEC));
  ::flock(planted.get(), LOCK_EX);
  std::deque<User> users = Users(daemon, "planted", 1, /*patient=*/false);
  users[0].Follow(users[0].Submit());
  Require(overlapped(), "a planted overlap shows");
  fmt::print("{} GPUs: none had two contexts at once, and a planted second one was noticed\n",
             kGpus);
}

int Main(bool brief) {
  const Scale scale = brief ? Scale{12, 1, 4, 20} : Scale{100, 3, 200, 2000};
  Daemon daemon;
  daemon.Start();
  try {
    const auto logged = [&](const char* words) {
      return daemon.Log().find(words) != std::string::npos;
    };
    Await([&] { return logged("listening on") || logged("gpubenchd: "); }, "the daemon starts");
    if (logged("The sandbox does not work")) {
      fmt::print("{}", daemon.Log());
      return 77;
    }
    Crowd(daemon, scale);
    Soak(daemon, scale);
    Kills(daemon, scale);
    Leases(daemon);
    Require(daemon.End(SIGTERM).ok(), "SIGTERM stops the daemon cleanly");
    Require(!logged("Sanitizer") && !logged("runtime error"), "no sanitizer has a finding");
    return 0;
  } catch (const std::exception& error) {
    const std::string log = daemon.Log();
    fmt::print("{}\nFAILED: {}\n", log.substr(log.size() - std::min<std::size_t>(log.size(), 4000)),
               error.what());
    return 1;
  }
}

}  // namespace
}  // namespace gpubench::stress

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && std::string_view(argv[1]) != "--short")) {
    fmt::print(stderr, "Usage: stress [--short]\n");
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  ::unsetenv("GPUBENCH_PATIENCE");
  for (const char* job : {"GITHUB_ACTIONS", "GITLAB_CI"}) ::unsetenv(job);
  return gpubench::stress::Main(argc == 2);
}
