#include "encoder/h264/group_planner.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <vector>

#include "encoder/base/error.h"
#include "encoder/h264/level.h"
#include "tests/support/h264_config.h"

namespace warpenc::h264 {
namespace {

using Frames = std::vector<int64_t>;

// A decoder's bookkeeping, from the standard. It acts only on what the headers carry; `frame` is just a label.
class DecoderModel {
 public:
  explicit DecoderModel(const SequenceLimits& limits) : limits_(limits), max_frame_num_(1 << limits.frame_num_bits) {}

  void decode(const PicturePlan& plan) {
    if (plan.idr) restart();
    ASSERT_EQ(plan.frame_num, next_frame_num_);
    const Reference current{plan.frame, plan.frame_num, order_count(plan)};
    ASSERT_EQ(current.poc, kPocPerFrame * (plan.frame - decoded_before_idr_));
    for (const Reference& held : references_) ASSERT_NE(held.frame_num, current.frame_num);
    for (int list = 0; list < 2; ++list) ASSERT_EQ(build_list(plan, current, list), plan.refs[list]);
    if (plan.marked_as_reference) mark(plan, current);
    ASSERT_LE(std::ssize(references_), limits_.buffer_frames);
    store_by_bumping(plan);
    store_by_the_clock(plan);
  }

  void flush() {
    while (!waiting_.empty()) bump();
  }

  [[nodiscard]] int64_t shown() const { return shown_; }

 private:
  struct Reference {
    int64_t frame;
    int frame_num;
    int poc;
  };

  void restart() {
    flush();
    references_.clear();
    next_frame_num_ = last_reference_poc_ = 0;
    decoded_before_idr_ = decoded_;
  }

  // Clause 8.2.1.
  [[nodiscard]] int order_count(const PicturePlan& plan) const {
    if (limits_.poc_lsb_bits == 0) return 2 * static_cast<int>(decoded_ - decoded_before_idr_);
    const int range = 1 << limits_.poc_lsb_bits;
    const int step = plan.poc % range - last_reference_poc_ % range;
    if (step <= -range / 2) return last_reference_poc_ + step + range;
    return last_reference_poc_ + step - (step > range / 2 ? range : 0);
  }

  [[nodiscard]] int pic_num(int frame_num) const {
    return frame_num - (frame_num > next_frame_num_ ? max_frame_num_ : 0);
  }

  // Clause 8.2.4.
  [[nodiscard]] Frames build_list(const PicturePlan& plan, const Reference& current, int list) const {
    std::vector<Reference> sorted = references_;
    std::ranges::sort(sorted, {}, [&](const Reference& held) {
      if (plan.type != SliceType::kB) return std::pair(false, -pic_num(held.frame_num));
      return std::pair((held.poc > current.poc) == (list == 0), std::abs(held.poc - current.poc));
    });
    Frames frames(plan.refs[list].size(), -1);
    for (size_t i = 0; i < std::min(frames.size(), sorted.size()); ++i) frames[i] = sorted[i].frame;
    int frame_num = current.frame_num;
    int index = 0;
    for (const int step : plan.list_modifications[list]) {
      frame_num = (frame_num + step + max_frame_num_) % max_frame_num_;
      const auto named = std::ranges::find(references_, frame_num, &Reference::frame_num);
      if (named == references_.end()) return {};
      frames.insert(frames.begin() + index++, named->frame);
      frames.erase(std::remove(frames.begin() + index, frames.end(), named->frame), frames.end());
      frames.resize(plan.refs[list].size());
    }
    return frames;
  }

  // Clause 8.2.5.
  void mark(const PicturePlan& plan, const Reference& current) {
    const std::set<int64_t> before = with_references({});
    for (const int distance : plan.release_distances) {
      const auto named = [&](const Reference& held) { return pic_num(held.frame_num) == current.frame_num - distance; };
      EXPECT_EQ(std::erase_if(references_, named), 1U);
    }
    if (plan.release_distances.empty() && std::ssize(references_) == limits_.buffer_frames) {
      references_.erase(references_.begin());
    }
    if (!plan.idr) {
      EXPECT_EQ(with_references({plan.released.begin(), plan.released.end()}), before);
    }
    references_.push_back(current);
    next_frame_num_ = (current.frame_num + 1) % max_frame_num_;
    last_reference_poc_ = current.poc;
  }

  [[nodiscard]] std::set<int64_t> with_references(std::set<int64_t> frames) const {
    for (const Reference& held : references_) frames.insert(held.frame);
    return frames;
  }

  void bump() {
    EXPECT_EQ(*waiting_.begin(), shown_++);
    waiting_.erase(waiting_.begin());
  }

  // Clause C.4.5.
  void store_by_bumping(const PicturePlan& plan) {
    waiting_.insert(plan.frame);
    while (std::ssize(with_references(waiting_)) > limits_.buffer_frames) {
      ASSERT_FALSE(plan.marked_as_reference && *waiting_.begin() == plan.frame) << "a reference has no room";
      bump();
    }
  }

  // Clause C.2, with one picture decoded and one shown on each tick.
  void store_by_the_clock(const PicturePlan& plan) {
    const int64_t due = decoded_++ - limits_.reorder_depth;
    ASSERT_LE(std::distance(scheduled_.upper_bound(plan.frame), scheduled_.end()), limits_.reorder_depth);
    scheduled_.insert(plan.frame);
    ASSERT_EQ(scheduled_.erase(due), due >= 0 ? 1U : 0U);
    ASSERT_LE(std::ssize(with_references(scheduled_)), limits_.buffer_frames);
  }

  SequenceLimits limits_;
  int max_frame_num_;
  std::vector<Reference> references_;
  std::set<int64_t> waiting_;    // Not yet bumped.
  std::set<int64_t> scheduled_;  // Not yet shown by the clock.
  int next_frame_num_ = 0;
  int last_reference_poc_ = 0;
  int64_t decoded_ = 0;
  int64_t decoded_before_idr_ = 0;
  int64_t shown_ = 0;
};

// Settings whose level holds exactly `buffer_frames` frames.
Config config_for(int bframes, int refs, int buffer_frames) {
  Config config = test::h264_config();
  config.width = 16 * 10;
  config.height = 16 * std::min(90 / buffer_frames, 39);  // Level 1.1 holds 900 macroblocks, up to 396 in a frame.
  config.fps = {1, 1};
  config.level = 11;
  config.bframes = bframes;
  config.refs = refs;
  fit_to_level(config, {});
  return config;
}

// The rules that picture_plan.h gives for the lists of a group that follows the anchor `start`.
void check_lists(const std::vector<PicturePlan>& group, int64_t start, const std::set<int64_t>& anchors, int refs) {
  std::map<int64_t, const PicturePlan*> decoded;
  std::set<int64_t> before = {start};
  for (const PicturePlan& plan : group) {
    ASSERT_TRUE(std::ranges::is_sorted(plan.refs[0], std::greater()) && std::ranges::is_sorted(plan.refs[1]));
    for (const Frames& list : plan.refs) {
      ASSERT_LE(std::ssize(list), refs);
      for (const int64_t frame : list) {
        if (anchors.contains(frame)) continue;
        ASSERT_TRUE(decoded.at(frame)->predicted_from && decoded.at(frame)->depth < plan.depth);
      }
    }
    if (plan.type == SliceType::kB) {
      const auto after = before.upper_bound(plan.frame);
      ASSERT_EQ(plan.refs[0].at(0), *std::prev(after));
      ASSERT_EQ(plan.refs[1].at(0), *after);
      ASSERT_EQ(plan.frame, (*std::prev(after) + *after) / 2);
    } else if (plan.type == SliceType::kP) {
      ASSERT_EQ(plan.refs[0].at(0), start);
    }
    decoded[plan.frame] = &plan;
    before.insert(plan.frame);
  }
}

// Half the groups are as long as they may be, which strains the counters most.
void check_random_stream(const Config& config, int64_t frames, bool with_idrs) {
  std::mt19937 random(config.bframes * 64 + config.refs);
  GroupPlanner planner(config);
  DecoderModel decoder(sequence_limits(config));
  std::set<int64_t> anchors;
  int64_t planned = 0;
  while (planned < frames && !testing::Test::HasFailure()) {
    if (planned == 0 || (with_idrs && random() % 30 == 0)) {
      decoder.decode(planner.plan_idr());
      anchors = {planned++};
      continue;
    }
    const int length = 1 + (random() % 2 == 0 ? config.bframes : static_cast<int>(random() % (config.bframes + 1)));
    const auto group = planner.plan_group(length, random() % 16 == 0 ? SliceType::kI : SliceType::kP);
    anchors.insert(planned - 1 + length);
    check_lists(group, planned - 1, anchors, config.refs);
    for (const PicturePlan& plan : group) decoder.decode(plan);
    planned += length;
  }
  decoder.flush();
  EXPECT_EQ(decoder.shown(), planned);
}

TEST(GroupPlanner, KeepsToTheDeclaredLimitsForAnyLengths) {
  for (int buffer_frames = 2; buffer_frames <= 8; ++buffer_frames) {
    for (int bframes = 0; bframes <= 15; ++bframes) {
      for (int refs = 1; refs <= kMaxRefs; ++refs) {
        SCOPED_TRACE(testing::Message() << bframes << " B-frames, " << refs << " refs, buffer " << buffer_frames);
        const Config config = config_for(bframes, refs, buffer_frames);
        ASSERT_EQ(max_buffer_frames(config), buffer_frames);
        ASSERT_LE(sequence_limits(config).buffer_frames, buffer_frames);
        check_random_stream(config, 1000, true);
        if (HasFailure()) return;
      }
    }
  }
}

TEST(GroupPlanner, WrapsItsCountersLongAfterAnIdr) {
  check_random_stream(config_for(7, 2, 4), 70'000, false);
  check_random_stream(config_for(0, 1, 4), 70'000, false);
}

TEST(GroupPlanner, FitsGroupsOfEightInFourFrames) {
  GroupPlanner planner(config_for(7, 1, 4));
  planner.plan_idr();
  const std::vector<PicturePlan> group = planner.plan_group(8);
  Frames order;
  Frames marked;
  for (const PicturePlan& plan : group) {
    order.push_back(plan.frame);
    if (plan.marked_as_reference) marked.push_back(plan.frame);
    EXPECT_TRUE(plan.list_modifications[0].empty() && plan.list_modifications[1].empty()) << plan.frame;
  }
  EXPECT_EQ(order, (Frames{8, 4, 2, 1, 3, 6, 5, 7}));
  EXPECT_EQ(marked, (Frames{8, 4, 2, 3, 6}));
  EXPECT_FALSE(group[4].predicted_from);
  EXPECT_EQ(group[4].released, (Frames{2, 0}));
}

TEST(GroupPlanner, GivesSpareRoomToOlderAnchors) {
  for (const auto& [buffer_frames, expected] : {std::pair{4, Frames{32, 24}}, {7, Frames{32, 24, 16, 8}}}) {
    GroupPlanner planner(config_for(7, 4, buffer_frames));
    planner.plan_idr();
    for (int i = 0; i < 4; ++i) planner.plan_group(8);
    EXPECT_EQ(planner.plan_group(8)[0].refs[0], expected);
  }
}

TEST(GroupPlanner, NeedsNoCommandsWithoutBFrames) {
  GroupPlanner planner(config_for(0, 3, 4));
  planner.plan_idr();
  for (int frame = 1; frame < 40; ++frame) {
    const PicturePlan plan = planner.plan_group(1)[0];
    EXPECT_EQ(std::ssize(plan.refs[0]), std::min(frame, 3));
    EXPECT_TRUE(plan.list_modifications[0].empty() && plan.release_distances.empty());
  }
}

TEST(GroupPlanner, TellsAdjacentIdrsApart) {
  GroupPlanner planner(config_for(7, 1, 4));
  const int ids[] = {planner.plan_idr().idr_pic_id, planner.plan_idr().idr_pic_id, planner.plan_idr().idr_pic_id};
  EXPECT_NE(ids[0], ids[1]);
  EXPECT_NE(ids[1], ids[2]);
  EXPECT_NE(ids[2], ids[0]) << "another stream may follow any IDR but the first";
}

TEST(GroupPlanner, RefusesGroupsThatTheHeadersDoNotAllow) {
  GroupPlanner planner(config_for(3, 1, 4));
  EXPECT_THROW(planner.plan_group(1), EncoderError);
  planner.plan_idr();
  EXPECT_THROW(planner.plan_group(0), EncoderError);
  EXPECT_THROW(planner.plan_group(5), EncoderError);
  EXPECT_THROW(planner.plan_group(2, SliceType::kB), EncoderError);
}

}  // namespace
}  // namespace warpenc::h264
