#include "media/convert/deinterlacer.h"

#include <algorithm>
#include <utility>

namespace warpenc::media {
namespace {

constexpr int kLeastInterlacedSide = 8;

}  // namespace

void Deinterlacer::push(Picture picture) {
  if (rule_ == FieldRule::kWoven) {
    if (is_interlaced(*picture.frame))
      listener_.notice(
          "the video is interlaced, and to stay lossless its fields are kept woven, in progressive frames");
    ready_.push_back(std::move(picture));
    return;
  }
  const bool needs_filter = (graph_ || is_interlaced(*picture.frame)) &&
                            std::min(picture.frame->width, picture.frame->height) >= kLeastInterlacedSide;
  const AvPtr<AVFrame> frame = needs_filter ? on_host(*picture.frame) : nullptr;
  if (graph_ && !(frame && graph_->takes(*frame))) {
    graph_->push(nullptr);
    release_held(picture.time.pts);
    graph_.reset();
  }
  if (!frame) return release(std::move(picture), nullptr, INT64_MAX);
  if (!graph_) {
    const bool both = rule_ != FieldRule::kFirstField;
    listener_.notice(
        both ? "the video is interlaced, and is deinterlaced to a frame for each field"
             : "the video turns interlaced, and is deinterlaced at its frame rate, which this output cannot change");
    graph_.emplace(*frame, AVRational{1, 25},
                   both ? "bwdif=mode=send_field:deint=interlaced" : "bwdif=mode=send_frame:deint=interlaced");
  }
  frame->pts = count_++;
  graph_->push(frame.get());
  release_held(picture.time.pts);
  picture.frame.reset();
  held_ = std::move(picture);
}

void Deinterlacer::flush() {
  if (!graph_) return;
  graph_->push(nullptr);
  release_held(INT64_MAX);
  graph_.reset();
}

void Deinterlacer::release_held(int64_t next_pts) {
  auto first = graph_->pull();
  if (!first || !held_) return;
  held_->frame = std::move(first);
  release(*std::exchange(held_, std::nullopt), graph_->pull(), next_pts);
}

void Deinterlacer::release(Picture first, AvPtr<AVFrame> second, int64_t next_pts) {
  const auto [start, duration] = first.time;
  const int64_t span = next_pts < start + duration ? next_pts - start : duration;
  // Film on a DVD asks for some frames to be shown for a third field.
  const bool is_constant = rule_ == FieldRule::kTwiceTheRate;
  const int64_t count = std::min<int64_t>(span, is_constant ? 2 + first.frame->repeat_pict : second ? 2 : 1);
  const auto part = [&](int64_t index) {
    return FrameTime{start + span * index / count, span * (index + 1) / count - span * index / count};
  };
  const AVFrame* later = second ? second.get() : first.frame.get();
  if (count > 1) first.time = part(0);
  ready_.push_back(std::move(first));
  for (int64_t index = 1; index < count; ++index) ready_.push_back({own(av_frame_clone(later)), part(index), {}});
}

std::optional<Picture> Deinterlacer::pull() {
  if (ready_.empty()) return std::nullopt;
  Picture picture = std::move(ready_.front());
  ready_.pop_front();
  return picture;
}

}  // namespace warpenc::media
