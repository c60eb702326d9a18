#include "tests/faults/trial.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <span>
#include <thread>

#include "tests/faults/allocations.h"

namespace warpenc::test {
namespace {

struct Outcome {
  warpenc_status status = WARPENC_OK;
  bool repeats = true;
  size_t sound_packets = 0;
  bool bad_packet = false;
};

// Allocates nothing itself, since that may be what fails.
Outcome attempt(const Settings& settings, const std::vector<Picture>& pictures, const Stream& sound) {
  Outcome outcome;
  warpenc_status& status = outcome.status;
  warpenc_encoder* encoder = nullptr;
  status = warpenc_open(nullptr, settings.get(), &encoder);
  auto packet = sized<warpenc_packet>();
  const auto drain = [&] {
    while (status >= 0 && (status = warpenc_receive_packet(encoder, &packet)) == WARPENC_OK) {
      outcome.bad_packet |=
          !std::ranges::equal(std::span(packet.data, packet.size), sound.packets.at(outcome.sound_packets++).bytes);
    }
  };
  for (size_t i = 0; i < pictures.size() && status >= 0; ++i) {
    const warpenc_frame frame = pictures[i].frame(static_cast<int64_t>(i));
    status = warpenc_send_frame(encoder, &frame);
    drain();
  }
  if (status >= 0) status = warpenc_flush(encoder);
  drain();
  if (encoder != nullptr && status < 0) {
    outcome.repeats = warpenc_flush(encoder) == status && warpenc_receive_packet(encoder, &packet) == status;
  }
  warpenc_close(encoder);
  return outcome;
}

int64_t entries_of(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

// A thread that has been joined may be listed for a moment longer.
bool threads_come_down_to(int64_t count) {
  for (int i = 0; i < 1000 && entries_of("/proc/self/task") > count; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return entries_of("/proc/self/task") <= count;
}

}  // namespace

int fail_in_turn(Fault fault, const Clip& clip, const Options& options, warpenc_status status, const char* words,
                 int step) {
  const std::vector<Picture> pictures = clip.pictures();
  const Stream sound = encode(clip, options);
  Settings settings = make_settings(clip, options);
  settings.set_log({});
  attempt(settings, pictures, sound);  // What is made once for the process is no leak.
  Context::trim_default();
  const int64_t threads = entries_of("/proc/self/task");
  const int64_t descriptors = entries_of("/proc/self/fd");
  const int64_t blocks = live_allocations();

  int strikes = 0;
  // A caller of a live stream may do its entropy coding, whose buffers stay until the thread ends.
  std::thread([&] {
    for (bool struck = true; struck && !testing::Test::HasFailure(); strikes += struck) {
      Outcome outcome;
      {
        const Injection injection(fault, int64_t{step} * strikes);
        outcome = attempt(settings, pictures, sound);
        struck = Injection::has_struck();
      }
      if (fault == Fault::kNoCudaMemory || fault == Fault::kNoHostMemory) Context::trim_default();
      // A fault after the last packet has nothing left to spoil.
      const bool whole = outcome.status == WARPENC_END && outcome.sound_packets == pictures.size();
      EXPECT_TRUE(whole || (struck && outcome.status == status &&
                            std::string_view(warpenc_last_error()).find(words) != std::string_view::npos))
          << "after " << step * strikes << " calls: status " << outcome.status << ", " << warpenc_last_error();
      EXPECT_TRUE(outcome.repeats && !outcome.bad_packet) << "after " << step * strikes << " calls";
    }
  }).join();
  Context::trim_default();
  EXPECT_EQ(live_allocations() - blocks, 0);
  EXPECT_TRUE(threads_come_down_to(threads));
  EXPECT_EQ(entries_of("/proc/self/fd"), descriptors);
  return strikes;
}

}  // namespace warpenc::test
