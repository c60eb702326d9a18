#include "media/read/frame_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "media/base/errors.h"
#include "media/read/frame_rate.h"
#include "media/read/nvdec.h"

namespace warpenc::media {
namespace {

// A bare stream is timed in fields, since its frames may ask to be shown for three, as film on a DVD does.
constexpr int kFieldsPerFrame = 2;

// A bare stream has only the timestamps that libav makes up.
bool has_timestamps(const Demuxer& demuxer) {
  const AVInputFormat& format = *demuxer.context().iformat;
  // FFmpeg 5.1 does not set the flag on these.
  return (format.flags & AVFMT_NOTIMESTAMPS) == 0 && av_match_name(format.name, "h264,hevc,mpegvideo") == 0;
}

bool is_y4m(const Demuxer& demuxer) { return is_format(demuxer.context(), "yuv4mpegpipe"); }

bool has_only_a_rate(const Demuxer& demuxer) {
  const std::string_view name = demuxer.context().iformat->name;
  return !has_timestamps(demuxer) || is_y4m(demuxer) || name == "rawvideo" || name == "image2" ||
         name.ends_with("_pipe");
}

}  // namespace

FrameReader::FrameReader(const Input& input, const std::string& device, Listener& listener) : listener_(listener) {
  demuxer_.emplace(input, listener);
  // Whether the card can decode it shows only by trying, and a pipe cannot be read again.
  const bool may_try = input.uses_nvdec && demuxer_->is_file() && Decoder::suits_gpu(demuxer_->video());
  if (AVBufferRef* gpu = may_try ? decoding_device(device) : nullptr) {
    try {
      start(input, gpu);
      if (frame_->hw_frames_ctx != nullptr) return;
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the CPU decodes it, or names the cause.
    }
    decoder_.reset();
    demuxer_.emplace(input, listener);
  }
  start(input, nullptr);
}

void FrameReader::start(const Input& input, AVBufferRef* gpu) {
  if (input.fps && !has_only_a_rate(*demuxer_)) {
    throw Refusal(fmt::format("{} has timestamps of its own", demuxer_->name()), Remedy::kDropRate);
  }
  // The guess favours common rates, and would spoil one that is stated exactly.
  const FrameRate rate =
      is_y4m(*demuxer_) ? FrameRate{av_inv_q(demuxer_->video().time_base)} : find_frame_rate(*demuxer_);
  frame_ = decoder_.emplace(*demuxer_, gpu, input.decode_threads).next();
  if (frame_ == nullptr)
    throw std::runtime_error(fmt::format("{} has no frames that can be decoded", demuxer_->name()));
  has_timestamps_ = has_timestamps(*demuxer_) && !input.fps;
  const bool own_headers_know = !has_timestamps(*demuxer_) && decoder_->stated_rate().num > 0;
  fps_ = input.fps.value_or(own_headers_know ? decoder_->stated_rate() : rate.fps);
  rate_is_measured_ = has_timestamps_ && rate.is_measured;
  starts_interlaced_ = is_interlaced(*frame_);
  const AVRational files_timebase = demuxer_->video().time_base;
  const int64_t frame_ticks = av_rescale_q(1, av_inv_q(fps_), files_timebase);
  ticks_ = starts_interlaced_ && frame_ticks % kFieldsPerFrame != 0 ? kFieldsPerFrame : 1;
  timebase_ = has_timestamps_ ? av_div_q(files_timebase, {ticks_, 1}) : av_div_q({1, kFieldsPerFrame}, fps_);
  mender_ = demuxer_->make_mender(timebase_);
  stamp();
}

void FrameReader::stamp() {
  time_.duration = has_timestamps_ ? frame_duration(*frame_) * ticks_ : kFieldsPerFrame + frame_->repeat_pict;
  if (time_.duration <= 0 || rate_is_measured_)
    time_.duration = std::max<int64_t>(1, av_rescale_q(1, av_inv_q(fps_), timebase_));
  const bool is_timed = has_timestamps_ && frame_->best_effort_timestamp != AV_NOPTS_VALUE;
  time_.pts = mender_->mend(is_timed ? frame_->best_effort_timestamp * ticks_ : AV_NOPTS_VALUE, time_.duration);
}

void FrameReader::advance() {
  frame_ = decoder_->next();
  if (frame_ != nullptr) stamp();
}

// The keyframe that an index gives may show after the time that was asked for, or lack what the next frames lean on.
void FrameReader::jump_before(int64_t pts) {
  const int64_t first = time_.pts;
  demuxer_->read_subtitles_before(pts / ticks_);
  for (int64_t early = 0;; early = std::max(2 * early, av_rescale_q(1, {1, 1}, timebase_) + 1)) {
    demuxer_->seek(std::max(pts - early, first) / ticks_);
    decoder_->restart();
    mender_ = demuxer_->make_mender(timebase_);
    advance();
    if (pts - early <= first || listener_.wants_stop() || (frame_ != nullptr && time_.pts <= pts)) return;
  }
}

bool FrameReader::is_worth_a_jump(int64_t pts) const {
  constexpr int kFramesWorthAJump = 30;
  return demuxer_->can_seek() && (pts - time_.pts) / kFramesWorthAJump > time_.duration;
}

void FrameReader::jump_towards(int64_t pts) {
  const int64_t now = time_.pts;
  const AVIndexEntry* keyframe =
      avformat_index_get_entry_from_timestamp(&demuxer_->video(), pts / ticks_, AVSEEK_FLAG_BACKWARD);
  if (keyframe == nullptr || !is_worth_a_jump(keyframe->timestamp * ticks_)) return;
  const int64_t damaged = damaged_frames();
  jump_before(pts);
  while (frame_ != nullptr && time_.pts < now) advance();
  damaged_before_ = decoder_->damaged_frames() - damaged;
}

void FrameReader::advance_to(int64_t pts) {
  if (is_worth_a_jump(pts)) jump_before(pts);
  while (frame_ != nullptr && time_.pts < pts) {
    demuxer_->skip_tracks_to(av_rescale_q(time_.pts, timebase_, kMicroseconds));
    advance();
  }
  if (frame_ != nullptr) demuxer_->skip_tracks_to(av_rescale_q(time_.pts, timebase_, kMicroseconds));
  damaged_before_ = decoder_->damaged_frames();
}

}  // namespace warpenc::media
