#include "media/convert/timecode_counter.h"

#include <sstream>

#include "media/read/timecode.h"

namespace warpenc::media {

std::optional<warpenc_timecode> TimecodeCounter::at(const AVFrame& frame, int64_t pts) {
  // Both fields of a frame bring the same.
  if (const std::string brought = tag(frame.metadata, "timecode"); brings_timecode(frame) && brought != last_brought_) {
    last_brought_ = brought;
    base_ = advance_timecode(brought, av_div_q(format_.fps, {format_.pictures_per_frame, 1}), 0,
                             format_.pictures_per_frame);
    base_pts_ = pts;
  }
  const int64_t frames = av_rescale_q(pts - base_pts_, format_.timebase, av_inv_q(format_.fps));
  std::istringstream text(advance_timecode(base_, format_.fps, frames, 1));
  warpenc_timecode timecode{};
  char mark = 0;
  text >> timecode.hours >> mark >> timecode.minutes >> mark >> timecode.seconds >> mark >> timecode.frames;
  timecode.drop_frame = mark != ':';
  const auto is_below = [](int value, int limit) { return value >= 0 && value < limit; };
  const bool is_valid = text && is_below(timecode.hours, 24) && is_below(timecode.minutes, 60) &&
                        is_below(timecode.seconds, 60) && is_below(timecode.frames, 256);
  return is_valid ? std::optional(timecode) : std::nullopt;
}

}  // namespace warpenc::media
