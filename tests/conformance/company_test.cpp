// Streams share an engine, its launches and its memory, and each gives the bytes that it gives alone.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <set>

#include "tests/support/backend.h"
#include "tests/support/event_loop.h"

namespace warpenc::test {
namespace {

// Of different sizes, codecs, presets and kinds of rate control, with pairs that are alike.
std::vector<Order> mixed_orders(const std::string& device) {
  const Options kinds[] = {
      {},
      {{"preset", "veryfast"}, {"keyint", "2"}},
      {{"preset", "slow"}, {"bframes", "3"}, {"slices", "2"}},
      {{"tune", "zerolatency"}, {"bitrate", "60"}, {"vbv-bufsize", "12"}},
      {{"bitrate", "40"}, {"vbv-bufsize", "20"}, {"rc-lookahead", "4"}, {"bframes", "2"}},
      {{"codec", "mpeg4"}, {"bframes", "2"}},
  };
  std::vector<Order> orders;
  for (uint32_t i = 0; i < 2 * std::size(kinds); ++i) {
    const Clip clip{i % 3 == 0 ? Content::kCuts : Content::kObjects, 32 + 18 * static_cast<int>(i % 4),
                    64 - 14 * static_cast<int>(i % 3), 20, i};
    orders.push_back({clip, with(kinds[i / 2], {{"device", device}, {"recon", "off"}})});
  }
  return orders;
}

std::vector<Bytes> one_by_one(const std::vector<Order>& orders) {
  const Context context(2);
  std::vector<Bytes> results(orders.size());
  std::ranges::transform(orders, results.begin(), [&](const Order& order) { return encode_in(context, order); });
  return results;
}

std::vector<Bytes> in_threads(const Context& context, const std::vector<Order>& orders) {
  std::vector<std::future<Bytes>> threads(orders.size());
  std::ranges::transform(orders, threads.begin(), [&](const Order& order) {
    return std::async(std::launch::async, encode_in, std::cref(context), order);
  });
  std::vector<Bytes> results(orders.size());
  std::ranges::transform(threads, results.begin(), &std::future<Bytes>::get);
  return results;
}

int64_t thread_count() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

WARPENC_BACKEND_SUITE(Company, "cpu", "check", "cuda");

TEST_P(Company, ChangesNoByteInManyThreadsOrInOne) {
  const std::vector<Bytes> alone = one_by_one(mixed_orders("cpu"));
  const Context context(2);
  EXPECT_EQ(in_threads(context, mixed_orders(device())), alone);
  EXPECT_EQ(serve_in_one_thread(context, mixed_orders(device())), alone);
}

TEST_P(Company, AStreamThatStallsOrClosesEarlyHarmsNoOther) {
  const Context context(1);
  const Order order{{Content::kObjects, 64, 48, 24}, on_backend({{"bframes", "3"}, {"rc-lookahead", "2"}})};
  const Bytes alone = encode_in(context, order);
  const auto begin = [&] {
    Encoder encoder(context, make_settings(order.clip, order.options).set_log({}));
    for (int index = 0; index < 15; ++index) encoder.send(order.clip.picture(index).frame(index));
    return encoder;
  };
  const Encoder stalled = begin();
  std::future<Bytes> beside = std::async(std::launch::async, encode_in, std::cref(context), order);
  for (int i = 0; i < 3; ++i) begin();
  EXPECT_EQ(beside.get(), alone);
}

TEST_P(Company, MoreStreamsStartNoMoreThreads) {
  const Context context(2);
  const Clip clip{Content::kFlat, 32, 32, 1};
  std::vector<Encoder> encoders;
  const auto open = [&] {
    encoders.emplace_back(context, make_settings(clip, on_backend())).send(clip.picture(0).frame(0));
  };
  open();
  const int64_t with_one = thread_count();
  for (int i = 0; i < 30; ++i) open();
  EXPECT_LE(thread_count(), with_one);
}

WARPENC_BACKEND_SUITE(Budgets, "cpu", "cuda");

constexpr Clip kPan{Content::kSlowPan, 96, 64, 40};
constexpr uint64_t kMegabyte = 1'000'000;

Options quick(const Options& options) { return with(options, {{"preset", "veryfast"}, {"recon", "off"}}); }

// What the error says that such a stream needs at least, rounded up to megabytes.
uint64_t need_of(const Clip& clip, const Options& options) {
  Context context(1);
  context.set_memory_budget(1);
  try {
    const Encoder encoder(context, make_settings(clip, options));
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), WARPENC_ERROR_MEMORY);
    const std::string text = error.what();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "memory budget of 1 MB is smaller", text);
    return std::stoull(text.substr(text.find("need ") + 5)) * kMegabyte;
  }
  ADD_FAILURE() << "a budget of one byte was enough";
  return 0;
}

TEST_P(Budgets, AStreamKeepsToTheLeastThatItAskedForAndToMoreWithTheSameBytes) {
  const Clip clip{Content::kCuts, 256, 160, 70};
  const std::vector<Picture> pictures = clip.pictures();
  for (const Options& kind : {Options{}, Options{{"keyint", "2"}}, Options{{"bitrate", "300"}},
                              Options{{"codec", "mpeg4"}}, Options{{"tune", "zerolatency"}}}) {
    const Options options = with(quick(on_backend()), kind);
    std::set<Bytes> streams;
    for (const uint64_t budget : {need_of(clip, options), need_of(clip, options) * 3 / 2}) {
      Context context(2);
      context.set_memory_budget(budget);
      Encoder encoder(context, make_settings(clip, options).set_log({}));
      for (int index = 0; index < clip.frames; ++index) encoder.send(pictures[index].frame(index));
      encoder.flush();
      Bytes bytes;
      drain(encoder, bytes);
      streams.insert(bytes);
      EXPECT_LE(encoder.info().device_bytes, budget) << testing::PrintToString(kind);
    }
    EXPECT_EQ(streams.size(), 1);
  }
}

TEST_P(Budgets, StreamsWaitTheirTurnWithinIt) {
  const std::vector<Order> orders(16, {kPan, quick(on_backend())});
  const std::vector<Bytes> alone(orders.size(), one_by_one({orders[0]})[0]);
  const uint64_t budget = need_of(kPan, orders[0].options);
  Context context(2);
  context.set_memory_budget(budget);
  // On a GPU, trimming counts pinned memory too.
  const uint64_t most = device() == "cpu" ? budget : 2 * budget;
  EXPECT_EQ(in_threads(context, orders), alone);
  EXPECT_LE(context.trim(), most);
  EXPECT_EQ(serve_in_one_thread(context, orders), alone);
  EXPECT_LE(context.trim(), most);
}

TEST_P(Budgets, ALiveStreamThatDoesNotFitIsRefusedAtOnce) {
  const Clip clip{Content::kFlat, 640, 480, 1};
  const Options options = quick(on_backend({{"tune", "zerolatency"}}));
  Context context(1);
  context.set_memory_budget(need_of(clip, options));
  Encoder first(context, make_settings(clip, options));
  const Encoder second(context, make_settings(clip, options));
  const Picture picture = clip.picture(0);
  const warpenc_frame frame = picture.frame(0);
  first.send(frame);
  EXPECT_EQ(warpenc_send_frame(second.get(), &frame), WARPENC_ERROR_MEMORY);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "a live one cannot wait", warpenc_last_error());
}

// Each of these may need a good part of the default, and none can end before the others have begun.
TEST_P(Budgets, TheDefaultGrowsForStreamsThatOneThreadFeedsInTurn) {
  const Clip clip{Content::kFlat, 3840, 2160, 1};
  const Picture picture = clip.picture(0);
  const Context context(1);
  ASSERT_GT(5 * need_of(clip, on_backend()), 2 * 3200 * kMegabyte);
  std::vector<Encoder> encoders;
  for (int i = 0; i < 5; ++i) {
    EXPECT_TRUE(encoders.emplace_back(context, make_settings(clip, on_backend())).send(picture.frame(0)));
  }
}

}  // namespace
}  // namespace warpenc::test
