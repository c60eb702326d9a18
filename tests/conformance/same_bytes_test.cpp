// The output depends on the pictures and the settings, and on nothing else.
#include <gtest/gtest.h>

#include <algorithm>
#include <stop_token>
#include <thread>
#include <vector>

#include "tests/conformance/random_case.h"
#include "tests/support/backend.h"
#include "tests/support/cpu_targets.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

WARPENC_BACKEND_SUITE(OtherBackend, "check", "cuda", "check_mpeg4", "cuda_mpeg4");

TEST_P(OtherBackend, GivesTheBytesOfTheCpu) {
  for_random_cases(200'000, device() == "check" ? 50 : 200, is_mpeg4(), [](const Clip& clip, const Options& options) {
    EXPECT_TRUE(same_bytes(encode(clip, on_backend(options)), encode(clip, options)));
  });
}

// Small pictures leave a wavefront little room to race.
TEST_P(OtherBackend, GivesTheBytesOfTheCpuOnALargePicture) {
  const bool cheap = device() == "check" && !is_long_run();
  const Clip clip{Content::kObjects, cheap ? 480 : 1920, cheap ? 270 : 1080, 10};
  EXPECT_TRUE(same_bytes(encode(clip, on_backend()), encode(clip, with(on_backend(), {{"device", "cpu"}}))));
}

TEST(CpuTargets, GiveTheSameBytes) {
  if (runtime::cpu_target() == runtime::CpuTarget::kBaseline) GTEST_SKIP() << "only the baseline runs here";
  for (const bool mpeg4 : {false, true})
    for_random_cases(250'000, 15, mpeg4, [](const Clip& clip, const Options& options) {
      std::vector<Stream> streams;
      for_each_cpu_target([&] { streams.push_back(encode(clip, options)); });
      EXPECT_TRUE(same_bytes(streams.back(), streams.front()));
    });
}

WARPENC_CODEC_SUITE(SameBytes);

TEST_P(SameBytes, WithoutReconstructionOrWithMeasurements) {
  for_random_cases(300'000, 25, is_mpeg4(), [](const Clip& clip, const Options& options) {
    const Stream plain = encode(clip, on_backend(with(options, {{"recon", "off"}})));
    EXPECT_TRUE(plain.reconstructions.empty());
    EXPECT_TRUE(same_bytes(encode(clip, on_backend(with(options, {{"psnr", "on"}, {"timing", "on"}}))), plain));
  });
}

TEST_P(SameBytes, OnAnyNumberOfThreads) {
  for_random_cases(400'000, 20, is_mpeg4(), [](const Clip& clip, const Options& options) {
    const Stream serial = encode(clip, on_backend(with(options, {{"threads", "1"}})));
    for (const char* threads : {"2", "7"}) {
      EXPECT_TRUE(same_bytes(encode(clip, on_backend(with(options, {{"threads", threads}}))), serial)) << threads;
    }
  });
}

TEST_P(SameBytes, WhenPacketsAreOnlyTakenAtTheEnd) {
  const Clip clip{Content::kCuts, 64, 48, 150};
  Recorder recorder(clip, on_backend());
  for (int index = 0; index < clip.frames; ++index) recorder.encoder().send(clip.picture(index).frame(index));
  EXPECT_TRUE(same_bytes(recorder.finish(), encode(clip, on_backend())));
}

TEST_P(SameBytes, FromEncodersThatRunSideBySide) {
  const Clip clip{Content::kObjects, 96, 64, 20};
  const Options options = on_backend();
  std::vector<Stream> streams(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(streams.size());
    for (Stream& stream : streams) threads.emplace_back([&, out = &stream] { *out = encode(clip, options); });
  }
  const Stream alone = encode(clip, options);
  for (const Stream& stream : streams) EXPECT_TRUE(same_bytes(stream, alone));
}

TEST_P(SameBytes, AfterAnotherClip) {
  const Clip a{Content::kObjects, 128, 80, 20};
  const Stream first = encode(a, on_backend());
  EXPECT_TRUE(decodes_exactly(first));
  EXPECT_TRUE(decodes_exactly(encode({Content::kNoise, 128, 80, 10}, on_backend())));
  EXPECT_TRUE(same_bytes(encode(a, on_backend()), first));
}

TEST_P(SameBytes, OnABusyMachine) {
  const Clip clip{Content::kCuts, 96, 64, 40, 3};
  const Options options = on_backend({{"bitrate", "60"}, {"vbv-bufsize", "40"}, {"threads", "4"}});
  const Stream quiet = encode(clip, options);
  EXPECT_TRUE(decodes_exactly(quiet));

  std::vector<std::jthread> load(std::clamp(std::thread::hardware_concurrency(), 1U, 4U));
  for (std::jthread& thread : load) {
    thread = std::jthread([](const std::stop_token& stop) {
      while (!stop.stop_requested()) continue;
    });
  }
  for (int run = 0; run < 10; ++run) EXPECT_TRUE(same_bytes(encode(clip, options), quiet)) << "run " << run;
}

}  // namespace
}  // namespace warpenc::test
