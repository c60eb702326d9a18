#include "media/read/frame_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "media/base/errors.h"
#include "media/base/video_format.h"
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

AVRational frame_rate(const Demuxer& demuxer, const Decoder& decoder, AVFrame& frame) {
  AVStream& stream = demuxer.video();
  // The guess favours common rates, and would spoil one that is stated exactly.
  if (demuxer.is_y4m()) return av_inv_q(stream.time_base);
  if (!has_timestamps(demuxer) && decoder.stated_rate().num > 0) return decoder.stated_rate();
  for (const AVRational rate : {av_guess_frame_rate(&demuxer.context(), &stream, &frame), stream.avg_frame_rate}) {
    if (rate.num > 0 && rate.den > 0) return rate;
  }
  return VideoFormat().fps;
}

bool has_only_a_rate(const Demuxer& demuxer) {
  const std::string_view name = demuxer.context().iformat->name;
  return !has_timestamps(demuxer) || demuxer.is_y4m() || name == "rawvideo" || name == "image2" ||
         name.ends_with("_pipe");
}

}  // namespace

FrameReader::FrameReader(const Input& input, const std::string& device, Listener& listener) : listener_(listener) {
  demuxer_.emplace(input, listener);
  // Whether the card can decode it shows only by trying, and a pipe cannot be read again.
  const AVIOContext* file = demuxer_->context().pb;
  const bool may_try = file != nullptr && file->seekable != 0 && input.path != kStandardStream &&
                       Decoder::suits_gpu(*demuxer_->video().codecpar);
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
  frame_ = decoder_.emplace(*demuxer_, gpu).next();
  if (frame_ == nullptr)
    throw std::runtime_error(fmt::format("{} has no frames that can be decoded", demuxer_->name()));
  has_timestamps_ = has_timestamps(*demuxer_) && !input.fps;
  fps_ = input.fps.value_or(frame_rate(*demuxer_, *decoder_, *frame_));
  timebase_ = has_timestamps_ ? demuxer_->video().time_base : av_div_q({1, kFieldsPerFrame}, fps_);
  mender_ = demuxer_->make_mender(timebase_);
  stamp();
}

void FrameReader::stamp() {
  time_.duration = has_timestamps_ ? frame_duration(*frame_) : kFieldsPerFrame + frame_->repeat_pict;
  if (time_.duration <= 0) time_.duration = std::max<int64_t>(1, av_rescale_q(1, av_inv_q(fps_), timebase_));
  time_.pts = mender_->mend(has_timestamps_ ? frame_->best_effort_timestamp : AV_NOPTS_VALUE, time_.duration);
}

void FrameReader::advance() {
  frame_ = decoder_->next();
  if (frame_ != nullptr) stamp();
}

// The keyframe that an index gives may show after the time that was asked for, or lack what the next frames lean on.
void FrameReader::jump_before(int64_t pts) {
  const int64_t first = time_.pts;
  for (int64_t early = 0;; early = std::max(2 * early, av_rescale_q(1, {1, 1}, timebase_) + 1)) {
    demuxer_->seek(std::max(pts - early, first));
    decoder_->restart();
    mender_ = demuxer_->make_mender(timebase_);
    advance();
    if (pts - early <= first || listener_.wants_stop() || (frame_ != nullptr && time_.pts <= pts)) return;
  }
}

void FrameReader::advance_to(int64_t pts) {
  constexpr int kFramesWorthAJump = 30;
  if (demuxer_->can_seek() && (pts - time_.pts) / kFramesWorthAJump > time_.duration) jump_before(pts);
  while (frame_ != nullptr && time_.pts < pts) {
    demuxer_->skip_tracks_to(av_rescale_q(time_.pts, timebase_, kMicroseconds));
    advance();
  }
  if (frame_ != nullptr) demuxer_->skip_tracks_to(av_rescale_q(time_.pts, timebase_, kMicroseconds));
  damaged_before_ = decoder_->damaged_frames();
}

}  // namespace warpenc::media
