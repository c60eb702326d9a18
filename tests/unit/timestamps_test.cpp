#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "encoder/api/timeline.h"
#include "encoder/base/error.h"

namespace warpenc::api {
namespace {

using Times = std::vector<int64_t>;

Times decode_times(int depth, const Times& pts, const Times& coding_order) {
  Timeline timeline({25, 1}, {1, 250}, depth);
  for (const int64_t time : pts) timeline.add(time, 0, nullptr);
  Times result;
  for (const int64_t frame : coding_order) {
    const Stamps stamps = timeline.take(frame);
    EXPECT_EQ(stamps.pts, pts[frame]);
    result.push_back(stamps.dts);
  }
  EXPECT_EQ(timeline.outstanding(), 0U);
  return result;
}

TEST(Timeline, DtsIsPtsWithoutReordering) { EXPECT_EQ(decode_times(0, {-3, 7, 100}, {0, 1, 2}), (Times{-3, 7, 100})); }

TEST(Timeline, DtsTrailsTheInputByTheReorderDepth) {
  EXPECT_EQ(decode_times(3, {0, 10, 11, 12, 40, 50, 90, 91, 92}, {0, 8, 4, 2, 1, 3, 6, 5, 7}),
            (Times{-30, -20, -10, 0, 10, 11, 12, 40, 50}));
}

TEST(Timeline, AClipMayBeShorterThanTheDepth) { EXPECT_EQ(decode_times(3, {5, 6}, {0, 1}), (Times{-25, -15})); }

TEST(Timeline, DurationsAndTagsStayWithTheirFrames) {
  Timeline timeline({30000, 1001}, {1, 90000}, 1);
  int tag = 0;
  timeline.add(0, 0, nullptr);
  timeline.add(3003, 17, &tag);
  const Stamps second = timeline.take(1);
  EXPECT_EQ(second.duration, 17);
  EXPECT_EQ(second.tag, &tag);
  EXPECT_EQ(timeline.take(0).duration, 3003);
  EXPECT_THROW(timeline.take(0), EncoderError);
}

TEST(Timeline, AFrameLastsAtLeastOneTick) {
  Timeline timeline({60, 1}, {1, 1}, 0);
  timeline.add(0, 0, nullptr);
  EXPECT_EQ(timeline.take(0).duration, 1);
}

TEST(Timeline, RefusesTimesThatDoNotRiseOrCouldOverflow) {
  Timeline timeline({25, 1}, {1, 25}, 2);
  EXPECT_THROW(timeline.check(std::numeric_limits<int64_t>::min(), 0), EncoderError);
  EXPECT_THROW(timeline.check(std::numeric_limits<int64_t>::max(), 0), EncoderError);
  EXPECT_THROW(timeline.check(0, -1), EncoderError);
  EXPECT_THROW(timeline.check(0, std::numeric_limits<int64_t>::max()), EncoderError);
  EXPECT_NO_THROW(timeline.check(-10, 0));
  timeline.add(-10, 0, nullptr);
  EXPECT_THROW(timeline.check(-10, 0), EncoderError);
  EXPECT_NO_THROW(timeline.check(-9, 0));
}

}  // namespace
}  // namespace warpenc::api
