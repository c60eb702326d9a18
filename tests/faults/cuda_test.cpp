// Faults of the real CUDA runtime. Those that ruin a process get one of their own.
#ifdef WARPENC_HAS_CUDA
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <filesystem>

#include "tests/faults/trial.h"
#include "tests/support/backend.h"
#include "tests/support/gpu_memory.cuh"

namespace warpenc::test {
namespace {

constexpr Clip kClip{Content::kObjects, 320, 240, 20};

std::string beside_this_program(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

// Prints the error, and exits with its status made positive.
[[noreturn]] void exit_with_error_of(const auto& call) {
  try {
    call();
  } catch (const Error& error) {
    std::fputs(error.what(), stderr);
    std::exit(-error.status());
  }
  std::exit(0);
}

TEST(Driver, OneThatIsTooOldIsNamedOrPassedOver) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const char* stub : {"old_driver.so", "older_driver.so"}) {
    const auto encode_on = [&](const char* device) {
      dlopen(beside_this_program(stub).c_str(), RTLD_NOW);  // It takes the real one's name.
      exit_with_error_of([&] {
        std::fputs(encode({Content::kFlat, 16, 16, 1}, {{"device", device}}).warnings.at(0).c_str(), stderr);
      });
    };
    EXPECT_EXIT(encode_on("cuda"), testing::ExitedWithCode(-WARPENC_ERROR_DEVICE), "driver.* (too old|insufficient)");
    EXPECT_EXIT(encode_on("auto"), testing::ExitedWithCode(0), "driver.*encoding on the CPU");
  }
}

WARPENC_BACKEND_SUITE(Cuda, "cuda", "cuda_mpeg4");

TEST_P(Cuda, GpuAndPinnedMemoryRunOutAtEveryCall) {
  const Options options = on_backend({{"bframes", "3"}, {"rc-lookahead", "4"}});
  EXPECT_GT(fail_in_turn(Fault::kNoCudaMemory, kClip, options, WARPENC_ERROR_MEMORY, "out of memory"), 5);
}

TEST_P(Cuda, AGpuPlaneInAHostFrameIsRefused) {
  const Picture picture = kClip.picture(0);
  const DeviceBuffer plane = allocate(picture.samples.size());
  warpenc_frame frame = picture.frame(0);
  frame.planes[1] = plane.get();
  Recorder recorder(kClip, on_backend());
  EXPECT_EQ(warpenc_send_frame(recorder.encoder().get(), &frame), WARPENC_ERROR_ARGUMENT);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "plane 1 is in GPU memory", warpenc_last_error());
}

// A frame whose rows run far past its buffer ends the context, as a fault in any kernel of the caller's would.
TEST_P(Cuda, AContextThatDiesInMidStreamGivesAnError) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto encode_with_a_wild_frame = [] {
    const DeviceBuffer plane = allocate(kClip.picture(0).samples.size());
    Recorder recorder(kClip, on_backend());
    for (int index = 0; index < kClip.frames; ++index) {
      const Picture picture = kClip.picture(index);
      warpenc_frame frame = picture.frame(index);
      if (index == kClip.frames / 2) {
        frame.memory = WARPENC_MEMORY_CUDA;
        frame.planes[0] = frame.planes[1] = frame.planes[2] = plane.get();
        frame.pitches[0] = -(1 << 22);
      }
      recorder.send(frame);
    }
    recorder.finish();
  };
  EXPECT_EXIT(exit_with_error_of(encode_with_a_wild_frame), testing::ExitedWithCode(-WARPENC_ERROR_DEVICE), "illegal");
}

TEST_P(Cuda, AnotherProcessOnTheCardOnlySlowsIt) {
  const Stream alone = encode(kClip, on_backend());
  const std::unique_ptr<FILE, int (*)(FILE*)> rival(
      popen(("exec '" + beside_this_program("warpenc_gpu_hog") + "'").c_str(), "r"), pclose);
  ASSERT_NE(std::fgetc(rival.get()), EOF);
  EXPECT_TRUE(same_bytes(encode(kClip, on_backend()), alone));
}

}  // namespace
}  // namespace warpenc::test
#endif
