// Decoding order, reference lists and reference marking for groups of hierarchical B-frames.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "encoder/config/config.h"
#include "encoder/h264/picture_plan.h"

namespace warpenc::h264 {

// The most frames that are decoded before a frame and shown after it. A frame's place in decoding order never passes
// its place in display order by more, so this is also the delay from DTS to PTS.
int reorder_depth(const Config& config);

// What the SPS declares, and the planner keeps to for any sequence of group lengths.
struct SequenceLimits {
  int reorder_depth = 0;
  int buffer_frames = 0;  // max_dec_frame_buffering, and max_num_ref_frames too.
  int frame_num_bits = 0;
  int poc_lsb_bits = 0;  // 0 without B-frames, where the order count follows from frame_num.
};

// `config` has been through fit_to_level.
SequenceLimits sequence_limits(const Config& config);

// Each call consumes the next frames in display order. The first call is plan_idr.
class GroupPlanner {
 public:
  // `config` has been through fit_to_level.
  explicit GroupPlanner(const Config& config);

  PicturePlan plan_idr();

  // Plans `length` - 1 B-frames and the P or I anchor after them, and returns them in decoding order.
  // `length` is 1 to `config.bframes` + 1.
  std::vector<PicturePlan> plan_group(int length, SliceType anchor_type = SliceType::kP);

 private:
  struct Picture {
    int64_t frame = 0;
    int64_t reach = 0;  // Only frames before this one may predict from it; 0 where none may.
    int depth = 0;
    int64_t number = 0;  // frame_num without its wrapping.
  };
  enum class Need { kRequired, kForAnchor, kForBFrame, kNone };

  static void split(int64_t first, int64_t last, int depth, std::vector<Picture>& order);
  PicturePlan plan_picture(Picture picture, SliceType type, std::span<const Picture> upcoming);
  void choose_list(PicturePlan& plan, int list) const;
  void mark(PicturePlan& plan, const Picture& picture, std::span<const Picture> upcoming);
  [[nodiscard]] std::vector<Picture> default_list(const PicturePlan& plan, int list) const;
  [[nodiscard]] std::vector<Picture> choose_releases(std::span<const Picture> upcoming) const;
  [[nodiscard]] Need need_for(const Picture& reference, std::span<const Picture> upcoming) const;
  [[nodiscard]] bool is_shown(const Picture& picture) const;
  [[nodiscard]] int spare_frames() const;

  SequenceLimits limits_;
  int max_length_;
  int max_refs_;
  std::vector<Picture> references_;  // As the decoder holds them, in decoding order.
  int64_t planned_ = 0;              // Pictures so far, which is the next one's place in decoding order.
  int64_t idr_frame_ = 0;
  int64_t anchor_frame_ = 0;
  int64_t next_number_ = 0;
  int next_idr_pic_id_ = 0;
};

}  // namespace warpenc::h264
