// The picture buffer is planned for a decoder that shows frame f as it decodes picture f + reorder_depth (clause C.2).
// That is stricter than bumping (clause C.4), and makes the count simple: reorder_depth frames always wait to be shown,
// and the rest of the buffer is spare for references that have been shown already. Of those, at most one is ever
// indispensable, the one just before the earliest frame still to be decoded. So one spare frame carries any hierarchy,
// provided that the others are released in time. Only a reference picture can release any, so a B-frame that nothing
// predicts from is marked as one where the buffer would otherwise overflow.
#include "encoder/h264/group_planner.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <tuple>

#include "encoder/base/error.h"
#include "encoder/base/text.h"
#include "encoder/h264/level.h"

namespace warpenc::h264 {
namespace {

constexpr int64_t kAnchorReach = std::numeric_limits<int64_t>::max();

int floor_log2(int value) { return static_cast<int>(std::bit_width(static_cast<unsigned>(value))) - 1; }

// Neither frame_num nor pic_order_cnt_lsb may have fewer than 4 bits.
int counter_bits(int values) { return std::max(4, floor_log2(values - 1) + 1); }

// The fewest steps that turn `list`, the default, into `wanted`. Both hold picture numbers (clause 8.2.4.3.1).
std::vector<int> modifications(std::vector<int64_t> list, const std::vector<int64_t>& wanted, int64_t current) {
  std::vector<int> steps;
  list.resize(wanted.size());
  for (int index = 0; list != wanted; ++index) {
    const int64_t number = wanted[index];
    steps.push_back(static_cast<int>(number - current));
    current = number;
    std::erase(list, number);
    list.insert(list.begin() + index, number);
    list.resize(wanted.size());
  }
  return steps;
}

}  // namespace

int reorder_depth(const Config& config) { return floor_log2(config.bframes + 1); }

SequenceLimits sequence_limits(const Config& config) {
  const int length = config.bframes + 1;
  SequenceLimits limits;
  limits.reorder_depth = reorder_depth(config);
  limits.buffer_frames = std::min(limits.reorder_depth + config.refs, max_buffer_frames(config));
  // An anchor is held through its own group and `refs` more at most.
  // A recovery point counts a wave of intra refresh in the same bits.
  limits.frame_num_bits = counter_bits(std::max((config.refs + 1) * length, config.wave_frames()));
  if (config.bframes > 0) {
    // The longest step is to an anchor from the last reference of the group before, which lies up to three frames short
    // of that group's end. A step may span half the counter's range (clause 8.2.1.1).
    const int longest_step = length + std::min(config.bframes, 3);
    limits.poc_lsb_bits = counter_bits(2 * kPocPerFrame * longest_step);
  }
  return limits;
}

GroupPlanner::GroupPlanner(const Config& config)
    : limits_(sequence_limits(config)), max_length_(config.bframes + 1), max_refs_(config.refs) {
  if (spare_frames() < 1) {
    throw EncoderError(WARPENC_ERROR_INTERNAL,
                       formatted("{} B-frames do not fit a buffer of {}", config.bframes, limits_.buffer_frames));
  }
}

PicturePlan GroupPlanner::plan_idr() {
  std::vector<int64_t> released;
  released.reserve(references_.size());
  for (const Picture& reference : references_) released.push_back(reference.frame);
  references_.clear();
  idr_frame_ = anchor_frame_ = planned_;
  next_number_ = 0;

  PicturePlan plan = plan_picture({.frame = idr_frame_, .reach = kAnchorReach}, SliceType::kI, {});
  plan.idr = plan.keyframe = true;
  plan.released = std::move(released);
  plan.idr_pic_id = next_idr_pic_id_;
  next_idr_pic_id_ = next_idr_pic_id_ == 1 ? 2 : 1;  // Only the first is 0, so that streams can be joined.
  return plan;
}

std::vector<PicturePlan> GroupPlanner::plan_group(int length, SliceType anchor_type) {
  if (planned_ == 0) throw EncoderError(WARPENC_ERROR_INTERNAL, "a stream must start with an IDR");
  if (anchor_type == SliceType::kB) throw EncoderError(WARPENC_ERROR_INTERNAL, "an anchor must be P or I");
  if (length < 1 || length > max_length_) {
    throw EncoderError(WARPENC_ERROR_INTERNAL, formatted("group length {} is not 1 to {}", length, max_length_));
  }
  anchor_frame_ += length;
  std::vector<Picture> order = {{.frame = anchor_frame_, .reach = kAnchorReach}};
  split(anchor_frame_ - length, anchor_frame_, 1, order);

  std::vector<PicturePlan> plans;
  plans.reserve(order.size());
  for (size_t i = 0; i < order.size(); ++i) {
    plans.push_back(plan_picture(order[i], i == 0 ? anchor_type : SliceType::kB, std::span(order).subspan(i + 1)));
  }
  return plans;
}

// Appends the frames between `first` and `last`, depth first.
void GroupPlanner::split(int64_t first, int64_t last, int depth,  // NOLINT(misc-no-recursion): five deep at most
                         std::vector<Picture>& order) {
  if (last - first < 2) return;
  const int64_t middle = (first + last) / 2;
  order.push_back({.frame = middle, .reach = last - first > 2 ? last : 0, .depth = depth});
  split(first, middle, depth + 1, order);
  split(middle, last, depth + 1, order);
}

PicturePlan GroupPlanner::plan_picture(Picture picture, SliceType type, std::span<const Picture> upcoming) {
  picture.number = next_number_;
  PicturePlan plan;
  plan.frame = picture.frame;
  plan.type = type;
  plan.depth = picture.depth;
  plan.frame_num = static_cast<int>(picture.number % (1 << limits_.frame_num_bits));
  plan.poc = static_cast<int>(kPocPerFrame * (picture.frame - idr_frame_));
  if (type != SliceType::kI) choose_list(plan, 0);
  if (type == SliceType::kB) choose_list(plan, 1);

  const auto shown = std::ranges::count_if(references_, [&](const Picture& held) { return is_shown(held); });
  plan.predicted_from = picture.reach != 0;
  plan.marked_as_reference = plan.predicted_from || shown > spare_frames();
  if (plan.marked_as_reference) mark(plan, picture, upcoming);
  ++planned_;
  return plan;
}

// Clauses 8.2.4.2.1 and 8.2.4.2.3, less the frames on a B-frame's other side, which come last and are never used.
std::vector<GroupPlanner::Picture> GroupPlanner::default_list(const PicturePlan& plan, int list) const {
  std::vector<Picture> pictures(references_.rbegin(), references_.rend());
  if (plan.type == SliceType::kB) {
    std::erase_if(pictures, [&](const Picture& held) { return (held.frame > plan.frame) != (list == 1); });
    std::ranges::sort(pictures, {}, [&](const Picture& held) { return std::abs(held.frame - plan.frame); });
  }
  return pictures;
}

void GroupPlanner::choose_list(PicturePlan& plan, int list) const {
  std::vector<int64_t> by_default;
  std::vector<int64_t> wanted;
  for (const Picture& reference : default_list(plan, list)) {
    by_default.push_back(reference.number);
    if (plan.frame < reference.reach && std::ssize(wanted) < max_refs_) {
      wanted.push_back(reference.number);
      plan.refs[list].push_back(reference.frame);
    }
  }
  plan.list_modifications[list] = modifications(by_default, wanted, next_number_);
}

void GroupPlanner::mark(PicturePlan& plan, const Picture& picture, std::span<const Picture> upcoming) {
  const bool full = std::ssize(references_) == limits_.buffer_frames;
  references_.push_back(picture);
  const std::vector<Picture> releases = choose_releases(upcoming);
  // The sliding window releases the oldest reference of a full set at no cost in bits (clause 8.2.5.3).
  const bool slides = full && releases.size() == 1 && releases[0].frame == references_[0].frame;
  for (const Picture& release : releases) {
    plan.released.push_back(release.frame);
    if (!slides) plan.release_distances.push_back(static_cast<int>(picture.number - release.number));
    std::erase_if(references_, [&](const Picture& held) { return held.frame == release.frame; });
  }
  ++next_number_;
}

// Gives the spare frames to the references that are needed most. The current picture cannot release itself.
std::vector<GroupPlanner::Picture> GroupPlanner::choose_releases(std::span<const Picture> upcoming) const {
  std::vector<Picture> earlier(references_.begin(), references_.end() - 1);
  std::ranges::sort(earlier, {},
                    [&](const Picture& held) { return std::tuple(need_for(held, upcoming), -held.frame); });
  int spare = spare_frames() - (is_shown(references_.back()) ? 1 : 0);
  std::vector<Picture> releases;
  for (const Picture& reference : earlier) {
    if (need_for(reference, upcoming) == Need::kNone || (is_shown(reference) && spare == 0)) {
      releases.push_back(reference);
    } else if (is_shown(reference)) {
      --spare;
    }
  }
  return releases;
}

// List 0 alone decides: whatever an upcoming frame has in list 1 also heads list 0 of a frame after it.
GroupPlanner::Need GroupPlanner::need_for(const Picture& reference, std::span<const Picture> upcoming) const {
  const auto place_in_list = [&](int64_t user) -> int64_t {
    const auto serves = [&](const Picture& other) { return other.frame < user && user < other.reach; };
    const auto nearer = [&](const Picture& other) { return serves(other) && other.frame > reference.frame; };
    if (!serves(reference)) return max_refs_;
    return std::ranges::count_if(references_, nearer) + std::ranges::count_if(upcoming, nearer);
  };
  const int64_t for_anchor = place_in_list(anchor_frame_ + 1);
  int64_t best = for_anchor;
  for (const Picture& user : upcoming) best = std::min(best, place_in_list(user.frame));
  if (best == 0) return Need::kRequired;
  if (for_anchor < max_refs_) return Need::kForAnchor;
  return best < max_refs_ ? Need::kForBFrame : Need::kNone;
}

// By the time that the picture being planned is stored.
bool GroupPlanner::is_shown(const Picture& picture) const { return picture.frame + limits_.reorder_depth <= planned_; }

int GroupPlanner::spare_frames() const { return limits_.buffer_frames - limits_.reorder_depth; }

}  // namespace warpenc::h264
