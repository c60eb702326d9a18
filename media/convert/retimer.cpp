#include "media/convert/retimer.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "media/convert/sei_messages.h"

namespace warpenc::media {
namespace {

// The library's limit is 256.
constexpr size_t kMostMessages = 250;

}  // namespace

Retimer Retimer::for_part(bool is_first, std::optional<int64_t> cut, int64_t keyint) const {
  Retimer part(clocks_, fills_lead_);
  part.is_first_part_ = is_first;
  part.cut_ = cut;
  part.keyint_ = keyint;
  return part;
}

// Timestamps are rounded and jitter, so a picture may come late by nearly half a frame of the higher rate. A whole half
// would tie between the usual rates, and the rounding would then make the cadence uneven.
int64_t Retimer::first_frame_from(int64_t pts) const {
  constexpr int64_t kSteps = 1024;
  constexpr int64_t kSlack = kSteps * 7 / 16;
  const AVRational output_fps = clocks_.output_fps;
  const int64_t slack = std::min(kSlack, av_rescale_q(kSlack, output_fps, clocks_.fps));
  const int64_t steps = av_rescale(pts - clocks_.origin, kSteps * clocks_.timebase.num * output_fps.num,
                                   int64_t{clocks_.timebase.den} * output_fps.den);
  return (std::max<int64_t>(steps - slack, 0) + kSteps - 1) / kSteps;
}

void Retimer::push(std::optional<Picture> picture) {
  shown_ = std::exchange(coming_, std::move(picture));
  if (coming_) {
    shown_until_ = first_frame_from(coming_->time.pts);
    if (!shown_) next_ = !is_first_part_ ? keyframe_from(shown_until_) : fills_lead_ ? 0 : shown_until_;
    if (cut_ && coming_->time.pts >= *cut_) end_ = std::min(end_, keyframe_from(shown_until_));
  } else if (shown_) {
    shown_until_ = first_frame_from(shown_->time.pts + shown_->time.duration);
    if (is_first_part_ && !has_output_) shown_until_ = std::max(shown_until_, next_ + 1);
  }
  if (!shown_) return;
  // What comes before a part's first frame belongs to the part before.
  const bool is_in_part = is_first_part_ || first_frame_from(shown_->time.pts) >= next_;
  if (is_in_part) std::ranges::copy_if(shown_->messages, std::back_inserter(captions_), is_caption);
  std::erase_if(shown_->messages, is_caption);
  starts_scene_ |= shown_->starts_scene;
}

std::optional<Picture> Retimer::pull() {
  if (!shown_ || next_ >= std::min(shown_until_, end_)) {
    shown_.reset();
    return std::nullopt;
  }
  Picture picture{
      own(av_frame_clone(shown_->frame.get())), {next_++, 1}, shown_->messages, std::exchange(starts_scene_, false)};
  const auto taken = captions_.begin() + std::min(captions_.size(), kMostMessages - picture.messages.size());
  std::move(captions_.begin(), taken, std::back_inserter(picture.messages));
  captions_.erase(captions_.begin(), taken);
  has_output_ = true;
  return picture;
}

}  // namespace warpenc::media
