#include "server/pool/dispatcher.h"

#include <array>
#include <atomic>
#include <latch>
#include <thread>

#include "server/pool/replies.h"
#include "tests/support.h"

namespace gpubench::pool {
namespace {

using testing::ElementsAre;

// With no UUID, they have no lock against other daemons.
std::vector<v1::Device> Devices(const std::vector<std::string>& ids) {
  std::vector<v1::Device> devices(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) devices[i].set_id(ids[i]);
  return devices;
}

// Queues one request for each user, in order, while `device` is drained, and gives the order in
// which they then get it.
std::vector<std::string> Turns(Dispatcher& dispatcher, std::size_t device,
                               const std::vector<std::string>& ids,
                               const std::vector<std::string>& users) {
  dispatcher.SetDrained(device, "");
  std::vector<std::string> served;
  std::vector<std::atomic<bool>> queued(users.size());
  std::vector<std::jthread> threads;
  for (std::size_t i = 0; i < users.size(); ++i) {
    threads.emplace_back([&, i] {
      const std::size_t taken =
          dispatcher.Take({.run_id = static_cast<std::int64_t>(100 + i),
                           .user = users[i],
                           .device_ids = ids,
                           .on_wait = [&](auto, auto&) { queued[i] = true; }});
      served.push_back(users[i]);
      dispatcher.Give(taken, /*kept=*/false);
    });
    while (!queued[i]) std::this_thread::yield();
  }
  dispatcher.SetDrained(device, std::nullopt);
  threads.clear();
  return served;
}

TEST(Dispatcher, UsersTakeTurnsHoweverManyRunsEachHas) {
  Dispatcher dispatcher(Devices({"a"}), {});
  EXPECT_THAT(Turns(dispatcher, 0, {"a"}, {"ada", "ada", "ada", "bo", "bo", "cy"}),
              ElementsAre("ada", "bo", "cy", "ada", "bo", "ada"));
}

TEST(Dispatcher, WhoeverHasFewerDevicesGoesFirst) {
  Dispatcher dispatcher(Devices({"a", "b"}), {});
  ASSERT_EQ(dispatcher.Take({.run_id = 1, .user = "ada", .device_ids = {"a"}}), 0);
  EXPECT_THAT(Turns(dispatcher, 1, {"a", "b"}, {"ada", "bo", "bo"}),
              ElementsAre("bo", "bo", "ada"));
}

TEST(Dispatcher, NoTwoLeasesOfOneDeviceOverlap) {
  const std::vector<std::string> ids = {"0", "1", "2", "3", "4", "5", "6", "7"};
  Dispatcher dispatcher(Devices(ids), {});
  std::array<std::atomic<int>, 8> holders{};
  std::array<std::atomic<int>, 8> uses{};
  std::latch start(24);
  const auto use = [&](std::size_t device, bool keep) {
    EXPECT_EQ(++holders[device], 1);
    ++uses[device];
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    --holders[device];
    dispatcher.Give(device, keep);
  };
  std::vector<std::jthread> threads;
  for (int run = 1; run <= 24; ++run) {
    threads.emplace_back([&, run] {
      start.arrive_and_wait();
      for (int i = 0; i < 100; ++i) {
        use(dispatcher.Take({run, std::to_string(run % 5), ids}), i % 2 == 0);
        for (const std::size_t kept : dispatcher.TakeKept(run)) use(kept, false);
      }
    });
  }
  threads.clear();
  for (const std::atomic<int>& count : uses) EXPECT_GT(count, 0);
}

TEST(Replies, MustHaveTheFormThatWasAskedFor) {
  const auto answers = [](const std::string& reply, const std::string& request) {
    return Answers(Parse<wire::Reply>(reply), Parse<wire::Request>(request));
  };
  const std::string sample = "sample { turns { samples: 2 } }";
  EXPECT_TRUE(answers("sample { turns { seconds: [1, 2] } }", sample));
  for (const char* reply :
       {"sample {}", "sample { turns {} }", "sample { turns { seconds: [1, nan] } }",
        "sample { turns { seconds: [1, -1] } }", "check {}", ""})
    EXPECT_FALSE(answers(reply, sample)) << reply;
  EXPECT_FALSE(answers("load {}", "load { programs {} }"));
  EXPECT_FALSE(answers("check { buffers { wrong {} } }", "check {}"));
}

}  // namespace
}  // namespace gpubench::pool
