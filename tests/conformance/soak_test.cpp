// Settings, sizes, pictures and requests in mid-stream, all drawn together. docs/testing.md has the long form.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>

#include "cuda/runtime/thread_pool.h"
#include "tests/conformance/level_check.h"
#include "tests/conformance/random_case.h"
#include "tests/conformance/syntax_counts.h"
#include "tests/support/backend.h"
#include "tests/support/ffmpeg_decoder.h"
#include "tests/support/random.h"

namespace warpenc::test {
namespace {

constexpr int kQuickCases = 250;
constexpr int kCasesThatReachAll = 5000;

int from_environment(const char* name, int otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : otherwise;
}

// A buffer stays as it is, so that the checker knows it.
void change_rate(Random& random, const Options& options, Encoder& encoder) {
  if (encoder.info().lossless != 0) return;
  if (options.contains("qp")) encoder.reconfigure({{"qp", std::to_string(random.between(1, 31))}});
  if (options.contains("crf")) encoder.reconfigure({{"crf", std::to_string(random.between(1, 51))}});
  if (options.contains("bitrate") && !options.contains("vbv-maxrate") && !options.contains("pass")) {
    encoder.reconfigure({{"bitrate", std::to_string(random.between(5, 2 * std::stoi(options.at("bitrate"))))}});
  }
}

Stream encode_with_requests(const Clip& clip, const Options& options) {
  Random random(clip.seed);
  const bool eventful = random.one_in(5);
  std::vector<int8_t> offsets((clip.width + 15) / 16 * ((clip.height + 15) / 16));
  Recorder recorder(clip, options);
  for (int index = 0; index < clip.frames; ++index) {
    const Picture picture = clip.picture(index);
    warpenc_frame frame = picture.frame(index);
    if (eventful) {
      std::ranges::generate(offsets, [&] { return random.one_in(4) ? random.between(-51, 51) : 0; });
      if (random.one_in(3)) frame.qp_offsets = offsets.data();
      frame.force_keyframe = random.one_in(8);
      if (random.one_in(6)) change_rate(random, options, recorder.encoder());
    }
    recorder.send(frame);
  }
  return recorder.finish();
}

void check_case(const Clip& clip, Options options) {
  if (options.contains("bitrate") && clip.seed % 4 == 0) {
    const Stream first = encode_with_requests(clip, with(options, {{"pass", "1"}, {kPassText, ""}}));
    options = with(options, {{"pass", "2"}, {kPassText, first.pass_text}});
  }
  const Stream stream = encode_with_requests(clip, options);
  ASSERT_EQ(std::ssize(stream.packets), clip.frames);
  ASSERT_TRUE(decodes_exactly(stream));
  if (stream.info.lossless != 0) {
    ASSERT_TRUE(same_pictures(stream.reconstructions, clip.pictures()));
  }
  const bool has_filler = options.contains("filler") || (options.contains("nal-hrd") && options["nal-hrd"] == "cbr");
  ASSERT_TRUE(keeps_its_level(stream, 25, has_filler));
  if (options.at("device") == "cpu") return;
  ASSERT_TRUE(same_bytes(stream, encode_with_requests(clip, with(options, {{"device", "cpu"}}))));
}

// `change` makes a case of another kind. Returns how many there were.
int soak(const Options& backend, bool mpeg4, int quick_cases, void (*change)(Clip&, Options&)) {
  const int first = from_environment("WARPENC_SOAK_FIRST", 0);
  const int cases = from_environment("WARPENC_SOAK_CASES", quick_cases);
  std::atomic<int> next = 0;
  const auto work = [&] {
    for (int i = next++; i < cases && !testing::Test::HasFailure(); i = next++) {
      run_random_case(first + i, mpeg4, [&](Clip clip, Options options) {
        change(clip, options);
        SCOPED_TRACE(testing::PrintToString(options));
        check_case(clip, with(backend, options));
      });
    }
  };
  std::vector<std::jthread> workers(cases > quick_cases ? runtime::usable_cores() : 1);
  for (std::jthread& worker : workers) worker = std::jthread(work);
  workers.clear();
  return cases;
}

WARPENC_CODEC_SUITE(Soak);
WARPENC_BACKEND_SUITE(H264Soak, "cpu", "cuda");

TEST_P(H264Soak, TenBitsKeepEveryRule) { soak(on_backend(), false, kQuickCases / 2, make_deep); }

TEST_P(H264Soak, LosslessCasesComeBackExactly) { soak(on_backend(), false, kQuickCases / 3, make_lossless); }

TEST_P(Soak, RandomCasesKeepEveryRule) {
  if (soak(on_backend(), is_mpeg4(), kQuickCases, [](Clip&, Options&) {}) < kCasesThatReachAll) return;
  const SyntaxCounts counts = syntax_counts(is_mpeg4());
  std::cout << counts.table;
  EXPECT_EQ(counts.missing, std::vector<std::string>{});
}

}  // namespace
}  // namespace warpenc::test
