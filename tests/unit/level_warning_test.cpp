#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "encoder/api/audit.h"
#include "tests/support/h264_config.h"

namespace warpenc::api {
namespace {

// Level 3 allows 10,000 kb/s, which at 25 frames/s is 50,000 bytes for each.
struct LevelWarning : testing::Test {
  static Config level_3() {
    Config config = test::h264_config();
    config.width = 720;
    config.height = 576;
    config.profile = h264::kMain;
    config.level = 30;
    return config;
  }

  void add_frames(int count, size_t bytes) {
    for (int i = 0; i < count; ++i, ++packet.pts, ++packet.dts) {
      packet.size = bytes;
      packet.duration = 1;
      audit.add(packet);
      if (packet.pts % 100 == 0) audit.correct_keyframe({});
    }
  }

  std::vector<std::string> warnings;
  Audit audit{level_3(), [this](warpenc_log_level, const std::string& message) { warnings.push_back(message); }};
  warpenc_packet packet{};
};

TEST_F(LevelWarning, IgnoresALargeFirstFrame) {
  add_frames(1, 300'000);
  add_frames(500, 30'000);
  audit.finish();
  EXPECT_TRUE(warnings.empty());
}

TEST_F(LevelWarning, ComesAtTheEndOfAShortClip) {
  add_frames(50, 60'000);
  audit.finish();
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "limits of level 3.0 and needs level 3.1", warnings[0]);
}

TEST_F(LevelWarning, ComesForABurstThatTheMeanHides) {
  add_frames(500, 1000);
  add_frames(30, 100'000);
  audit.finish();
  EXPECT_EQ(warnings.size(), 1U);
}

TEST_F(LevelWarning, ComesOnceInALongStream) {
  add_frames(300, 100'000);
  EXPECT_EQ(warnings.size(), 1U);
  audit.finish();
  EXPECT_EQ(warnings.size(), 1U);
}

}  // namespace
}  // namespace warpenc::api
