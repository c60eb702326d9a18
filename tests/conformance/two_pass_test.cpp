// The second pass, and the file that leads to it.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <regex>
#include <string>

#include "tests/conformance/buffer_model.h"
#include "tests/support/ffmpeg_decoder.h"

namespace warpenc::test {
namespace {

using testing::IsSubstring;

class TwoPasses : public testing::Test {
 protected:
  ~TwoPasses() override { std::filesystem::remove(path_); }

  [[nodiscard]] Options pass(const char* number, const Options& more = {}) const {
    return with({{"fps", "30"}, {"preset", "veryfast"}, {"bitrate", "300"}, {"pass", number}, {"pass-file", path_}},
                more);
  }

  [[nodiscard]] std::string read() const {
    std::ifstream file(path_);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  void write(const std::string& text) const { std::ofstream(path_) << text; }

  // The message, or "accepted".
  [[nodiscard]] std::string refusal(const Clip& clip, const char* number = "2") const {
    try {
      encode(clip, pass(number));
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), WARPENC_ERROR_FILE);
      EXPECT_PRED_FORMAT2(IsSubstring, path_, error.what());
      return error.what();
    }
    return "accepted";
  }

  static constexpr Clip kShort{Content::kObjects, 64, 48, 12};

 private:
  std::string path_ = testing::TempDir() + "warpenc " + std::to_string(getpid()) + " é.pass";
};

TEST_F(TwoPasses, MeetTheBitrateWithinOnePercent) {
  std::vector<Picture> pictures = Clip{Content::kSlowPan, 160, 96, 150}.pictures();
  std::ranges::move(Clip{Content::kObjects, 160, 96, 150}.pictures(), std::back_inserter(pictures));
  encode_pictures(pictures, pass("1"));
  for (const int kilobits : {200, 300, 450}) {
    const Stream stream = encode_pictures(pictures, pass("2", {{"bitrate", std::to_string(kilobits)}}));
    EXPECT_NEAR(kilobits_of(stream.packets) / (10 * kilobits), 1, 0.01) << kilobits;
    EXPECT_TRUE(decodes_exactly(stream));
  }
  const Stream capped = encode_pictures(pictures, pass("2", {{"vbv-maxrate", "360"}, {"vbv-bufsize", "180"}}));
  EXPECT_TRUE(arrives_in_time(capped.packets, {360, 180}));
}

TEST_F(TwoPasses, Mpeg4MeetsTheBitrateAndKeepsToItsOwnFiles) {
  const Clip clip{Content::kObjects, 160, 96, 200};
  const Options mpeg4{{"codec", "mpeg4"}};
  encode(clip, pass("1", mpeg4));
  for (const int kilobits : {200, 450}) {
    const Stream stream = encode(clip, pass("2", with(mpeg4, {{"bitrate", std::to_string(kilobits)}})));
    EXPECT_NEAR(kilobits_of(stream.packets) / (kilobits * 200 / 30.0), 1, 0.015) << kilobits;
    EXPECT_TRUE(decodes_exactly(stream));
  }
  EXPECT_PRED_FORMAT2(IsSubstring, "belongs to the codec mpeg4", refusal(clip));
}

// Noise costs nothing at one QP and many times the whole budget a few steps lower.
TEST_F(TwoPasses, ABurstOfNoiseLeavesBitsForTheRest) {
  std::vector<Picture> pictures = Clip{Content::kSlowPan, 160, 96, 200}.pictures();
  for (int index = 60; index < 90; ++index) {
    const Picture noise = Clip{Content::kNoise, 160, 96, 0}.picture(index);
    std::vector<uint8_t>& samples = pictures[index].samples;
    std::ranges::transform(samples, noise.samples, samples.begin(), [](int a, int b) { return (3 * a + b) / 4; });
  }
  encode_pictures(pictures, pass("1", {{"bitrate", "60"}}));
  for (const int kilobits : {60, 120, 240}) {
    const Stream stream = encode_pictures(pictures, pass("2", {{"bitrate", std::to_string(kilobits)}, {"psnr", "on"}}));
    EXPECT_NEAR(kilobits_of(stream.packets) / (kilobits * 200 / 30.0), 1, 0.02) << kilobits;
    EXPECT_LT(stream.packets[150].squared_error[0], 160U * 96 * 65) << "below 30 dB at " << kilobits;
  }
}

TEST_F(TwoPasses, AFileOfAnotherInputIsRefused) {
  encode(kShort, pass("1"));
  EXPECT_EQ(refusal(kShort), "accepted");
  EXPECT_PRED_FORMAT2(IsSubstring, "64x48", refusal({Content::kObjects, 48, 48, 12}));
  EXPECT_PRED_FORMAT2(IsSubstring, "has 12 frames", refusal({Content::kObjects, 64, 48, 11}));
  EXPECT_PRED_FORMAT2(IsSubstring, "has 12 frames", refusal({Content::kObjects, 64, 48, 13}));
  EXPECT_PRED_FORMAT2(IsSubstring, "another input", refusal({Content::kObjects, 64, 48, 12, 1}));
}

TEST_F(TwoPasses, AFileThatIsMissingCutOffOrNewerIsRefused) {
  EXPECT_PRED_FORMAT2(IsSubstring, "cannot be read", refusal(kShort));
  encode(kShort, pass("1"));
  const std::string whole = read();
  for (size_t length = whole.size() - 2; length<whole.size(); length -= length> 60 ? 37 : 1) {
    write(whole.substr(0, length));
    EXPECT_PRED_FORMAT2(IsSubstring, "cut off", refusal(kShort)) << length;
  }
  write("warpenc-pass 2" + whole.substr(whole.find('\n')));
  EXPECT_PRED_FORMAT2(IsSubstring, "version 2", refusal(kShort));
}

TEST_F(TwoPasses, NothingIsLostToAFirstPass) {
  write("my notes");
  EXPECT_PRED_FORMAT2(IsSubstring, "not one of warpenc's", refusal(kShort, "1"));
  EXPECT_EQ(read(), "my notes");

  write("");
  encode(kShort, pass("1"));
  const std::string earlier = read();
  Recorder(kShort, pass("1")).send(kShort.picture(0).frame(0));
  EXPECT_EQ(read(), earlier);
}

// As it was stored by the first release that wrote one.
TEST_F(TwoPasses, AFileSavedByAnEditorOpens) {
  encode(kShort, pass("1"));
  const Stream expected = encode(kShort, pass("2"));
  write("\xEF\xBB\xBF" + std::regex_replace(read(), std::regex("\n"), "\r\n"));
  EXPECT_TRUE(same_bytes(encode(kShort, pass("2")), expected));
  write("\xFF\xFEw");
  EXPECT_PRED_FORMAT2(IsSubstring, "UTF-16", refusal(kShort));
}

TEST_F(TwoPasses, Version1Opens) {
  write(
      "warpenc-pass 1\n64 48 30 1\n"
      "I 33333 10288 7881 7505 2549 36405 31120 25836 20605 15843 11748 8467 5897 3959 2564 1621 1024 663 451 327 "
      "255 213 188 173 160 137 116 98 89\n"
      "P 33333 9147 11596 8219 4086 59726 51795 43864 35966 28354 21315 15416 10913 7810 5821 4609 3890 3498 3294 "
      "3184 3125 3096 3081 3073 3069 3066 3064 3063 3063\n"
      "end 2\n");
  EXPECT_EQ(refusal({Content::kObjects, 64, 48, 2}), "accepted");
}

}  // namespace
}  // namespace warpenc::test
