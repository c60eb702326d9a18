// What a context keeps from closed encoders is reused, stays bounded, can be freed, and never changes a stream.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <future>
#include <map>

#include "cuda/runtime/backend.h"
#include "cuda/runtime/shelf.h"
#include "cuda/runtime/slabs.h"
#include "tests/support/backend.h"

namespace warpenc::test {
namespace {

constexpr Clip kClip{Content::kObjects, 70, 38, 12};

// Clips this small pass their level's bitrate, which is no concern here.
Settings quiet_settings(const Clip& clip, const Options& options) {
  Settings settings = make_settings(clip, options);
  settings.set_log({});
  return settings;
}

std::vector<uint8_t> run_on(Encoder& encoder, const Clip& clip) {
  for (int index = 0; index < clip.frames; ++index) encoder.send(clip.picture(index).frame(index));
  encoder.flush();
  std::vector<uint8_t> bytes;
  while (const auto packet = encoder.receive()) bytes.insert(bytes.end(), packet->data, packet->data + packet->size);
  return bytes;
}

// What an encoder has taken by the end of the clip.
uint64_t bytes_of(Encoder encoder, const Clip& clip = kClip) {
  EXPECT_FALSE(run_on(encoder, clip).empty());
  return encoder.info().device_bytes + encoder.info().pinned_bytes;
}

std::vector<uint8_t> run(Encoder encoder, const Clip& clip) { return run_on(encoder, clip); }

WARPENC_BACKEND_SUITE(Contexts, "cpu", "cuda");

// With more frames, how much is in use at once depends on timing.
TEST_P(Contexts, LaterEncodersAllocateNothing) {
  constexpr Clip kStill{kClip.content, kClip.width, kClip.height, 1};
  Context context(2);
  const Settings settings = quiet_settings(kStill, on_backend());
  const uint64_t used = bytes_of(Encoder(context, settings), kStill);
  const uint64_t kept = context.trim();
  EXPECT_EQ(kept, used);
  EXPECT_EQ(context.trim(), 0);

  for (int i = 0; i < 3; ++i) EXPECT_EQ(bytes_of(Encoder(context, settings), kStill), used);
  EXPECT_EQ(context.trim(), kept);
}

TEST_P(Contexts, TrimmingLeavesWhatAnOpenEncoderUses) {
  Context context(2);
  const Settings settings = quiet_settings(kClip, on_backend());
  const std::vector<uint8_t> alone = run(Encoder(context, settings), kClip);
  Encoder encoder(context, settings);
  for (int index = 0; index < kClip.frames; ++index) {
    encoder.send(kClip.picture(index).frame(index));
    context.trim();
  }
  EXPECT_EQ(run_on(encoder, {kClip.content, kClip.width, kClip.height, 0}), alone);
}

TEST_P(Contexts, AShortClipTakesOnlyWhatItsFramesNeed) {
  const Context context(2);
  const auto taken = [&](int frames) {
    const Clip clip{Content::kSlowPan, 160, 96, frames};
    return bytes_of(Encoder(context, quiet_settings(clip, on_backend())), clip);
  };
  EXPECT_LT(3 * taken(2), taken(64));
}

TEST_P(Contexts, TheDefaultOneKeepsMemoryToo) {
  const uint64_t used = bytes_of(Encoder(quiet_settings(kClip, on_backend())));
  EXPECT_GE(Context::trim_default(), used);
  EXPECT_EQ(Context::trim_default(), 0);
}

TEST_P(Contexts, WhatAnAbandonedEncoderLeftChangesNothing) {
  const Context context(2);
  const Settings settings = quiet_settings(kClip, on_backend());
  const std::vector<uint8_t> fresh = run(Encoder(context, settings), kClip);
  {
    const Clip other{Content::kSlowPan, kClip.width, kClip.height, 80};
    Encoder abandoned(context, settings);
    for (int index = 0; index < other.frames; ++index) abandoned.send(other.picture(index).frame(index));
  }
  EXPECT_EQ(run(Encoder(context, settings), kClip), fresh);
}

TEST_P(Contexts, MemoryIsBoundedOverChangingSizesAndFailedOpens) {
  Context context(2);
  uint64_t largest = 0;
  for (int i = 0; i < (is_long_run() ? 1000 : 100); ++i) {
    const Clip clip{Content::kSlowPan, 16 + 2 * (i * 37 % 61), 16 + 2 * (i * 11 % 41), 3};
    EXPECT_THROW(Encoder(context, make_settings(clip, {{"device", "cuda:255"}})), Error);
    largest = std::max(largest, bytes_of(Encoder(context, quiet_settings(clip, on_backend())), clip));
  }
  // The shelves count a page for each block on top of its size, which shows at sizes this small.
  EXPECT_LT(context.trim(), 4 * largest);
}

TEST_P(Contexts, ThreadsOpenCloseAndTrimAtOnce) {
  Context context(2);
  const Settings settings = quiet_settings(kClip, on_backend());
  const std::vector<uint8_t> alone = run(Encoder(context, settings), kClip);
  const auto work = [&] {
    for (int i = 0; i < 4; ++i) {
      Encoder encoder(context, settings);
      if (i % 2 == 1) context.trim();
      EXPECT_EQ(run(std::move(encoder), kClip), alone);
    }
  };
  std::vector<std::future<void>> workers(4);
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
}

WARPENC_BACKEND_SUITE(GpuContexts, "cuda");

TEST_P(GpuContexts, AHostPlaneInAGpuFrameDoesNoHarm) {
  Recorder recorder(kClip, on_backend());
  std::vector<Picture> pictures;
  for (int index = 0; index < kClip.frames; ++index) {
    warpenc_frame frame = pictures.emplace_back(kClip.picture(index)).frame(index);
    frame.memory = WARPENC_MEMORY_CUDA;
    const warpenc_status status = warpenc_send_frame(recorder.encoder().get(), &frame);
    if (status == WARPENC_OK) continue;  // Some GPUs can read any host memory.
    ASSERT_EQ(status, WARPENC_ERROR_ARGUMENT);
    recorder.send(pictures.back().frame(index));
  }
  EXPECT_TRUE(same_bytes(recorder.finish(), encode(kClip, on_backend())));
}

TEST(CheckedDevice, PoisonsReusedMemory) {
  runtime::DeviceCache cache;
  const auto backend = runtime::open_cpu_backend(std::make_shared<runtime::ThreadPool>(1), true, cache);
  const auto take = [&] { return backend->take(runtime::Memory::kDevice, 100, UINT64_MAX); };
  runtime::Shelf::Loan loan = take();
  void* const first = std::memset(loan.get(), 0, 100);
  loan.reset();
  loan = take();
  const auto* second = static_cast<uint8_t*>(loan.get());
  EXPECT_EQ(second, first);
  EXPECT_EQ(std::count(second, second + 100, 0xA5), 100);
}

// A shelf over a pretended memory of `capacity` megabytes.
struct Shelves : testing::Test {
  static constexpr size_t kMegabyte = 1 << 20;

  void* make(size_t bytes) {
    if (held + bytes / kMegabyte > capacity) throw runtime::OutOfMemory("full");
    held += bytes / kMegabyte;
    return &blocks.emplace(made++, bytes / kMegabyte).first->second;
  }
  runtime::Shelf::Loan take(size_t megabytes) { return shelf.take(megabytes * kMegabyte); }

  size_t capacity = 1000;
  size_t held = 0;
  int made = 0;
  std::map<int, size_t> blocks;
  runtime::Shelf shelf{[this](size_t bytes) { return make(bytes); },
                       [this](void* block) { held -= *static_cast<size_t*>(block); }};
};

TEST_F(Shelves, TwoSizesTakeTurnsAndTheOldestMakesRoom) {
  for (const size_t size : {10, 9, 10, 9, 10}) take(size);
  EXPECT_EQ(made, 2);
  take(8);
  EXPECT_EQ(held, 10 + 8);
}

TEST_F(Shelves, HoldAtMostTwiceThePeak) {
  for (size_t i = 0; i < 1000; ++i) {
    const auto first = take(1 + i * 7 % 30);
    const auto second = take(1 + i * 13 % 20);
    ASSERT_LE(held, 2 * (30 + 20));
  }
}

TEST_F(Shelves, KeepNothingThatWouldPassTheCeiling) {
  take(10);
  const auto loan = shelf.take(9 * kMegabyte, 15 * kMegabyte);
  EXPECT_EQ(held, 9);
}

TEST(Slabs, SmallBlocksShareOneThatGoesWithTheLast) {
  int held = 0;
  runtime::Slabs slabs([&](size_t bytes) { return ++held, std::malloc(bytes); },
                       [&](void* slab) { --held, std::free(slab); });
  for (int round = 0; round < 2; ++round) {
    std::vector<void*> blocks(100);
    for (size_t i = 0; i < blocks.size(); ++i) blocks[i] = std::memset(slabs.allocate(1000), static_cast<int>(i), 1000);
    EXPECT_EQ(held, 1);
    slabs.free(std::memset(slabs.allocate(3 << 20), 255, 3 << 20));
    for (size_t i = 0; i < blocks.size(); ++i) {
      EXPECT_EQ(held, 1);
      EXPECT_EQ(std::count(static_cast<uint8_t*>(blocks[i]), static_cast<uint8_t*>(blocks[i]) + 1000, i), 1000);
      slabs.free(blocks[i]);
    }
    EXPECT_EQ(held, 0);
  }
}

TEST_F(Shelves, MakeRoomWhenMemoryRunsOut) {
  capacity = 12;
  take(10);
  const auto loan = take(9);
  EXPECT_EQ(held, 9);
  EXPECT_THROW(take(4), runtime::OutOfMemory);
  EXPECT_EQ(shelf.trim(), 0);
}

}  // namespace
}  // namespace warpenc::test
