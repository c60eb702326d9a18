#include "encoder/lookahead/frame_types.h"

#include <algorithm>
#include <cstdlib>

#include "encoder/config/codec.h"

namespace warpenc {
namespace {

// A change of scene that ends within this many frames is a flash.
constexpr int kFlashFrames = 2;
constexpr int kNoticeableFade = 8;  // Half a level from frame to frame.
constexpr int64_t kDarkVariance = 12 * 12 << 16;

int frames_past_span(const Config& config) { return config.scenecut > 0 && !config.zero_latency ? kFlashFrames : 0; }

// Without weights, a fade is still no cut, and still stops the temporal filter.
bool looks_for_fades(const Config& config) {
  return config.codec->flat_groups ? config.temporal_filter : config.weighted_p;
}

}  // namespace

FrameTypes::FrameTypes(const Config& config, Analyser& analyser) : config_(config), analyser_(analyser) {}

int FrameTypes::capacity(const Config& config) {
  return kFlashFrames + 1 + config.bframes + 1 + frames_past_span(config);
}

int FrameTypes::hindsight() { return kFlashFrames; }

int FrameTypes::missing(bool ended) const {
  return std::max((ended ? 1 : config_.bframes + 1 + frames_past_span(config_)) - waiting(), 0);
}

bool FrameTypes::wants_costs() const {
  return config_.scenecut > 0 || looks_for_fades(config_) || (config_.adaptive_groups && config_.bframes > 0);
}

void FrameTypes::begin() {
  visible_ = std::min(waiting(), config_.bframes + 1 + frames_past_span(config_));
  const int end = anchor_ + 1 + visible_;
  analyser_.prepare(std::vector(frames_.begin() + prepared_, frames_.begin() + end));
  prepared_ = end;
  int length = 0;
  while (length < std::min(visible_, config_.bframes + 1) && !needs_idr(at(length + 1))) ++length;
  analyse(length);
}

bool FrameTypes::needs_idr(const SourceFrame& frame) const {
  const bool due = !config_.intra_refresh && frame.index - last_idr_ >= config_.keyint;
  return frame.index == 0 || frame.request.keyframe || due;
}

// Each frame of a wave takes up the last column of the one before, which deblocking has touched with stale samples.
void FrameTypes::schedule_refresh(Group& group) const {
  const int64_t age = group.anchor().index - last_idr_;
  const auto step = static_cast<int>(age % config_.keyint);
  if (age < config_.keyint || step >= config_.wave_frames()) return;
  const auto end_after = [&](int steps) { return divide_up(steps * config_.mb_width(), config_.wave_frames()); };
  group.refreshed = {std::max(end_after(step) - 1, 0), end_after(step + 1)};
  group.starts_wave = step == 0;
}

void FrameTypes::ask_b(const Split& split, bool kept) {
  b_costs_[{split.past, split.middle, split.future}] =
      analyser_.bi_cost(at(split.middle), at(split.past), at(split.future), split.future_weight, kept);
}

// Asks for every B-frame of the hierarchy, and for each span in it as if it ended in a P-frame. A later half needs no
// search of its own: predicting its first frame from its last costs about the same. Flat groups differ in every
// B-frame, so each span is asked for whole, and end() asks again for those that it chooses.
void FrameTypes::analyse(int length) {
  length_ = length;
  p_costs_.clear();
  b_costs_.clear();
  intra_costs_.clear();
  brightnesses_.clear();
  fades_.clear();
  if (length == 0) return;
  for (int place = 1; place <= visible_; ++place) at(place).field_references.clear();
  const auto ask_p = [&](int place, int reference) {
    if (wants_costs()) p_costs_[std::minmax(place, reference)] = {analyser_.cost(at(place), &at(reference)), place};
    if (looks_for_fades(config_) && std::abs(place - reference) == 1) {
      brightnesses_[std::max(place, reference)] = analyser_.brightness(at(place), at(reference));
    }
  };
  analyser_.search(at(length), at(0));
  ask_p(length, 0);
  for (const Split& split : splits_between(0, length, false)) {
    if (!config_.codec->flat_groups) {
      ask_b(split, true);
    } else if (config_.adaptive_groups) {
      for (const Split& each : splits_between(split.past, split.future, true)) ask_b(each, false);
    }
    ask_p(split.middle, split.past);
    ask_p(split.middle, split.future);
  }
  for (int place = 1; place <= length && wants_costs(); ++place) intra_costs_[place] = analyser_.cost(at(place));
  analyser_.launch();
}

Task<> FrameTypes::collect() {
  if (length_ == 0 || !wants_costs()) co_return;
  costs_ = co_await analyser_.wait();
  moments_.erase(moments_.begin(), moments_.lower_bound(at(0).index - 1));
  for (const auto& [place, first] : brightnesses_) {
    BrightnessSums sums{};
    std::copy_n(costs_.begin() + first, BrightnessSums::kCount, sums.of);
    // Only the fade's presence and size are used, and they are the same backwards.
    const int predicted = p_costs_.at({place - 1, place}).second;
    moments_[at(predicted).index] = moments_of(sums, BrightnessSums::kY);
    moments_[at(2 * place - 1 - predicted).index] = moments_of(sums, BrightnessSums::kR);
    std::optional<Fade> fade = fit_fade(sums);
    if (continues_fade(place)) fade = Fade{{}, change_between(moments_at(place - 1), moments_at(place)), true};
    if (fade) fades_[place] = *fade;
    at(place).fades = fade && fade->change >= kNoticeableFade;
  }
}

// In a smooth picture, the search finds a place that is as bright as before, and so hides the fade from fit_fade.
bool FrameTypes::continues_fade(int place) const {
  const auto earlier = moments_.find(at(place).index - 2);
  return at(place - 1).fades && earlier != moments_.end() &&
         changes_steadily(earlier->second, moments_at(place - 1), moments_at(place));
}

// How much weights would change the brightness over a span, as a Fade counts it.
int FrameTypes::fading(int past, int future) const {
  if (!config_.weighted_p) return 0;
  int change = 0;
  for (const auto& [place, fade] : fades_) change += place > past && place <= future ? fade.change : 0;
  return change;
}

// Through a fade, a plain search would find neither the motion nor how much the anchor leans on the one before.
void FrameTypes::search_anchor(int past, int place) {
  if (fading(past, place) == 0) return analyser_.search(at(place), at(past));
  const Gain gain = gain_between(moments_at(past), moments_at(place));
  analyser_.search_through_fade(at(place), at(past), gain.scale, 64 * gain.offset);
}

int64_t FrameTypes::p_cost(int past, int place) const {
  const auto [number, predicted] = p_costs_.at({past, place});
  return in_terms_of(place, costs_[number], costs_[intra_costs_.at(predicted)]);
}

// The same share of this frame's intra cost.
int64_t FrameTypes::in_terms_of(int place, int64_t cost, int64_t intra_cost) const {
  return cost * costs_[intra_costs_.at(place)] / intra_cost;
}

// Whether prediction saves too little. As in x264, the bar drops with the distance from the last keyframe.
bool FrameTypes::differs(int64_t inter_cost, int place) const {
  const int64_t distance = at(place).index - last_idr_;
  const int64_t shortest = config_.min_keyint;
  const int64_t longest = std::min(config_.keyint, 1000);
  int64_t share = 64 + 192 * std::min(distance - shortest, longest) / std::max<int64_t>(longest - shortest, 1);
  if (distance <= shortest) share = std::max<int64_t>(16, 64 * distance / shortest);
  const int64_t saving = std::min<int64_t>(share, 256) * config_.scenecut;  // In 25,600ths.
  return inter_cost * 25600 >= costs_[intra_costs_.at(place)] * (25600 - saving);
}

// MPEG-4's I-frames have a least size, which a buffer may hold only now and then. A P-frame can always be smaller.
bool FrameTypes::affords_intra(const SourceFrame& frame) const {
  const Rate& rate = frame.request.terms.rate;
  const double least = config_.codec->sizes.least_mb_bits[0] * config_.mb_width() * config_.mb_height();
  const double earned =
      static_cast<double>(rate.max_bitrate) * static_cast<double>(frame.index - last_intra_) * config_.frame_seconds();
  return rate.buffer == 0 || 4 * least <= std::min(static_cast<double>(rate.buffer), earned);
}

bool FrameTypes::may_be_cut(int place) const {
  const auto fade = fades_.find(place);
  // Near black, weights explain little, but a fade that was under way goes on.
  const auto goes_on = [&] {
    return at(place - 1).fades && std::max(moments_at(place - 1).variance, moments_at(place).variance) < kDarkVariance;
  };
  const bool fades = fade != fades_.end() && (fade->second.explains || goes_on());
  return !fades && affords_intra(at(place)) && differs(p_cost(place - 1, place), place);
}

// A cut also parts the frames a little further off on either side, which a flash does not.
Task<bool> FrameTypes::is_cut(int place) {
  std::vector<std::pair<int, int>> pairs{{place - 1, place}};
  for (int i = 1; i <= kFlashFrames; ++i) {
    if (place + i <= visible_) pairs.emplace_back(place - 1, place + i);
    if (anchor_ + place - 1 - i >= 0) pairs.emplace_back(place - 1 - i, place);
  }
  if (place < visible_ && anchor_ + place >= 2) pairs.emplace_back(place - 2, place + 1);
  std::vector<size_t> fields_in_use;
  for (int later = place; later <= visible_; ++later) fields_in_use.push_back(at(later).field_references.size());
  for (const auto& [past, later] : pairs) {
    analyser_.cost(at(later), &at(past));
    analyser_.cost(at(later));
  }
  analyser_.launch();
  const std::vector<int64_t> costs = co_await analyser_.wait();
  for (int later = place; later <= visible_; ++later) at(later).field_references.resize(fields_in_use[later - place]);
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (!differs(in_terms_of(place, costs[2 * i], costs[2 * i + 1]), place)) co_return false;
  }
  co_return true;
}

// The cheaper of one group and the best that its two halves can do. Returns the cost.
// B-frames have no explicit weights, and each list is searched on its own, so a group holds only so much of a fade.
int64_t FrameTypes::choose_anchors(int past, int future, std::vector<int>& anchors) const {
  int64_t as_one = 64 * p_cost(past, future);
  for (const Split& split : splits_between(past, future, config_.codec->flat_groups)) {
    as_one += config_.tuning.b_cost * costs_[b_costs_.at({split.past, split.middle, split.future})];
  }
  if (future - past > 1) {
    const size_t earlier = anchors.size();
    int64_t as_halves = choose_anchors(past, (past + future) / 2, anchors);
    as_halves += choose_anchors((past + future) / 2, future, anchors);
    // The costs know nothing of weights, so they say little in a fade.
    const int fade = fading(past, future);
    if (fade >= kNoticeableFade * (future - past) ? fade > config_.tuning.fade_in_group
                                                  : config_.adaptive_groups && as_halves < as_one)
      return as_halves;
    anchors.resize(earlier);
  }
  anchors.push_back(future);
  return as_one;
}

Group FrameTypes::take(int length, AnchorType type) {
  Group group;
  group.type = type;
  group.frames = {anchor_ < 0 ? nullptr : frames_[anchor_]};
  for (int place = 1; place <= length; ++place) group.frames.push_back(frames_[anchor_ + place]);
  if (type == AnchorType::kIdr) last_idr_ = group.anchor().index;
  if (type != AnchorType::kP) last_intra_ = group.anchor().index;
  schedule_refresh(group);
  for (anchor_ += length; anchor_ > kFlashFrames; --anchor_, --prepared_) frames_.pop_front();
  return group;
}

Task<std::vector<Group>> FrameTypes::end() {
  if (length_ == 0) co_return std::vector(1, take(1, AnchorType::kIdr));
  co_await collect();
  int cut = 0;
  for (int place = 1; place <= length_ && cut == 0 && config_.scenecut > 0; ++place) {
    if (!may_be_cut(place)) continue;
    const bool confirmed = co_await is_cut(place);
    if (confirmed) cut = place;
  }
  if (cut > 0) {
    analyse(cut - 1);
    co_await collect();
  }

  std::vector<int> anchors;
  if ((config_.adaptive_groups || config_.weighted_p) && length_ > 1) {
    choose_anchors(0, length_, anchors);
  } else if (length_ > 0) {
    anchors = {length_};
  }
  for (size_t i = 0; i < anchors.size(); ++i) {
    const int past = i == 0 ? 0 : anchors[i - 1];
    search_anchor(past, anchors[i]);
    if (!config_.codec->flat_groups) continue;
    for (const Split& split : splits_between(past, anchors[i], true)) ask_b(split, true);
  }
  analyser_.launch();
  std::vector<Group> groups;
  groups.reserve(anchors.size() + 1);
  int taken = 0;
  for (const int anchor : anchors) {
    Group& group = groups.emplace_back(take(anchor - std::exchange(taken, anchor), AnchorType::kP));
    // A fade too slow to show from one frame to the next may still show over a group.
    group.may_fade = config_.weighted_p && (group.length() > 1 || fades_.contains(anchor));
  }
  if (cut == 0) co_return groups;
  const bool plain = config_.intra_refresh || at(1).index - last_idr_ < config_.min_keyint;
  groups.push_back(take(1, plain ? AnchorType::kI : AnchorType::kIdr));
  co_return groups;
}

}  // namespace warpenc
