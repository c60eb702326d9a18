// Streams open and close at random on one engine, while allocations and launches fail.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "tests/faults/allocations.h"
#include "tests/faults/faulty_device.h"
#include "tests/support/backend.h"
#include "tests/support/event_loop.h"
#include "tests/support/random.h"

namespace warpenc::test {
namespace {

constexpr int kThreads = 6;
constexpr int kRounds = 4;
constexpr uint64_t kBudget = 12'000'000;

struct Known {
  Order order;
  std::vector<Picture> pictures;
  Bytes bytes;
};

struct Counts {
  std::atomic<int> frames = 0;
  std::atomic<int> whole = 0;
  std::atomic<int> failed = 0;
};

std::vector<Known> known_streams(const std::string& device) {
  const Options kinds[] = {{{"bframes", "3"}, {"rc-lookahead", "4"}},
                           {{"keyint", "2"}},
                           {{"tune", "zerolatency"}, {"bitrate", "30"}, {"vbv-bufsize", "6"}},
                           {{"bframes", "1"}, {"rc-lookahead", "0"}, {"bitrate", "20"}},
                           {{"codec", "mpeg4"}, {"bframes", "2"}, {"rc-lookahead", "2"}}};
  const Context context(1);
  std::vector<Known> streams;
  for (uint32_t i = 0; i < 2 * std::size(kinds); ++i) {
    const Clip clip{Content::kObjects, 16 + 16 * static_cast<int>(i % 3), 32, 10 + 3 * static_cast<int>(i), i};
    const Order order{clip, with(kinds[i / 2], {{"device", device}, {"preset", "veryfast"}, {"recon", "off"}})};
    streams.push_back({order, clip.pictures(), encode_in(context, order)});
  }
  return streams;
}

// Whatever comes out before it ends, closes or fails must be what it gives alone.
void run_one(const Context& context, const Known& known, Random& random, Counts& counts) {
  const int frames = known.order.clip.frames;
  const int last = random.one_in(4) ? random.between(0, frames - 1) : frames;
  Bytes bytes;
  try {
    Encoder encoder(context, make_settings(known.order.clip, known.order.options).set_log({}));
    for (int index = 0; index <= last; ++index, ++counts.frames) {
      if (index < last) encoder.send(known.pictures[index].frame(index));
      if (index == frames) encoder.flush();
      drain(encoder, bytes);
    }
    counts.whole += last == frames;
    EXPECT_TRUE(last < frames || bytes.size() == known.bytes.size());
  } catch (const Error& error) {
    const std::string_view text = error.what();
    EXPECT_TRUE(text.starts_with("injected") || text.ends_with("cannot wait for: raise it")) << text;
    counts.failed += text.starts_with("injected");
  }
  EXPECT_TRUE(bytes.size() <= known.bytes.size() && std::equal(bytes.begin(), bytes.end(), known.bytes.begin()));
}

WARPENC_BACKEND_SUITE(Churn, "cpu", "check", "cuda");

TEST_P(Churn, KeepsMemoryFlatAndEveryStreamsBytes) {
  // An hour's worth at 30 frames a second, where that is quick or wanted.
  const int frames = is_long_run() || device() == "cuda" ? 108'000 : 2'000;
  const std::vector<Known> streams = known_streams(device());
  Context context(2);
  context.set_memory_budget(kBudget);
  // It keeps the engine open, so that whatever the engine leaked would add up.
  const Encoder lasting(context, make_settings(streams[0].order.clip, streams[0].order.options));
  Counts counts;
  std::vector<int64_t> blocks;
  blocks.reserve(kRounds);
  for (int round = 1; round <= kRounds; ++round) {
    const auto goes_on = [&] { return counts.frames < frames * round / kRounds; };
    {
      std::vector<std::jthread> threads(kThreads);
      for (int i = 0; i < kThreads; ++i) {
        threads[i] = std::jthread([&, random = Random(kThreads * round + i)]() mutable {
          while (goes_on()) run_one(context, streams[random.between(0, std::ssize(streams) - 1)], random, counts);
        });
      }
      for (Random random(round); goes_on();) {
        const Injection injection(random.pick({Fault::kOneAllocation, Fault::kLaunch}), random.between(0, 1500));
        while (goes_on() && !Injection::has_struck()) std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
    }
    EXPECT_LE(context.trim(), 2 * kBudget);  // With pinned memory.
    blocks.push_back(live_allocations());
  }
  EXPECT_GT(counts.whole, 10);
  EXPECT_GT(counts.failed, 3);
  // A queue may have one node more or less, and a track its buffers from its first wave.
  EXPECT_LE(blocks.back(), blocks.front() + 16);
}

}  // namespace
}  // namespace warpenc::test
