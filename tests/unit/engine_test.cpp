// What the engine puts into one launch, and in which order it serves its clients.
#include "cuda/runtime/engine.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <future>
#include <latch>
#include <string>
#include <thread>
#include <vector>

namespace warpenc::runtime {
namespace {

// Each launch adds its kernel's letter and then its jobs, which are a character each.
std::string launches;

template <char kLetter>
void note(ThreadPool& /*threads*/, const void* jobs, int count) {
  launches += kLetter + std::string(static_cast<const char*>(jobs), count) + ' ';
}

constexpr EntryPoints kKernels[] = {{"A", 1, note<'A'>, nullptr, nullptr},
                                    {"B", 1, note<'B'>, nullptr, nullptr},
                                    {"C", 1, note<'C'>, nullptr, nullptr}};

// The engine is kept busy until run(), so that it finds all the work at once.
struct Engines : testing::Test {
  Engines() {
    launches.clear();
    std::promise<void> reached;
    auto work = std::make_unique<Work>(batch, Kind::kLookahead);
    work->then([&] {
      reached.set_value();
      go.wait(false);
    });
    engine->submit(std::move(work));
    reached.get_future().wait();
  }

  void submit(Client& client, Kind kind, char job, const std::string& kernels, const std::function<void()>& end = {}) {
    auto work = std::make_unique<Work>(client, kind);
    for (const char kernel : kernels) work->run(kKernels[kernel - 'A'], &job, 1);
    const auto done = std::make_shared<std::promise<void>>();
    ends.push_back(done->get_future());
    work->then([done, end] { end ? end() : void(); });
    engine->submit(std::move(work));
  }

  std::string run() {
    go = true;
    go.notify_one();
    for (const std::future<void>& end : ends) end.wait();
    for (Client* client : {&batch, &other, &live}) client->close();
    return launches;
  }

  DeviceCache cache;
  std::shared_ptr<Engine> engine = Engine::on_cpu(std::make_shared<ThreadPool>(1), false, cache);
  std::atomic<bool> go = false;
  Client batch{{.macroblocks = 100}, [] {}};
  Client other{{.macroblocks = 4000}, [] {}};
  Client live{{.macroblocks = 100, .live = true}, [] {}};
  std::vector<std::future<void>> ends;
};

TEST_F(Engines, ClientsOfAnySizeShareLaunches) {
  submit(batch, Kind::kPredicted, '1', "ABC");
  submit(other, Kind::kPredicted, '2', "ABC");
  EXPECT_EQ(run(), "A12 B12 C12 ");
}

TEST_F(Engines, AKernelWaitsForThoseThatWillReachIt) {
  submit(batch, Kind::kPredicted, '1', "BCC");
  submit(other, Kind::kPredicted, '2', "AB");
  EXPECT_EQ(run(), "A2 B12 C1 C1 ");
}

TEST_F(Engines, KernelsInOppositeOrdersAllRun) {
  submit(batch, Kind::kPredicted, '1', "AB");
  submit(other, Kind::kPredicted, '2', "BA");
  EXPECT_EQ(run(), "A1 B12 A2 ");
}

TEST_F(Engines, LiveWorkGoesFirst) {
  const auto start = std::chrono::steady_clock::now();
  submit(batch, Kind::kPredicted, '1', "A");
  submit(live, Kind::kPredicted, '2', "A");
  const bool was_held_up = std::chrono::steady_clock::now() - start > std::chrono::milliseconds(500);
  const std::string order = run();
  if (was_held_up) GTEST_SKIP() << "this thread lost its core between the two, so the first fell due";
  EXPECT_EQ(order, "A2 A1 ");
}

TEST_F(Engines, WorkThatHasWaitedLongGoesBeforeLiveWork) {
  submit(batch, Kind::kBipredicted, '1', "A");
  std::this_thread::sleep_for(std::chrono::milliseconds(520));
  submit(live, Kind::kPredicted, '2', "A");
  EXPECT_EQ(run(), "A1 A2 ");
}

TEST_F(Engines, ACallbackThatThrowsFailsItsOwnClientOnly) {
  bool told = false;
  submit(other, Kind::kPredicted, '1', "A", [] { throw DeviceError("spoilt"); });
  submit(batch, Kind::kPredicted, '2', "A", [&] { told = true; });
  EXPECT_EQ(run(), "A12 ");
  EXPECT_TRUE(told);
}

TEST(ThreadPool, ItsLoadIsTheShareOfThreadsThatHadWork) {
  std::latch started(1);
  std::latch ending(1);
  ThreadPool threads(4);
  const auto comes_to = [&](double load) {
    for (int look = 0; look < 400; ++look) {
      std::this_thread::sleep_for(std::chrono::milliseconds(25));
      if (std::abs(threads.load() - load) < 0.01) return true;
    }
    return false;
  };
  EXPECT_TRUE(comes_to(0));
  threads.post([&] {
    started.count_down();
    ending.wait();
  });
  started.wait();
  EXPECT_TRUE(comes_to(0.25));
  ending.count_down();
  EXPECT_TRUE(comes_to(0));
}

}  // namespace
}  // namespace warpenc::runtime
